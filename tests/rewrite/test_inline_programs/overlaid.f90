! Actuals that share their storage with another name.
module m
  implicit none
  integer, pointer :: view(:)
  integer, target :: first(4) = 1, second(4) = 2
contains
  subroutine callee_last(x)
    integer :: x(4), i
    !$omp parallel do lastprivate(x)
    do i = 1, 8
      x = i
    end do
  end subroutine
  subroutine callee_aim(x)
    integer, target :: x
    integer, pointer :: own
    view => second
    own => x
    own = own + 10
  end subroutine
end module
program main
  use m
  integer :: a(4), b(4), k
  equivalence (a, b)
  call callee_last(a) != inline-directive
  view => first
  k = 2
  call callee_aim(view(k))
  print *, b, first, second
end
