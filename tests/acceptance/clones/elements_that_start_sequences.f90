! expect: at most 1
! An element is passed to an array dummy, so the new routine's array cannot have assumed shape.
module m
  implicit none
contains
  subroutine twice(v)
    integer, intent(inout) :: v(2)
    v = 2*v
  end subroutine twice
  integer function pair(v)
    integer, intent(in) :: v(*)
    pair = v(1) - v(2)
  end function pair
  subroutine run()
    integer :: a(2, 2) = 1, b(3, 2) = 2, c(4, 3) = 3, i, t
    do i = 1, 2
      call twice(a(1, i))
      a(2, i) = ieor(a(1, i), 1)
    end do
    t = sum(a) + size(a, 2)
    t = t + pair(a(1, 2))
    t = mod(t, 11)*t
    print *, t, a
    do i = 1, 2
      call twice(b(1, i))
      b(2, i) = ieor(b(1, i), 2)
    end do
    t = sum(b) + size(b, 2)
    t = t + pair(b(1, 2))
    t = mod(t, 11)*t
    print *, t, b
    do i = 1, 2
      call twice(c(1, i))
      c(2, i) = ieor(c(1, i), 3)
    end do
    t = sum(c) + size(c, 2)
    t = t + pair(c(1, 2))
    t = mod(t, 11)*t
    print *, t, c
  end subroutine run
end module m

program main
  use m
  call run()
end program main
