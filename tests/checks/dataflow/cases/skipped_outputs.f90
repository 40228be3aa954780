! select: maybe-unset-output
module ways
  implicit none
  integer :: scheme
  type :: control
    logical :: on
  end type
contains
  real function gap(x)
    real :: x
    if (x > 0) then
      gap = 1
    else if (x < 0) then
      gap = -1
    end if
  end function != maybe-unset-output
  real function no_gap(x, y, n, on)
    real :: x, y
    integer :: n
    logical :: on
    if (on) then
      if (x >= y) no_gap = 1
      if (y > x) no_gap = 2
    else if (n <= 0) then
      no_gap = 3
    else if (n >= 1 .and. .not. on) then
      no_gap = 4
    end if
  end function
  real function checked(n)
    integer :: n
    if (n < 1 .or. n > 3) error stop
    select case (n)
    case (1)
      checked = 1
    case (2:3)
      checked = 2
    end select
  end function
  real function flagged(x)
    real :: x
    logical :: done
    done = .false.
    if (x > 1) then
      flagged = 1
      done = .true.
    end if
    if (.not. done) flagged = 0
  end function
  real function by_scheme()
    if (scheme == 1) by_scheme = 1
    if (scheme == 2) by_scheme = 2
  end function
  real function covered(n)
    integer :: n
    if (n == 1) covered = 1
    if (n == 2) covered = 2
  end function
  real function uncovered(n)
    integer :: n
    select case (n)
    case (1, 2)
      uncovered = 1
    end select
  end function != maybe-unset-output
  real function complaining(n, root)
    integer :: n
    logical :: root
    if (n == 1) then
      complaining = 1
    else
      if (root) call abandon('no such case')
    end if
  end function
  integer function level(z, top)
    real :: z(:), top
    integer :: k
    do k = 1, size(z)
      if (z(k) > top) then
        level = k
        return
      end if
    end do
  end function != maybe-unset-output
  real function refusing(x)
    real :: x
    integer :: error
    error = 0
    if (x > 0) then
      refusing = x
    else
      error = 1
    end if
    if (error /= 0) call abandon('not positive')
  end function
  real function jumping(x)
    real :: x
    if (x < 0) goto 900
    jumping = x
    return
900 call abandon('negative')
  end function
  subroutine root_of(x, y, status)
    real, intent(in) :: x
    real, intent(out) :: y
    integer, intent(out) :: status
    status = 1
    if (x < 0) return
    status = 0
    y = sqrt(x)
  end subroutine
  subroutine log_of(x, y, status)
    real, intent(in) :: x
    real, intent(out) :: y
    integer, intent(out) :: status
    status = 1
    if (x < 0) goto 9
    status = 0
    y = log(x)
9   return != maybe-unset-output
  end subroutine
  subroutine inverse(x, y)
    real, intent(in) :: x
    real, intent(out) :: y
    if (x /= 0) y = 1 / x
  end subroutine
  subroutine half(x, y)
    real, intent(in) :: x
    real, intent(out) :: y
    if (x > 0) y = x / 2
  end subroutine != maybe-unset-output
  subroutine zeros(n, y)
    integer, intent(in) :: n
    real, intent(out) :: y(n)
    if (n == 0) return
    y = 0
  end subroutine
  subroutine switched(c, y)
    type(control) :: c
    real, intent(out) :: y
    if (.not. c%on) return
    y = 0
  end subroutine
  subroutine show(y)
    real :: y
    print *, y
  end subroutine
  subroutine caller(x, n, c)
    real :: x, a, b, d, e, f, g(n)
    integer :: n, status
    type(control) :: c
    print *, covered(1), covered(2), uncovered(3)
    call root_of(x, a, status)
    if (status /= 0) return
    print *, a
    call log_of(x, b, n)
    print *, b
    call half(x, e)
    call show(e)
    call zeros(n, g)
    call switched(c, f)
    print *, f, g
    if (x == 0) return
    call inverse(x, d)
    print *, d
  end subroutine
end module
