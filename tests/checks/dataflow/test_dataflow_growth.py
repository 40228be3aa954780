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
