"""The work of `check` follows the length of a statement."""

import pytest

from counting import steps
from marked_fortran import project_with


@pytest.mark.parametrize("form", ["b = b{} + b", "b = max(b{}, b)", "print *, b{}, b"])
def test_many_reads_without_a_value(form):
    def cost(count):
        term = " &\n+ b" if "+" in form else " &\n, b"
        text = f"subroutine s\nreal :: b\n{form.format(term * count)}\nend\n"
        with project_with(text) as project:
            found = steps(project.check)
            assert any("`b`" in each.message for each in project.check())
            return found

    cost(2)
    assert cost(400) < 4 * cost(100)


SHAPES = {
    "ways out": ("real, intent(out) :: y{n}", "if (x > {n}) return\ny{n} = 1"),
    "optionals": ("real, optional :: y{n}", "if (x > {n} .and. x < 0.5) return\nprint *, y{n}"),
    "deallocations": (
        "real, allocatable :: y{n}(:)",
        "deallocate (y{n})\nif (x > {n}) return\ny{n}(1) = 0",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_many_searches_in_one_routine(shape):
    def cost(count):
        dummies = "".join(f", &\ny{n}" for n in range(count))
        parts = [form.format(n=n) for form in SHAPES[shape] for n in range(count)]
        with project_with("\n".join([f"subroutine s(x{dummies})", *parts, "end\n"])) as project:
            return steps(project.check)

    cost(2)
    assert cost(300) < 4 * cost(100)
