! select: dataflow
module contains_a_missing_include
  use iso_fortran_env, only: real32
  implicit none
  private
  integer :: calls
contains
  subroutine helper()
    integer :: idle != unused-variable
  end subroutine
  include 'absent.inc'
end module
subroutine host(r, n)
  implicit none
  real, intent(out) :: r
  integer :: n
  real :: read_there, set_there, only_there
  read_there = 1
  call inner()
  print *, set_there
contains
  include 'absent.inc'
end subroutine
module beside_a_missing_module
  use absent
  implicit none
  type file
    logical, allocatable :: is_open
  end type
contains
  subroutine open_file(f)
    type(file), intent(inout) :: f
    if (allocated(f%is_open)) then
      if (f%is_open) return
    end if
    f%is_open = .true.
  end subroutine
  subroutine user()
    type(file) :: f
    call open_file(f)
  end subroutine
end module
