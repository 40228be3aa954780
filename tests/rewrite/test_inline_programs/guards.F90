#ifdef OTHER
#define RK dp
#define LAST 3
#define WHICH g
#define STORE , allocatable
#define FOUR :
#else
#define RK sp
#define LAST 2
#define WHICH n
#define STORE
#define FOUR 4
#endif
module one
  implicit none
  integer, parameter :: sp = kind(1.0), dp = kind(1d0)
  integer :: level = 1, g = 10
#ifdef OTHER
  type box
    integer :: inside = 7
  end type
  integer :: only_here = 3
#endif
end module
module two
  implicit none
  integer :: level = 2
end module
module m
  implicit none
  integer :: shadowed = 5
contains
  subroutine callee_rival_uses(n)
#ifdef OTHER
    use one, only: level
#else
    use two, only: level
#endif
    integer, intent(inout) :: n
    level = level + 1
    n = n + level
  end subroutine
  subroutine callee_guarded_type(n)
    use one
    integer, intent(inout) :: n
#ifdef OTHER
    type(box) :: b
#endif
    n = n + 1
#ifdef OTHER
    n = n + b%inside + only_here
#endif
  end subroutine
  subroutine callee_macro_kind(n)
    use one, only: sp, dp
    integer, intent(inout) :: n
    real(RK) :: t(LAST)
    t = 1
    n = n + kind(t) + size(t)*LAST
  end subroutine
  subroutine callee_macro_names_dummy(n)
    use one, only: g
    integer, intent(inout) :: n
    WHICH = WHICH + 1
  end subroutine
  subroutine callee_hides_host(n)
    integer, intent(inout) :: n
#ifdef OTHER
    integer :: shadowed
#endif
    shadowed = n
  end subroutine
  subroutine callee_split(n)
    integer, intent(inout) :: n
    integer :: i
#ifdef OTHER
    do i = 1, 2
      if (n > 0) then
#else
    do i = 1, 3
#endif
        n = n + i
#ifdef OTHER
      end if
#endif
    end do
  end subroutine
  subroutine callee_guarded_construct(n)
    integer, intent(inout) :: n
    integer :: i
#ifdef OTHER
    do i = 1, 2
#endif
      n = n + 2
#ifdef OTHER
    end do
#endif
  end subroutine
  subroutine callee_optional(n, by)
    integer, intent(inout) :: n
    integer, intent(in), optional :: by
    if (present(by)) then
#ifdef OTHER
      n = n*by
#endif
    else
#ifndef OTHER
      n = n + 1
#endif
    end if
  end subroutine
  subroutine callee_second(x)
    integer, intent(inout) :: x(2)
    x(2) = x(2) + 1
  end subroutine
  subroutine callee_mixed(n)
    integer, intent(inout) :: n
#ifdef OTHER
    integer :: t
    t = n
    n = t*2
#endif
  end subroutine
  subroutine callee_mixed_arms(n)
    integer, intent(inout) :: n
#ifdef OTHER
    integer :: t
    t = n
    n = t*2
#else
    real :: u
    u = n
    n = int(u/2)
#endif
    n = n + 1
  end subroutine
end module
program main
  use m
#ifdef OTHER
  use one, only: level
#endif
  implicit none
  integer :: k
#ifdef OTHER
  integer :: a(0:3)
#else
  integer :: a(4)
#endif
  integer STORE :: h(FOUR)
#ifdef OTHER
  allocate (h(-1:2))
#endif
  k = 1; a = 0; h = 0
  call callee_rival_uses(k)
  call callee_rival_uses(k)
  call callee_guarded_type(k)
  call callee_macro_kind(k)
  call callee_macro_names_dummy(k) != inline-cpp
  call callee_hides_host(k) != inline-cpp
  call callee_split(k) != inline-cpp
  call callee_guarded_construct(k)
  call callee_optional(k)
  call callee_optional(k, LAST)
  call callee_second(a)
  call callee_second(h)
  call callee_mixed(k)
  call callee_mixed_arms(k)
  print *, k, a, h, shadowed
end
