"""Pictures of a routine, as DOT. Each kind takes a view and a variable's name, or no name."""

from fortflow.api.graphs.call_tree import draw_calls
from fortflow.api.graphs.control import draw_control
from fortflow.api.graphs.dataflow import draw_dataflow

KINDS = {"dataflow": draw_dataflow, "cfg": draw_control, "calls": draw_calls}
