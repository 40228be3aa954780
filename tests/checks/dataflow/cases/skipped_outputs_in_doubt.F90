! select: maybe-unset-output
#ifdef SINGLE
#define READER read_single
#else
#define READER read_double
#endif
module doubts
  implicit none
contains
  subroutine read_single(x, y)
    real, intent(in) :: x
    real, intent(out) :: y
    if (x > 0) y = x
  end subroutine
  subroutine read_double(x, y)
    real, intent(in) :: x
    real, intent(out) :: y
    y = x
  end subroutine
  subroutine columns(n, y)
    integer, intent(in) :: n
    real, intent(out) :: y(:)
    if (n > 0) y(1:n) = 0
  end subroutine
  subroutine few_columns(n, y)
    integer, intent(in) :: n
    real, intent(out) :: y(:)
    if (n < 100) y(1:n) = 0
  end subroutine != maybe-unset-output
  subroutine mean(n, y)
    integer, intent(in) :: n
    real, intent(out) :: y
    if (n > 0) y = 1.0 / n
  end subroutine != maybe-unset-output
  subroutine caller(x, n)
    real :: x, a, b(n), c(n), d
    integer :: n
    call READER(x, a)
    call columns(n, b)
    call few_columns(n, c)
    call mean(n, d)
    print *, a, b, c, d
  end subroutine
end module
