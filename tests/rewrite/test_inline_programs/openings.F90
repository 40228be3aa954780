! What must come before the first statement of a caller, and of a copy.
module m
  implicit none
  integer, target :: store(5) = [1, 2, 3, 4, 5]
  integer, pointer :: view(:)
contains
  subroutine callee_moves(x, y)
    integer, intent(in) :: x(:), y(size(x))
    integer :: total
    view => store(:2)
    total = sum(y(:size(x)))
    if (size(x) == 3) total = sum(x*[1, 2, 3])
    print *, total, x
  end subroutine
  subroutine run()
    integer :: k
#ifdef OTHER
    k = 1
    print *, k
#endif
    view => store
    call callee_moves(view(1:4), store)
    k = size(view)
    print *, k
  end subroutine
end module
program main
  use m
  call run()
end
