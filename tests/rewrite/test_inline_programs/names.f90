module kinds
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer :: shared = 1, other = 2
  type vector
    real(dp) :: x = 0
  end type
  interface operator(+)
    module procedure add
  end interface
contains
  type(vector) function add(a, b)
    type(vector), intent(in) :: a, b
    add%x = a%x + b%x
  end function
end module
module library
  use kinds, only: wp => dp, mine => shared, vector, operator(+)
  implicit none
  private
  public :: callee_constants, callee_sum, callee_vectors, callee_hiding, callee_secret
  public :: callee_largest, generic, callee_apply, callee_table
  integer, parameter :: n = 3, twice = 2*n, digits = selected_int_kind(5)
  integer :: secret = 0
  enum, bind(c)
    enumerator :: red = 4, green
  end enum
  interface generic
    module procedure callee_integer, callee_real
  end interface
contains
  subroutine callee_constants(n)
    integer, intent(in) :: n
    real(wp) :: t(twice)
    integer(digits) :: i
    i = green
    t = 0.1_wp*n
    mine = mine + size(t) + i
    print *, t(1)
  end subroutine
  subroutine callee_sum(x, n, total)
    integer, intent(in) :: n, x(n)
    integer, intent(out) :: total
    total = sum(x) + size(x)
  end subroutine
  integer function callee_largest(a, b)
    integer, intent(in) :: a, b
    callee_largest = max(a, b)
  end function
  subroutine callee_vectors()
    type(vector) :: v
    v = vector(1.0_wp) + vector(x=2.0_wp)
    print *, v
  end subroutine
  subroutine callee_hiding(k, x)
    integer, intent(inout) :: k, x(:)
    associate (k => k + 1, mine => x(2))
      mine = k
    end associate
    block
      integer :: x
      x = 5
      k = k + x + mine
    end block
    x(1) = k
  end subroutine
  subroutine callee_secret()
    secret = secret + 1
  end subroutine
  subroutine callee_integer(i)
    integer, intent(in) :: i
    print *, 'integer', i
  end subroutine
  subroutine callee_real(x)
    real, intent(in) :: x
    print *, 'real', x
  end subroutine
  subroutine callee_apply(f, k)
    interface
      integer function f(i)
        integer, intent(in) :: i
      end function
    end interface
    integer, intent(inout) :: k
    k = f(k) + f(1)
  end subroutine
  subroutine callee_table(k)
    integer, intent(in) :: k
    integer :: primes(3), offset, i
    integer, allocatable :: copy(:)
    data (primes(i), i = 1, 3) /2, 3, 5/, offset /10/
    copy = primes
    print *, copy(k) + offset
  end subroutine
end module
module shapes
  implicit none
  type base
    integer :: v = 1
  contains
    procedure :: area
    procedure :: bump => callee_bump
    procedure, non_overridable, pass(self) :: plus => callee_plus
    procedure, nopass :: hello => callee_hello
  end type
  type, extends(base) :: child
    integer :: w = 5
  contains
    procedure :: area => child_area
  end type
contains
  integer function area(self)
    class(base), intent(in) :: self
    area = self%v
  end function
  integer function child_area(self)
    class(child), intent(in) :: self
    child_area = self%v*self%w
  end function
  subroutine callee_bump(self, by)
    class(base), intent(inout) :: self
    integer, intent(in) :: by
    self%v = self%area() + by
  end subroutine
  integer function callee_plus(n, self)
    integer, intent(in) :: n
    class(base), intent(in) :: self
    callee_plus = self%v + n
  end function
  subroutine callee_twice(x, by)
    type(base), intent(inout) :: x
    integer, intent(in) :: by
    x%v = x%v + by
    x%v = x%v + by
  end subroutine
  subroutine callee_hello()
    print *, 'hello'
  end subroutine
  subroutine callee_which(x)
    class(base), intent(in) :: x
    select type (x)
    type is (child)
      print *, x%w
    class default
      print *, 'base'
    end select
  end subroutine
  subroutine callee_any(x)
    class(*), intent(in) :: x
    select type (y => x)
    type is (integer)
      print *, y
    end select
  end subroutine
  subroutine callee_sliced(x)
    type(base), intent(inout) :: x
    x = base(x%area() + 1)
  end subroutine
end module
subroutine objects()
  use shapes
  implicit none
  type(base) :: b
  type(child) :: c, cs(2)
  class(base), allocatable :: any, many(:)
  integer :: k
  any = c; k = 2
  call b%bump(1)
  call c%bump(by=2)
  call cs(k)%bump(3)
  call c%hello()
  call any%bump(1) != inline-dispatch
  call callee_bump(any, 4)
  call callee_which(b)
  call callee_which(c)
  call callee_which(any)
  many = cs
  call callee_which(many(k))
  call callee_any(k)
  call callee_any(k + 1)
  call callee_sliced(any) != inline-mismatch
  call callee_sliced(c%base)
  call callee_twice(b, b%plus(1))
  print *, b, c, cs, any%plus(3), c%plus(1), any%v
end subroutine
program main
  use library
  use kinds, only: mine => other, shared
  implicit none
  integer :: wp, sum, size, max, vector, twice, a(4), host, t
  wp = 1; size = 3; max = 9; vector = 4; twice = 5; a = 2; host = 0; t = 1
  call callee_constants(7)
  call callee_sum(a, size, sum)
  call callee_sum(a, 2, wp)
  max = callee_largest(max, 11) + callee_largest(wp, 0)
  call callee_vectors()
  call callee_hiding(t, a)
  call callee_secret()
  call generic(1)
  call generic(2.5)
  call callee_apply(square, vector)
  call callee_table(2)
  call callee_internal(t)
  call sibling()
  call objects()
  print *, wp, sum, size, max, vector, twice, a, host, t, mine, shared
contains
  integer function square(i)
    integer, intent(in) :: i
    square = i*i
  end function
  subroutine callee_internal(k)
    integer, intent(in) :: k
    integer :: a
    a = k
    host = host + a
  end subroutine
  subroutine sibling()
    call callee_internal(host + 1)
    block
      integer :: host
      host = 1
      call callee_internal(host) != private-name
    end block
  end subroutine
end
