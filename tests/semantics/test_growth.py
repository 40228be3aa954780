"""Work follows the size of the text, on shapes that invite a search through everything.

The compiled core runs no lines of Python, so these say most when it is interpreted.
"""

import pytest

from counting import steps
from marked_fortran import project_with


def growth(source, size):
    """Return the factor by which the work of `check` grows for four times the size."""

    def cost(count):
        with project_with(source(count), ".F90") as project:
            return steps(project.check)

    cost(2)
    return cost(4 * size) / cost(size)


def lines(*parts):
    return "\n".join([*parts, ""])


def whole_modules(count):
    modules = [f"module u{i}\ninteger :: v{i}\nend" for i in range(count)]
    uses = [f"use u{i}" for i in range(count)]
    return lines(*modules, "subroutine s", *uses, *(f"v{i} = w{i}" for i in range(count)), "end")


def use_chain(count, first):
    parts = [f"module m0\n{first}\nreal :: v0\nend"]
    for i in range(1, count):
        parts += [f"module m{i}", *(f"use m{j}" for j in range(max(0, i - 3), i)), f"real :: v{i}"]
        parts += ["contains", f"subroutine s{i}", f"v{i} = v{i // 2} + f{i}()", "end", "end"]
    return lines(*parts)


def test_many_modules_used_whole():
    assert growth(whole_modules, 25) < 4.3


@pytest.mark.parametrize(
    "first", ["", "use lost", "use iso_c_binding", "#ifdef A\nreal :: a\n#endif"]
)
def test_a_chain_of_modules_used_whole(first):
    assert growth(lambda count: use_chain(count, first), 20) < 4.4


def specifics(count):
    numbers = range(count)
    parts = ["module m", *(f"type t{i}\nend type" for i in numbers), "interface put"]
    parts += [*(f"module procedure p{i}" for i in numbers), "end interface", "contains"]
    parts += [f"subroutine p{i}(k, s)\ntype(t{i}) :: s\nend" for i in numbers]
    parts += ["subroutine work", *(f"type(t{i}) :: x{i}" for i in numbers)]
    return lines(*parts, *(f"call put(1, {'s=' * (i % 2)}x{i})" for i in numbers), "end", "end")


def test_many_calls_of_a_generic_with_many_specifics():
    assert growth(specifics, 25) < 4.3
