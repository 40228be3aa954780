#ifdef OTHER
#define NN 40
#define PURITY pure
#else
#define NN 30
#define PURITY
#endif
#define FIRST(k) squares(k)
module tables
  implicit none
#ifdef OTHER
  private
#endif
  public :: squares, box, make, poke
  integer :: i
  integer :: squares(30) = [(i*i, i = 1, 30)]
  type, bind(c) :: box
    integer :: v(30)
  end type
contains
  function make(k) bind(c)
    type(box) :: make
    integer :: k
    make%v = k
#ifdef OTHER
    make%v(2) = -k
#endif
  end function
  subroutine poke(x) bind(c)
    type(box), value :: x
    x%v(1) = 0
    print *, x
  end subroutine
end module

#ifdef OTHER
module optional
  integer :: cubes(30) = [(i**3, i = 1, 30)]
end module
#else
module usual
  integer :: fourths(30) = [(i**4, i = 1, 30)]
end module
#endif

#ifdef OTHER
subroutine only_there
  use tables, only: mine => squares
  print *, mine(5)
end subroutine
#endif

subroutine guarded_use
#ifndef OTHER
  use usual
#endif
  implicit none
  print *, 'begun'
#ifndef OTHER
  print *, fourths(3)
#endif
end subroutine

subroutine through_macro
  use tables, only: squares
  print *, FIRST(4)
end subroutine

subroutine macro_bounds(k)
  integer :: k, i, a(NN)
  integer :: b(NN) = [(2*i, i = 1, NN)]
  real :: x(NN)
  a = [(i + k, i = 1, NN)]
  x = [(0.5*i, i = 1, NN)]
  print *, a, b, x, sum([(k*i, i = 1, NN)])
end subroutine

PURITY integer function lookup(k)
  integer, intent(in) :: k
  integer :: i
  integer, parameter :: table(30) = [(7*i, i = 1, 30)]
  lookup = table(k)
end function

#ifdef OTHER
subroutine two_headers(k, extra)
#else
subroutine two_headers(k)
#endif
  use tables, only: squares
  integer :: k, i
  integer :: own(30) = [(-i, i = 1, 30)]
#ifdef OTHER
  integer :: extra
#endif
#ifdef OTHER
  print *, own(extra)
#else
  print *, squares(k)
#endif
end subroutine

subroutine two_tests(k)
  integer :: own(30) = [(i, i = 1, 30)]
#ifdef OTHER
  if (k > 1) then
#else
  if (k > 0) then
#endif
    own(1) = 7
  end if
  print *, own
end subroutine

subroutine rival_targets(k)
  integer :: k, i
#ifdef OTHER
  integer, allocatable :: a(:)
#else
  integer :: a(0:29)
#endif
  a = [(i*k, i = 1, 30)]
  print *, a, lbound(a)
end subroutine

subroutine calls
  use tables, only: box, make, poke
  type(box) :: b
  b = make(1)
#ifdef OTHER
  b = make(2)
  call poke(x=b)
#endif
  call poke(b)
  print *, b
end subroutine

program main
#ifdef OTHER
  call only_there
  call two_headers(1, 2)
#else
  call two_headers(1)
#endif
  call through_macro
  call guarded_use
  call macro_bounds(2)
  call rival_targets(3)
  call two_tests(1)
  call calls
  print *, lookup(3)
end program
