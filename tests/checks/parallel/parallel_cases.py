"""Runs the group `parallel` on Fortran whose `!= RULE` marks are the exact set of findings."""

from textwrap import dedent

from marked_findings import check_findings, project_of

ROUTINE = """\
subroutine s(a, b, c, n, m, flag)
  use omp_lib
  use helpers
  implicit none
  integer :: n, m, i, j, k, me, idx(100)
  real :: a(0:n), b(0:n), c(0:n, 0:m), t, u, w(100)
  logical :: flag
  integer(omp_lock_kind) :: one, two
{}
end subroutine
"""


def program(body, module=""):
    """Put statements into a routine. Lines are parted by ` / `, and `@` is the OpenMP sentinel."""
    text = f"module helpers\n{dedent(module)}\nend module\n" + ROUTINE.format(body)
    return text.replace(" / ", "\n").replace("@", "!$omp ").replace("!!", "!= data-race")


def check(tmp_path, text, name="a.F90", **options):
    path = tmp_path / name
    path.write_text("! select: parallel\n" + text)
    assert not project_of(path).analyze().opaque_statements
    check_findings(path, **options)


def findings(tmp_path, text):
    (tmp_path / "a.F90").write_text(text)
    return list(project_of(tmp_path / "a.F90").check(select=["parallel"]))
