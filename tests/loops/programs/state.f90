module legacy
  implicit none
contains
  subroutine accumulate(n, x)
    integer :: n, k
    real :: x(1)
    do k = 2, n  !@ flow x 1
      x(k) = x(k) + x(k - 1)
    end do
  end subroutine

  subroutine twice(n, x)
    integer :: n, k
    real :: x(*)
    do k = 1, n  !@ parallel
      x(k) = x(k)/2 + 1
    end do
  end subroutine

  subroutine scratch(w, s)
    real :: w(1), s(8)
    integer :: j
    do j = 1, 8  !@ flow w
      w(1) = j
      s(j) = w(1)
    end do
  end subroutine

  subroutine rounded(x)
    use, intrinsic :: ieee_arithmetic
    real :: x(64)
    integer :: i
    do i = 1, 64  !@ parallel
      x(i) = i/7.0
    end do
    call ieee_set_rounding_mode(ieee_up)
    do i = 1, 64  !@ ieee
      x(i) = x(i)/3
    end do
  end subroutine

  subroutine flagged(x, bad)
    use, intrinsic :: ieee_exceptions
    real :: x(64)
    logical :: bad
    integer :: i
    do i = 1, 64  !@ ieee
      x(i) = 1/x(i)
    end do
    call ieee_get_flag(ieee_divide_by_zero, bad)
    do i = 1, 64  !@ parallel
      x(i) = min(x(i), 9.0)
    end do
  end subroutine
end module

program state
  use legacy
  implicit none
  real :: a(64), w(4), s(8)
  logical :: bad
  integer :: i
  call rounded(a)
  do i = 1, 63, 2  !@ parallel
    call twice(2, a(i))
  end do
  do i = 1, 63  !@ flow a
    call twice(2, a(i))
  end do
  do i = 1, 63  !@ flow a 1
    call accumulate(1, a(i))
    a(i + 1) = a(i)/2
  end do
  call scratch(w, s)
  a(64) = 0
  call flagged(a, bad)
  print *, a, s, bad
end program
