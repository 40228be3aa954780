"""Which arguments may be defined. gfortran must agree with each answer."""

import subprocess

import pytest

import fortflow
from fortflow.analysis.directives.regions import Regions, active_counters
from fortflow.semantics.definability import why_not_definable
from fortflow.syntax.statements import Call

SOURCE = """\
module m
  type box
    integer :: n
    integer, pointer :: p
  end type
  integer :: shared
  integer, protected :: kept
  integer, pointer, protected :: aimed
  integer, parameter :: fixed(2) = 1
contains
  elemental subroutine set(k)
    integer, intent(out) :: k
    k = 1
  end subroutine
  pure subroutine aim(k)
    integer, pointer, intent(out) :: k
    k => null()
  end subroutine
end module
{prefix} subroutine s(given, copy, b, q, poly)
  use m
  integer, intent(in) :: given
  integer, value :: copy
  type(box), intent(in) :: b
  integer, pointer, intent(in) :: q
  class(*), intent(in) :: poly
  integer :: own(3), i, c
  common /block/ c
  {body}
end
"""


@pytest.mark.parametrize(
    ("prefix", "body", "reason"),
    [
        *[("", f"call set({x})", "") for x in ["copy", "own(2:)", "shared", "b%p", "q", "aimed"]],
        ("", "call set(given)", "INTENT(IN)"),
        ("", "call set(b%n)", "INTENT(IN)"),
        ("", "call aim(b%p)", "INTENT(IN)"),
        ("", "call aim(q)", "INTENT(IN)"),
        ("", "call set(kept)", "PROTECTED"),
        ("", "call aim(aimed)", "PROTECTED"),
        ("", "call set(fixed(1))", "constant"),
        ("", "call set((copy))", "expression"),
        ("", "call set(own(fixed))", "vector"),
        ("", "do i = 1, 2; call set(i); end do", "DO variable"),
        ("", "do j = 1, 2; call set(own(j)); end do", ""),
        ("", "associate (a => own(1), z => b%p); call set(z); end associate", ""),
        ("", "associate (a => copy + 1); call set(a); end associate", "expression"),
        ("", "associate (a => b); call set(a%n); end associate", "INTENT(IN)"),
        ("", "associate (a => b); call set(a%p); end associate", "INTENT(IN)"),
        ("", "select type (poly); type is (integer); call set(poly); end select", "INTENT(IN)"),
        ("pure", "call set(copy)", ""),
        ("pure", "block; integer k; call set(k); end block", ""),
        ("pure", "call set(shared)", "PURE"),
        ("pure", "call set(c)", "PURE"),
        ("pure", "call set(b%p)", "INTENT(IN)"),
    ],
)
def test_an_argument(prefix, body, reason, tmp_path, gfortran):
    path = tmp_path / "a.f90"
    path.write_text(SOURCE.format(prefix=prefix, body=body))
    routine = fortflow.Project(path, cache=False, jobs=1, config=False).routine("s")._view.analyses
    unit = routine.body.unit
    index, call = next((n, each) for n, each in enumerate(unit.body) if isinstance(each, Call))
    counters = active_counters(Regions(routine.scope, unit).inside[index])

    found = why_not_definable(routine.body.scopes[index], call.args[0], counters, "aim(" in body)

    assert reason in found and bool(found) == bool(reason)
    compiled = subprocess.run([gfortran, "-fsyntax-only", path], cwd=tmp_path, capture_output=True)
    assert (compiled.returncode != 0) == bool(reason)
