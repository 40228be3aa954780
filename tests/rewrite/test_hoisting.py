"""Both users of hoisting keep what a program prints, wherever the hoisted part stands.

`@` stands for a value: a call to inline, or the largest item of a constructor to be made a loop.
"""

import pytest

import fortflow
from checks.compile_time.hazard_projects import BUILDS, OPTIONS, output, project_of

PROGRAM = """\
module m
  integer :: calls = 0
  type t
    integer :: n
  contains
    procedure :: show
    generic :: write(formatted) => show
  end type
contains
  subroutine show(x, unit, how, widths, status, message)
    class(t), intent(in) :: x
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: how
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, *, iostat=status) x%n, calls
  end subroutine
  integer function callee(n)
    integer :: n, twice
    calls = calls + 1
    twice = 2 * n
    callee = twice - n
  end function
  integer function next()
    calls = calls + 1
    next = calls
  end function
end module
program p
  use m
  integer :: i, j, k, a(3)
  character(9) :: text = '7'
  do k = 0, 3
    j = k
    a = 1
{}
    print *, k, j, a, calls
  end do
end program
"""
VALUES = {"inline": "callee(j)", "fix": "maxval([(j / i, i = 1, 30)])"}

MOVED = {
    "condition": "if (@ > 1) j = 9",
    "action": "if (k > 1) j = @ + 1",
    "both": "if (@ > 1) a(1) = @",
    "condition of a read": "if (@ > 1) read (text, *) j",
    "condition of a where": "if (@ > 1) where (a > 0) a = 5",
    "else if": "if (k == 0) then\nj = 5\nelse if (@ == 1) then\nj = 6\nelse if (@ == 2) then\n"
    "j = 7\nelse\nj = @ + 8\nend if",
    "named else if": "n: if (k == 0) then\nelse if (@ == 1) then n\nexit n\nelse\nj = 7\nend if n",
    "jump to end if": "if (k == 0) then\nelse if (@ > 1) then\nif (k == 2) goto 1\nj = 7\n1 end if",
    "while": "do while (@ < 4)\nj = j + 1\nif (j == 2) cycle\na(1) = a(1) + 1\nend do",
    "labelled while": "do 1, while (@ < 4)\n1 j = @ + 1",
    "bound": "do l = 1, @\na(1) = a(1) + @\nend do",
    "bound of a labelled loop": "do 1 l = 1, @\nif (l == 2) goto 1\na(1) = a(1) + l\n1 continue",
    "selector": "select case (@)\ncase (1)\nj = 5\ncase default\nj = @ + 6\nend select",
    "label": "1 j = @ + 1\nif (j < 3) goto 1",
    "labelled opener": "1 if (@ < 3) then\nj = j + 1\ngoto 1\nend if",
    "end of a loop": "do 1 l = 1, 2\n1 j = @ + l",
    "end that is jumped to": "do 1 l = 1, 2\ndo 1 n = 1, 2\nif (n == k) goto 1\nj = j + 1\n"
    "1 j = @ + l",
    "region": "!$omp single\nj = @ + 1\na(1) = 4\n!$omp end single",
    "shared line": "j = j + 1; a(1) = @; j = 0",
}
REFUSED = {
    "where": ("where (a > 0) a = @", "position"),
    "where in an action": ("if (k > 1) where (a > 0) a = @", "position"),
    "forall": ("forall (l = 1:3)\na(l) = @\nend forall", "position"),
    "read": ("read (text, *) a(@)", "position"),
    "atomic": ("!$omp atomic\nk = k + @", "position"),
    "sentinel": ("!$ if (@ > 1) then\n!$ end if", "position"),
    "named arm": (
        "orelse: if (k == 0) then\nelse if (@ > 1) then\nelse orelse\nend if orelse",
        "position",
    ),
    "order": ("j = next() + @", "order"),
    "defined output": ("print *, t(1), @", "order"),
    "defined output in an action": ("if (k > 1) print *, t(1), @", "order"),
    "cut": ("if (k == 0) then\n#ifndef X\nelse if (@ > 1) then\n#endif\nend if", "cpp"),
}


def rewritten(user, body, folder):
    """Return the project afterwards, and the codes of the refusals."""
    project = project_of(folder, {"p.F90": PROGRAM.format(body.replace("@", VALUES[user]))})
    if user == "fix":
        after = project.fix(**OPTIONS)
        return after, [each.code for each in after.refusals]
    change = fortflow.inline([call for call in project.calls() if "callee" in call.callees])
    return project.apply(change), [each.code for each in change.refusals]


@pytest.mark.parametrize("user", VALUES)
@pytest.mark.parametrize("case", MOVED)
def test_prints_the_same(case, user, gfortran, tmp_path):
    after, codes = rewritten(user, MOVED[case], tmp_path)
    path, flags = tmp_path / "p.F90", [*BUILDS[0], "-fopenmp", "-foffload=disable"]
    expected = output(gfortran, [path], flags)
    after.write()
    assert codes == [] and VALUES[user] not in path.read_text()
    assert output(gfortran, [path], flags) == expected


@pytest.mark.parametrize("user", VALUES)
@pytest.mark.parametrize("case", REFUSED)
def test_refused(case, user, tmp_path):
    body, code = REFUSED[case]
    assert rewritten(user, body, tmp_path)[1] == [f"{user}-{code}"]
