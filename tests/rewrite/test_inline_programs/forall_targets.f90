! gfortran crashes if the subscripts of an allocatable or pointer that a FORALL assigns name it.
module m
  implicit none
contains
  subroutine callee_fill(a)
    integer, intent(inout) :: a(:)
    integer :: i
    forall (i = 2:3)
      a(i) = a(i - 1) + i
    end forall
  end subroutine
  subroutine callee_mirror(a)
    integer, intent(inout) :: a(:)
    integer :: i
    forall (i = 1:2) a(size(a) - i) = i
  end subroutine
  subroutine callee_perhaps(a)
    integer, optional :: a(:)
    integer :: i
    if (.not. present(a)) return
    forall (i = 1:2) a(i) = i
  end subroutine
end module
program p
  use m
  implicit none
  integer, allocatable :: grown(:), absent(:)
  integer, pointer :: aimed(:)
  integer :: fixed(4) = 7
  allocate (grown(-1:2), aimed(3:6), source=5)
  call callee_fill(grown)
  call callee_fill(aimed)
  call callee_mirror(fixed)
  call callee_mirror(grown)  != inline-mismatch
  call callee_perhaps(absent)  != inline-mismatch
  print *, grown, aimed, fixed
end program
