! `%re` and `%im` of sections, components and matrices have lower bound 1 and are not contiguous.
module m
  implicit none
  type wave
    complex :: z(-1:2) = (1, 2)
  end type
contains
  subroutine callee_row(x)
    real, intent(inout) :: x(0:)
    x(0) = x(ubound(x, 1)) + lbound(x, 1) + size(x)
    x(1:) = x(1:)*2
  end subroutine
  subroutine callee_flat(x, n)
    integer, intent(in) :: n
    real, intent(inout) :: x(n)
    integer :: k
    do k = 1, n
      x(k) = x(k) + k
    end do
  end subroutine
  subroutine callee_one(x)
    real, intent(inout) :: x
    x = -x
  end subroutine
end module
program main
  use m
  implicit none
  type(wave) :: a, b(2)
  complex :: w(0:4), grid(2, 0:2)
  w = (3, 4)
  grid = (5, 6)
  call callee_row(w(::2)%im)
  call callee_row(a%z%re)
  call callee_row(b%z(0)%im)
  call callee_flat(grid%im, 5)
  call callee_flat(w(1:)%re, 3)
  call callee_one(w(2)%im)
  print *, w, a, b, grid
end program
!= run: inline case.f90 --callee callee* --write
!= build: flang case.f90
!= never says: refused:
