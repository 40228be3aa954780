"""The deepest expressions that the parser accepts, and long runs, fit in the stack."""

import pytest

from marked_fortran import ask_everything, project_with

MODULE = """
module m
  type t
    real :: x
    type(t), pointer :: p(:)
    type(t), allocatable :: a
  contains
    procedure :: f
    generic :: operator(+) => f
  end type
contains
  type(t) function f(v, w); class(t), intent(in) :: v, w; end
end
"""


def nested(opening: str, middle: str, closing: str, depth: int) -> str:
    return opening * depth + middle + closing * depth


STATEMENTS = {
    "operators": "v = " + nested("v + v%f(w=", "v", ")", 65),
    "bindings": "v = " + nested("v + v%f(", "v", ")", 98),
    "subscripts": "x = " + nested("1 + a(", "1", ")", 98),
    "intrinsics": "x = " + nested("1 + max(x, ", "x", ")", 98),
    "constructors": "a = " + nested("[(", "x", ", i = 1, 2)]", 49),
    "implied dos": "read *, " + nested("(", "x", ", i = 1, 2)", 98),
    "pointers": "v" + "%p(1)" * 98 + "%x = 1",
    "allocatables": "call lost(v" + "%a" * 190 + ")",
    "sum": "x = " + " + ".join(["x"] * 2000),
    "constants": "x = a(c1500)",
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_every_question_has_an_answer(name):
    constants = "".join(f", c{n + 1} = c{n} + 1" for n in range(1500 * (name == "constants")))
    text = f"""{MODULE}
        subroutine s(v, a)
          use m
          integer, parameter :: c0 = 1{constants}
          type(t) :: v
          real :: a({"c1500" if constants else 9})
          {STATEMENTS[name]}
        end
    """
    with project_with(text) as project:
        assert not project.analyze().opaque_statements
        routine = project.routine("s")
        assert ask_everything(routine, len(routine.accesses) // 5 + 1)
