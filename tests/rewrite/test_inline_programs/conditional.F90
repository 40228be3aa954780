#ifdef OTHER
#define FIRST 0
#define STEP 2
#else
#define FIRST 1
#define STEP 1
#endif
module m
  implicit none
  integer :: g = 1
#ifdef OTHER
  integer :: extra = 5
#endif
contains
  subroutine run()
    integer :: a(FIRST:5), k, t
#ifdef OTHER
    integer :: j
#endif
#ifdef OTHER
    a = 2
    call callee_fill(a)
#else
    a = 1
    call callee_fill(a)
#endif
    k = 1; t = 3
    call callee_fill(a)
    call callee_fill(a(STEP:))
    call callee_branches(a(k), k, k + g)
    call callee_debug(t)
    t = callee_pick(t) + callee_pick(1)
#ifndef OTHER
    if (t < 0) then
      t = 0
    else if (callee_pick(t) > 7) then
      t = t + 1
    end if
#else
    j = 4
    if (t < 0) then
      t = 0
    else if (callee_pick(j) > 7) then
      t = t + j
    end if
#endif
    print *, a, k, t, g
  end subroutine
  subroutine callee_fill(x)
    integer, intent(inout) :: x(0:)
    x(1) = x(1) + 10
    x(STEP + 1) = 7
  end subroutine
  subroutine callee_branches(x, k, v)
    integer, intent(inout) :: x, k
    integer, intent(in) :: v
    integer :: t
#ifdef OTHER
    t = extra
    k = k + 1
    g = g + t
    if (t > 9) return
#endif
    x = x + v
  end subroutine
  subroutine callee_debug(x)
    integer, intent(inout) :: x
#ifdef OTHER
    integer :: t
#endif
#ifdef OTHER
    t = x
    print *, t
#endif
    x = x + 1
  end subroutine
  integer function callee_pick(n)
    integer, intent(in) :: n
#ifdef OTHER
    callee_pick = n*2
#else
    callee_pick = n*3
#endif
  end function
  subroutine callee_kinds()
#ifdef OTHER
    real(8) :: t
#else
    real :: t
#endif
    t = 1
    print *, t
  end subroutine
end module
program main
  use m, only: run, callee_branches, callee_kinds
  implicit none
  integer :: x = 1, k = 1
  call run()
  call callee_branches(x, k, 2) != conditional-name
  call callee_kinds() != inline-cpp
end
