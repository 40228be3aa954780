module settings
  implicit none
  integer :: level = 2
  integer, protected :: locked = 1
  type pair
    integer :: a = 1, b = 2
  end type
  interface assignment(=)
    module procedure from_integer
  end interface
contains
  subroutine from_integer(p, k)
    type(pair), intent(out) :: p
    integer, intent(in) :: k
    p%a = k
  end subroutine
  subroutine callee_unlock()
    locked = 0
  end subroutine
  subroutine callee_defined(p)
    type(pair), intent(inout) :: p
    p = level + locked
  end subroutine
  subroutine callee_fresh(p)
    type(pair), intent(out) :: p
    p%a = p%b
  end subroutine
  subroutine callee_keywords(a, dim, kind)
    integer, intent(in) :: a(:, :), dim, kind
    type(pair) :: b
    b = pair(b=kind, a=dim)
    print *, sum(a, dim=dim), int(b%b, kind=8), b%a, 'a dim kind', size(a, dim=dim)
  end subroutine
  subroutine callee_indexes(n, x)
    integer, intent(in) :: n
    integer, intent(out) :: x(n)
    integer :: i, j
    x = [(i*n, i = 1, n)]
    do concurrent (j = 1:n, x(j) > n)
      x(j) = x(j) + j
    end do
  end subroutine
  integer function callee_sign(x)
    real, intent(in) :: x
    select case (int(x))
    case (:-1)
      callee_sign = -1
    case default
      callee_sign = level
    end select
  end function
  real(8) function callee_mean(a, b)
    real(8), intent(in) :: a, b
    callee_mean = (a + b)/2
  end function
  integer function callee_same(k)
    integer, intent(in) :: k
    callee_same = k
  end function
  subroutine callee_add(total, k)
    integer, intent(inout) :: total
    integer, intent(in) :: k
    total = total + k
    total = total + k
  end subroutine
end module
module parent
  implicit none
  integer, private :: inside = 3
  interface
    module subroutine work(k)
      integer, intent(inout) :: k
    end subroutine
  end interface
contains
  subroutine callee_parent(k)
    integer, intent(inout) :: k
    integer :: t
    t = k*2
    k = t + 1
  end subroutine
end module
submodule (parent) child
contains
  module procedure work
    call callee_parent(k)
  end procedure
end submodule
use settings, only: callee_unlock, callee_defined, callee_fresh, callee_keywords, callee_indexes
use settings, only: callee_sign, callee_mean, callee_same, callee_add, twin => pair
use parent
type(twin) :: b
integer a(2, 2), x(3)
namelist /report/ i, j, level
a = 3; i = 3; j = 1; level = 7; pair = 1.5
call callee_unlock() != private-name
call callee_defined(b)
print *, b
call callee_fresh(b)
call callee_keywords(a, j, i)
call callee_indexes(i, x)
call work(j)
print *, callee_sign(-pair), callee_sign(pair), 1/callee_mean(1d0, callee_mean(2d0, 1d0*j))
call callee_add(j, callee_same(j))
call callee_add(x(1), callee_same(x(1)) + callee_sign(pair))
write (*, report)
print *, b, x
end
