! expect: at most 1
! The copies leave their loops, and differ in extents, strings, and a literal against a name.
module m
  implicit none
  integer, parameter :: wp = kind(1d0), offset = 4
  type tally
    integer :: count = 0
    real(wp) :: total = 0
  end type tally
  integer :: calls = 0
contains
  subroutine first(u)
    integer, intent(inout) :: u(:)
    type(tally) :: p
    integer :: s, j, k
    do k = 1, 3
      s = sum(u) + 1
      do j = 1, size(u)
        if (u(j) < 0) cycle
        u(j) = ieor(u(j), s)
      end do
      select case (mod(s, 3))
      case (0)
        p%count = p%count + 1
      case default
        p%total = p%total + 0.5_wp*s
      end select
      write (*, "(a, 2i6, f9.1)") "u", s, p%count, p%total
      if (s > 40) exit
      calls = calls + 1
      print *, k, k
    end do
  end subroutine first
  subroutine second()
    integer :: v(3) = [1, -2, 3], w(5) = [9, 8, 7, 6, 5]
    type(tally) :: q, r
    integer :: s, j, k
    do k = 1, 3
      s = sum(v) + offset
      do j = 1, size(v)
        if (v(j) < 0) cycle
        v(j) = ieor(v(j), s)
      end do
      select case (mod(s, 3))
      case (0)
        q%count = q%count + 1
      case default
        q%total = q%total + 0.5_wp*s
      end select
      write (*, "(a, 2i6, f9.1)") "vv", s, q%count, q%total
      if (s > 40) exit
      calls = calls + 1
      print *, k, k, k
    end do
    do k = 1, 3
      s = sum(w) + 7
      do j = 1, size(w)
        if (w(j) < 0) cycle
        w(j) = ieor(w(j), s)
      end do
      select case (mod(s, 3))
      case (0)
        r%count = r%count + 1
      case default
        r%total = r%total + 0.5_wp*s
      end select
      write (*, "(a, 2i6, f9.1)") "www", s, r%count, r%total
      if (s > 40) exit
      calls = calls + 1
      print *, k, k, k, k
    end do
    print *, v, w, j
  end subroutine second
end module m

program main
  use m
  implicit none
  integer :: a(4) = [3, 1, -4, 1]
  call first(a)
  call second()
  print *, a, calls
end program main
