! select: absent-optional
module optionals
  implicit none
  logical :: tuned
  type :: meter
  contains
    procedure :: show
  end type
  interface scale_by
    module procedure scale_real
  end interface
contains
  subroutine scale_real(x, f)
    real :: x, f
    x = x * f
  end subroutine
  subroutine fatal(text)
    character(*) :: text
    if (text /= '') stop
  end subroutine
  subroutine show(self, width)
    class(meter) :: self
    integer, optional :: width
    print *, width != absent-optional
  end subroutine
  subroutine faults(x, a, b, c, d, e, status)
    real :: x(:)
    real, optional :: a, b, c(:), d, e
    integer, optional, intent(out) :: status
    integer :: k
    x(1) = merge(a, 0.0, present(a)) != absent-optional
    call scale_by(x(1), b) != absent-optional
    k = size(c) != absent-optional
    do k = 1, size(x)
      if (x(k) < 0) x(k) = d != absent-optional
    end do
    if (.not. present(e)) x(2) = e != absent-optional
    status = 0 != absent-optional
  end subroutine
  subroutine wrong_guard(a, b)
    real, optional :: a, b
    if (present(a)) print *, b != absent-optional
  end subroutine
  subroutine pair(a, b)
    real, optional :: a, b
    if (present(a)) print *, a, b
  end subroutine
  subroutine opened(on, a)
    logical :: on
    real, optional :: a
    if (on) print *, a != absent-optional
  end subroutine
  subroutine shut(on, a)
    logical :: on
    real, optional :: a
    if (on) print *, a
    if (tuned) print *, a
  end subroutine
  subroutine flagged(a, b, m)
    real, optional :: a, b
    logical, optional :: m(2)
    logical :: has_a, has_b
    has_a = present(a)
    has_b = .false.
    if (present(b)) has_b = b > 0
    if (has_a .and. tuned) print *, a
    if (has_b) print *, b
    print *, sum([1, 2], mask=m), max(1.0, 2.0, a), kind(a)
  end subroutine
  subroutine insisting(a, b)
    real, optional :: a, b
    if (.not. present(b)) goto 9
    print *, b
9   if (.not. present(a)) call fatal('no a')
    print *, a
  end subroutine
  subroutine counted(a)
    real, optional :: a(:)
    integer :: n, k
    n = 0
    if (present(a)) n = size(a)
    do k = 1, n
      print *, a(k)
    end do
  end subroutine
  subroutine inner(a)
    real, optional :: a
    print *, a != absent-optional
  end subroutine
  subroutine careful_inner(a)
    real, optional :: a
    print *, a
  end subroutine
  subroutine outer(a)
    real, optional :: a
    if (present(a)) call careful_inner(a)
    call inner(a)
  end subroutine
  subroutine caller(x, m)
    real :: x(:)
    type(meter) :: m
    call m%show()
    call faults(x)
    call wrong_guard(a=1.0)
    call pair()
    call pair(1.0, 2.0)
    call opened(.true.)
    call shut(.false.)
    call shut(.true., 1.0)
    call flagged()
    call insisting()
    call outer()
    call counted()
  end subroutine
end module
