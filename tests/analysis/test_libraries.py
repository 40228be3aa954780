"""MPI and netCDF-Fortran are known without a description."""

import pytest

import fortflow


def effects(tmp_path, statement, head=""):
    text = f"""subroutine s(a, b, n, code, start)
    {head}
    real :: a(9), b(9)
    integer :: n, code, start(1)
    {statement}
    end
    """
    (tmp_path / "s.f90").write_text(text)
    return fortflow.Project(tmp_path, cache=False).routine("s").effects


@pytest.mark.parametrize(
    ("statement", "reads", "writes", "certain"),
    [
        ("call mpi_comm_rank(0, n, code)", [], ["code", "n"], ["code", "n"]),
        ("call MPI_Send(a, n, 1, 2, 3, 4, code)", ["a", "n"], ["code"], ["code"]),
        ("call mpi_recv(a, n, 1, 2, 3, 4, start, code)", ["n"], ["a", "code", "start"], ["code"]),
        ("call mpi_allreduce(a, b, n, 1, 2, 3, code)", ["a", "b", "n"], ["b", "code"], ["code"]),
        ("call mpi_comm_size(0, start(1), code)", [], ["code", "start"], ["code"]),
        ("code = nf90_put_var(1, 2, a, start=start)", ["a", "start"], ["code"], ["code"]),
        ("code = nf90_get_var(n, 2, a, start)", ["n", "start"], ["a", "code"], ["code"]),
        ("code = nf_get_vara_real(n, 2, start, start, a)", ["n", "start"], ["a", "code"], ["code"]),
    ],
)
def test_arguments(tmp_path, statement, reads, writes, certain):
    found = effects(tmp_path, statement)
    assert (found.reads, found.writes, found.must_writes) == (reads, writes, certain)
    assert not found.unknown_calls and not found.pure
    assert found.io == ("nf" in statement)


def test_through_a_missing_module(tmp_path):
    found = effects(tmp_path, "code = nf90_put_var(1, 2, a)", "use netcdf, only: nf90_put_var")
    assert found.writes == ["code"] and not found.unknown_calls


def test_a_routine_that_only_begins_alike_is_unknown(tmp_path):
    assert effects(tmp_path, "call mpi_set_up(a)").unknown_calls == ["mpi_set_up"]


def test_a_wait_may_fill_a_buffer_that_another_routine_has_posted(tmp_path):
    text = "subroutine s(r, t, x)\ncommon /c/ a\na = 0\ncall mpi_wait(r, t, ierr)\nx = a\nend\n"
    (tmp_path / "s.f90").write_text(text)
    read = fortflow.Project(tmp_path, cache=False).routine("s").accesses["a"][-1]
    assert [each.location.line for each in read.defs()] == [3, 4]


def test_mpi_abort_is_a_failure_and_a_pure_routine_calls_only_pure_ones(tmp_path):
    text = """subroutine s(a)
    real :: a(9)
    do i = 1, 9
      if (a(i) < 0) then
        print *, i
        call mpi_abort(0, 1, code)
      end if
      a(i) = root(a(i))
    end do
    contains
    pure real function root(x)
      use library, only: unseen
      real, intent(in) :: x
      root = unseen(x)
    end function
    end
    """
    (tmp_path / "s.f90").write_text(text)
    (verdict,) = fortflow.verdicts(fortflow.Project(tmp_path, cache=False))
    assert verdict.clauses == ("private(code)",)
