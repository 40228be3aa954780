module m
  implicit none
  type pair
    integer :: a = 1, b = 2
  end type
  integer :: count = 0
  integer, parameter :: table(3) = [5, 6, 7], none = 0
contains
  subroutine run()
    integer :: i, k, a(5), b(2, 3)
    integer, allocatable :: h(:)
    real :: x
    type(pair) :: p, ps(3)
    k = 3; a = [(i, i = 1, 5)]; x = 1.5; b = 4
    k = callee_next() + 10*callee_next()
    a(callee_next()) = callee_twice(callee_twice(k + 1)) - callee_twice(-2)**2
    if (callee_next() > 100) then
      print *, 'first'
    else if (callee_next() > 100) then
      print *, 'second'
    else if (callee_abs(k - 50) > 1) then
      print *, 'third'
    else if (callee_next() > 0) then
      print *, 'fourth'
    else
      print *, 'none'
    end if
    named: if (k < 0) then
      k = 0
    else if (callee_next() > 0) then named
      k = k + 1
    end if named
    if (k < 0) k = callee_next()
    if (callee_next() > 0) k = callee_next()
    walk: do while (callee_next() < 14)
      if (mod(count, 2) == 0) cycle walk
      k = k + 1
    end do walk
    do i = callee_abs(-1), callee_abs(k - 30), callee_abs(4)
      k = k + callee_abs(i)
    end do
    select case (callee_abs(-2))
    case (2)
      k = k + callee_abs(-7)
    end select
    associate (v => callee_abs(-5))
      k = k + callee_abs(-9)
      print *, v
    end associate
    h = callee_range(3)
    print *, lbound(h), h, sum(callee_range(k/20)), callee_shifted(2)
    h = callee_shifted(3)
    print *, lbound(h), callee_reverse(callee_reverse(a) + 1)
    a = callee_reverse(a)
    if (any(callee_reverse(a) > 2)) then
      a(1:2) = callee_reverse(a(4:5))
    end if
    p = callee_pair(k)
    p = callee_pair(p%a)
    where (a > 2) a = callee_twice(callee_twice(a))
    forall (i = 1:5) a(i) = callee_twice(callee_twice(i)) + a(i)
    print *, [(callee_twice(i), i = 1, 3)], callee_half(x)/callee_half(3.0), callee_truncate(x)
    b = callee_abs(b - 6) + callee_abs(k)
    a(5:1:-2) = callee_abs(a(1:3) - 20)
    call callee_order(a(1:2), a(5:4:-1))
    call callee_order(ps%a, b(2, :))
    call callee_count(b, 2)
    call callee_fragile(0, 1.0e30, 2000000000)
    if (none /= 0) k = callee_ratio(6, none)
    call callee_passes(3, .false.)
    call callee_unused(callee_next(), a(callee_abs(-1)))
    print *, k, a, b, p, ps, callee_next(), count
    print *, (callee_abs(i), i = 1, 2) != inline-position
    k = noisy() + callee_next() != inline-order
  end subroutine
  integer function noisy()
    count = count*2
    noisy = count
  end function
  integer function callee_next()
    count = count + 1
    callee_next = count
  end function
  elemental integer function callee_twice(n)
    integer, intent(in) :: n
    callee_twice = n + n
  end function
  elemental function callee_abs(n) result(r)
    integer, intent(in) :: n
    integer :: r
    r = n
    if (n >= 0) return
    r = -n
  end function
  real function callee_half(x)
    real, intent(in) :: x
    callee_half = x/2
  end function
  integer function callee_truncate(x)
    real, intent(in) :: x
    callee_truncate = x*3
  end function
  integer function callee_ratio(a, b)
    integer, intent(in) :: a, b
    callee_ratio = a/b
  end function
  function callee_range(n) result(r)
    integer, intent(in) :: n
    integer, allocatable :: r(:)
    integer :: i
    allocate(r(0:n))
    r(:) = [(i, i = 0, n)]
  end function
  function callee_shifted(n)
    integer, intent(in) :: n
    integer :: callee_shifted(-1:n)
    callee_shifted = n
    callee_shifted(-1) = 0
  end function
  function callee_reverse(x) result(r)
    integer, intent(in) :: x(:)
    integer :: r(size(x)), i
    do i = 1, size(x)
      r(i) = x(size(x) + 1 - i)
    end do
  end function
  type(pair) function callee_pair(n) result(r)
    integer, intent(in) :: n
    r%a = r%b + 1
    r%b = n
  end function
  elemental subroutine callee_order(low, high)
    integer, intent(inout) :: low, high
    integer :: keep
    if (low <= high) return
    keep = low; low = high; high = keep
  end subroutine
  impure elemental subroutine callee_count(x, by)
    integer, intent(out) :: x
    integer, intent(in) :: by
    count = count + by
    x = count
  end subroutine
  subroutine callee_fragile(n, x, large)
    integer, intent(in) :: n, large
    real, intent(in) :: x
    if (n > 0) print *, table(n), 6/n, mod(7, n), x*x, large*2, sqrt(n - 1.0)
  end subroutine
  subroutine callee_passes(n, flag)
    integer :: n
    logical, intent(in) :: flag
    if (flag) call looks(n)
  end subroutine
  subroutine looks(n)
    integer, intent(inout) :: n
    print *, n
  end subroutine
  subroutine callee_unused(n, k)
    integer, intent(in) :: n, k
  end subroutine
end module
program main
  use m
  call run()
end
