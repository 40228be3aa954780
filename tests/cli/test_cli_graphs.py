"""The pictures: what they hold, that they stay small, and that Graphviz accepts them."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cli_running import fortflow, in_a_copy_of_the_model, needs_dot  # noqa: F401

KINDS = ["dataflow", "cfg", "calls"]


def arrows(arguments):
    """Return each visible arrow as the first words in its two nodes: a line number or a name."""
    code, dot, _ = fortflow(f"graph {arguments}")
    assert code == 0
    labels = re.findall(r"^\t(\w+) \[label=<(.*)>", dot, re.MULTILINE)
    words = {node: re.sub(r"<.*?>", " ", label).split()[0] for node, label in labels}
    found = re.findall(r"^\t(\w+) -> (\w+)(?!.*invis)\b", dot, re.MULTILINE)
    return {f"{words.get(tail, '.')}>{words.get(head, '.')}" for tail, head in found}


def routine(body):
    Path("a.f90").write_text(f"subroutine s(j, k)\n{body}end\n")
    return "a.f90 --routine s"


def test_data_flow():
    assert arrows("model --routine deposit --variable loss") == {"19>20", "19>21"}
    assert arrows("model --routine record") == {"deposited>27", "mass>27", "27>deposited"}


def test_data_flow_shows_what_calls_do_unseen():
    assert "24>26" in arrows("model --routine dust --variable deposited")
    assert "implicit: deposited" in fortflow("graph model --routine dust --variable deposited").out


def test_control_flow_hides_empty_blocks():
    body = "if (j > 0) then\nif (j > 1) then\nk = 1\nend if\nelse\nk = 2\nend if\nj = k\n"
    assert arrows(routine(body) + " --kind cfg") == {
        *("entry>2", "2>3", "2>7", "3>4", "3>9", "4>9", "7>9", "9>exit")
    }


def test_narrowed_control_flow_keeps_only_the_branches_that_matter():
    body = "do i = 1, 9\nj = j + i\nend do\nif (j > 0) then\nk = 1\nend if\n"
    expected = {"entry>5", "5>6", "5>exit", "6>exit"}
    assert arrows(routine(body) + " --kind cfg --variable k") == expected


def test_big_control_flow_is_folded():
    arms = "".join(f"case ({i})\nk = {i}\n" for i in range(400))
    body = f"do i = 1, j\nselect case (j)\n{arms}end select\nend do\n"
    assert arrows(routine(body) + " --kind cfg") == {
        *("entry>2", "2>3", "2>exit", "3>4", "3>805", "4>805", "805>3", "805>exit")
    }


def test_calls():
    assert arrows("model --routine step --kind calls") == {
        *("step>vfall", "step>deposit", "deposit>record")
    }
    assert arrows("model --routine step --kind calls --variable radius") == {"step>vfall"}
    assert arrows(routine("call s(j, k)\ncall absent\n") + " --kind calls") == {"s>s", "s>absent"}


def test_many_writes_that_reach_many_reads_meet_in_one_node():
    body = "if (j > 0) k = 1\n" * 20 + "print *, k\n" * 20
    assert arrows(routine(body) + " --variable k") == {"2>k", "k>22", "k>k"}


def test_a_one_line_if_is_split_between_its_blocks():
    dot = fortflow("graph --kind cfg " + routine("if ((j) > 0) k = f(j)\n")).out
    assert ">if ((j) &gt; 0)<" in dot and ">k = f(j)<" in dot


@pytest.mark.parametrize("narrowing", ["", "--variable k"])
@pytest.mark.parametrize("size", [100, 1000])
def test_data_flow_of_a_big_routine_stays_small(size, narrowing):
    arguments = routine("if (j > k) k = k + 1\n" * size)
    dot = fortflow(f"graph {arguments} {narrowing}").out
    assert "in sections" in dot
    assert len(dot.splitlines()) < 80


@needs_dot
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("body", ["", "1 goto 1\n", "stop\nk = 1\n", "k = = 1\n", "entry e(k)\n"])
def test_odd_routines_can_be_drawn(kind, body):
    assert fortflow(f"graph {routine(body)} --kind {kind} -o a.svg") == (0, "", "")


@needs_dot
@pytest.mark.parametrize("kind", ["dataflow", "cfg"])
def test_text_stays_text(kind):
    text = r"""print *, k, '<b> \N \" &amp; ]]> """
    include = b'<q"\xe9.h'
    Path(os.fsdecode(include)).write_bytes(text.encode() + b"\xe9\x1b'\n")
    Path("a.f90").write_bytes(b"subroutine s(k)\ninclude '" + include + b"'\nend\n")
    assert fortflow(f"graph a.f90 --routine s --kind {kind} -o a.svg").code == 0
    shown = [node.text for node in ElementTree.parse("a.svg").findall(".//{*}text")]
    assert f"{text}é '" in shown and '<q"é.h:1' in shown


def test_a_dot_file_needs_no_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert fortflow("graph model --routine step -o step.dot").code == 0
    assert Path("step.dot").read_text() == fortflow("graph model --routine step").out
    code, _, err = fortflow("graph model --routine step -o step.svg")
    assert code == 2 and "install Graphviz" in err
    assert not Path("step.svg").exists()
