#ifdef OTHER
#define LENGTH 3
#define ARGUMENT 1
#else
#define LENGTH 2
#define ARGUMENT k
#endif
#define _RK _dp
module branch_kinds
  integer, parameter :: dp = kind(1d0), sp = kind(1.0), ip = kind(1)
end module branch_kinds
module branch_work
  use branch_kinds, only: dp, sp
#ifdef OTHER
  use branch_kinds, only: ip
#endif
  private
  public :: twice, late, sized, chosen, there, shapes, box, hidden, halves
  type box
    integer :: k = 1
  end type box
#ifdef OTHER
  integer :: spare
#else
  real :: spare
#endif
contains
  subroutine twice(x, y)
#ifdef OTHER
    real :: x
    real :: y
#else
    real :: x, y
#endif
    y = x * 0.1_RK
  end subroutine twice
  subroutine late(i, j)
#ifndef OTHER
    use branch_kinds, only: ip
    integer :: i
#endif
    j = i + ip
  end subroutine late
  subroutine sized(a)
    real :: a(LENGTH)
    print *, a
  end subroutine sized
  subroutine chosen(n)
    integer :: n
    if (n < 0) n = 0
  end subroutine chosen
  subroutine there(n)
    integer :: n
#ifdef OTHER
    n = helper(n)
#endif
    print *, n
  end subroutine there
  subroutine halves(n)
    integer :: n
#ifndef OTHER
    n = 5
#endif
  end subroutine halves
  integer function helper(n)
    integer, intent(in) :: n
    helper = n + 1
  end function helper
  subroutine shapes(a, b)
    class(box) :: a, b
    b%k = b%k + a%k
  end subroutine shapes
  subroutine hidden()
    integer :: outer
    outer = 7
    call inner()
    print *, outer
  contains
    subroutine inner()
#ifndef OTHER
      integer :: outer
#endif
      outer = 1
      print *, outer
    end subroutine inner
  end subroutine hidden
#ifdef OTHER
  subroutine idle_there()
    call needed_there()
  end subroutine idle_there
#endif
  subroutine needed_there()
  end subroutine needed_there
end module branch_work
program branches
  use branch_work
  type(box) :: p, q
  real :: a(3) = 1
  k = 4
  call twice(2.0, y)
  call late(k, j)
  call sized(a)
  call chosen(ARGUMENT)
  call there(k)
  call halves(k)
  call shapes(p, q)
  call hidden()
  print *, y, j, k, q%k
end program branches
