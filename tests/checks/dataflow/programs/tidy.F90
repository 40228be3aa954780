module tools
  use iso_fortran_env, only: real64, & ! the kind
                             int8, &   ! nothing needs this
                             output_unit
  use iso_c_binding, only: c_int ! only a variable that goes needs this
  implicit none
  private
  public :: scale, fill, grow, aim, apply, square, counter, twice, maybe, negate
  private :: forgotten, spare
  integer(c_int) :: spare
  type :: counter
    integer :: n = 0
  contains
    procedure :: tick
  end type counter
contains
  ! Scales x.
  subroutine scale(x, factor, old)
    real(real64) :: x, old, idle ! in metres
    real(real64) :: factor       ! no unit
    integer :: i, j ! loop counters
    dimension idle(3)
    old = x
    x = x * factor
    write (output_unit, *) 'scaled'
  end subroutine scale

  ! Nothing calls this.
  subroutine forgotten()
    call only_for_forgotten()
  end subroutine forgotten

  subroutine only_for_forgotten()
  end subroutine only_for_forgotten

  subroutine fill(a, n)
    integer n
    real, dimension(:) :: a
    a(1:n) = 1
  end subroutine fill

  subroutine grow(w)
    real, allocatable :: w(:)
    w = [1.0, 2.0]
  end subroutine grow

  subroutine aim(p)
    real, pointer :: p
    p = 3
  end subroutine aim

  subroutine maybe(wanted, v)
    logical :: wanted
    integer :: v
    if (wanted) v = 1
  end subroutine maybe

  subroutine negate(a, b)
    real :: a
    real :: b
    b = -a
  end subroutine negate

  subroutine tick(self)
    class(counter) :: self
    self%n = self%n + 1
  end subroutine tick

  real function square(x)
    real :: x
    square = x * x
  end function square

  real function apply(f, x)
    interface
      real function f(x)
        real :: x
      end function f
    end interface
    real, intent(in) :: x
    apply = f(x + 0)
  end function apply

  subroutine twice(n)
    integer :: n
    integer :: trace
#ifdef TRACE
    trace = n
    print *, trace
#endif
    n = 2 * n
  end subroutine twice
end module tools

subroutine outside(a, b)
  b = a + 1
end subroutine outside

program tidy
  use iso_fortran_env, only: real64, error_unit
  use tools
  implicit none
  interface
    subroutine outside(from, to)
      real :: from, to
    end subroutine outside
  end interface
  real(real64) :: x, old
  real :: a(3), y
  real, allocatable :: w(:)
  real, pointer :: p
  type(counter) :: c
  integer :: n, unused; x = 2
  call scale(x, 3d0, old)
  a = 5
  call fill(a, 2)
  allocate (w(0:1), p)
  call grow(w)
  call aim(p)
  call c%tick()
  call outside(1.0, y)
  n = 4
  call twice(n)
  call maybe(.false., 7)
  call negate(y, y)
  print *, x, old, a, w, lbound(w), p, c%n, y, n, apply(square, 2.0)
end program tidy
