! Other ways to spell guards, extremes, fills, subscripts and nests.
module m
  implicit none
  integer, parameter :: n = 40
contains
  subroutine cases(mode)
    integer :: mode, a(n), i, t, u, v
    t = 5
    u = 6
    do i = 1, n !@ parallel firstprivate(t)
      select case (mode)
      case (1)
        t = i
      case (2:4)
        t = -i
      end select
      a(i) = t
    end do
    do i = 1, n !@ flow u
      select case (mod(a(i), 7))
      case (1, 2)
        u = i
      end select
      a(i) = a(i) + u
    end do
    do i = 1, n !@ parallel private(v)
      select case (mod(i, 7))
      case (1)
        v = i
      end select
      if (mod(i, 7) == 1) a(i) = v
    end do
    print *, a
  end subroutine
  subroutine extremes(a)
    integer :: a(n), i, most
    most = 0
    do i = 1, n !@ parallel reduction(max: most)
      if (mod(i, 2) == 0 .and. (a(i) > most)) most = a(i)
    end do
    do i = 1, n !@ flow most
      if (mod(i, 9) == 0 .or. a(i) > most) most = a(i)
    end do
    print *, most
  end subroutine
  subroutine strides(a, m)
    integer :: a(n), m, i, k, w(16), v(m + 1), u(m + 1)
    u = 0
    do i = 1, n !@ parallel private(k, w)
      do k = 15, 1, -2 !@ parallel
        w(k) = i
        w(k + 1) = k
      end do
      a(i) = a(i) + sum(w)
    end do
    do i = 1, n !@ parallel private(k, v)
      do k = 1, m, 2 !@ parallel
        v(k:k + 1) = i
      end do
      a(i) = a(i) + sum(v(1:m))
    end do
    do i = 1, n !@ flow u
      do k = 1, m, 2 !@ parallel
        u(k:k + 1) = i
      end do
      a(i) = a(i) + u(m + 1)
      u(m + 1) = i
    end do
  end subroutine
  subroutine masks(a)
    integer :: a(n), i, full(n), gap(n), open(n)
    gap = 0
    open = 0
    do i = 1, n !@ parallel private(full)
      where (a > i)
        full(:) = 1
      elsewhere (a == i)
        full(:) = 2
      elsewhere
        full(:) = 3
      end where
      if (sum(full) < 0) cycle
    end do
    do i = 1, n !@ flow gap; flow open
      where (a > i)
        gap = i
        open = i
      elsewhere (a == i)
        open = 2
      elsewhere
        gap = 3
      end where
      if (sum(gap + open) < 0) cycle
    end do
  end subroutine
  subroutine powers(m)
    integer :: m, a(0:200), i
    integer(8) :: long
    a = 0
    do i = 0, m !@ parallel
      a(i**2 + i) = i
    end do
    do i = -m, m !@ output a
      a(i*i) = i
    end do
    do i = 0, m !@ output a
      a(i*i - 3*i + 2) = i
    end do
    do long = 1, m !@ parallel
      a(int(long)) = a(long) + 1
    end do
    print *, a
  end subroutine
  subroutine nests(count, width)
    integer :: count, a(4, 4, 4), i, j, k
    integer, optional :: width
    a = 0
    do k = 1, count !@ parallel private(j, i)
      do j = 1, width !@ parallel collapse(2) private(i)
        do i = 1, 4 !@ parallel
          a(i, j, k) = 1
        end do
      end do
    end do
    do k = 1, count !@ parallel private(j, i)
      do j = 1, 4/count !@ parallel collapse(2) private(i)
        do i = 1, 4 !@ parallel
          a(i, j, k) = 2
        end do
      end do
    end do
    print *, a
  end subroutine
end module

program main
  use m
  integer :: a(n), i
  a = [(mod(7*i, 23), i = 1, n)] + 0
  call cases(0)
  call cases(1)
  call cases(3)
  call extremes(a)
  call strides(a, 6)
  call masks(a)
  call powers(9)
  call nests(0)
  print *, a
end
