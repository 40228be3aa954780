"""The work of the group `parallel` follows the size of the text."""

import pytest
from parallel_cases import program

from counting import steps
from marked_findings import project_of

LOOP = "@parallel do private(t) / do i = 1, n / {} / end do"


def repeated(text, count):
    return " / ".join(text.format(n=n) for n in range(count))


SHAPES = {
    "regions": lambda k: repeated(LOOP.format("t = b(i) / a(i) = t + {n}"), k),
    "statements": lambda k: LOOP.format(repeated("t = {n} / c(i, {n}) = c(i, {n} + 1) + t", k)),
    "unknown": lambda k: LOOP.format(repeated("a(idx(i) + {n}) = a(idx(i))", k)),
    "nowait": lambda k: "@parallel / {} / @end parallel".format(
        repeated("@do / do i = 1, n / a(i) = a(i) + {n} / end do / @end do nowait", k)
    ),
    "tasks": lambda k: "@parallel / @single / {} / @end single / @end parallel".format(
        repeated("@task depend(inout: t) / t = t + {n} / @end task", k)
    ),
    "kernels": lambda k: "!$acc data copy(a) / {} / !$acc end data".format(
        repeated("!$acc parallel loop / do i = 1, n / a(i) = {n} / end do / t = a(0)", k)
    ),
    "locks": lambda k: LOOP.format(repeated("@critical / u = u + {n} / @end critical", k)),
}


def work(tmp_path, text, select):
    path = tmp_path / "a.f90"
    path.write_text(text)
    project = project_of(path)
    list(project.check(select=["unreachable"]))
    return steps(lambda: list(project.check(select=[select])))


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_text(tmp_path, shape):
    small, large = (work(tmp_path, program(SHAPES[shape](k)), "parallel") for k in (100, 400))
    assert large < 5 * small


def test_an_unknown_offset_needs_no_search(tmp_path):
    def cost(read):
        body = repeated(f"c(k, j) = {read} + {{n}}", 8)
        nest = f"do j = (i - 1)*m + 1, i*m / do k = 1, n / {body} / end do / end do"
        return work(tmp_path, program(LOOP.format(nest)), "parallel")

    assert cost("c(k, j + me)") < 6 * cost("c(k, j)")


def test_a_file_without_directives_is_not_analysed(tmp_path):
    (tmp_path / "a.f90").write_text(program("do i = 1, n / a(i) = t / end do"))
    project = project_of(tmp_path / "a.f90")
    assert not list(project.check(select=["parallel"]))
    units = [unit for file in project._program.loaded() for unit in file.units]
    assert units and not any("body" in vars(unit) for unit in units)
