! A region is right with its cpp branches on and off.
#ifdef OTHER
#define WIDE real(8)
#define LOW 0
#define NOTE(x) print *, x
#define BUMP(x) x = x + step
#else
#define WIDE real
#define LOW 1
#define NOTE(x)
#define BUMP(x) x = x + 1
#endif
module kinds
#ifdef OTHER
  integer, parameter :: wp = kind(1d0)
#else
  integer, parameter :: wp = kind(1.0)
#endif
  type :: state
    real(wp) :: x
  end type
  integer :: extra = 9
end module

module m
  implicit none
contains
#ifndef OTHER
  subroutine only_here(n)
    integer :: n
    n = n + 1
  end subroutine
#endif

  subroutine inside()
    integer, parameter :: limit = 3
    integer :: a, t, u, returned
    a = 1; t = 2; u = 3
    !<
    a = a + 1
#ifdef OTHER
    ! we return to this later
    returned = limit
    t = u + returned
#else
    t = 0
#endif
    !>
    print *, a, t
#ifndef OTHER
    !<
    call only_here(a)
    !>
#endif
#ifdef OTHER
    a = 5
#else
    !<
    call only_here(a)
    if (a > 100) return
    !>
#endif
    print *, a
  end subroutine

  subroutine outside()
    integer :: t, u, i
    t = 1
    u = 1
    !<
    t = 2
    u = 2
    !>
#ifndef OTHER
    t = 3
#endif
    print *, t
    do i = 1, 2
#ifndef OTHER
      u = 7
#endif
      !<
      u = u + 1
      print *, u
      !>
    end do
    !< t=out
    t = 4
#ifdef OTHER
    if (t > 0) return
#endif
    !>
    print *, t
  end subroutine

  subroutine declared()
#ifdef OTHER
    use kinds
#endif
#ifdef OTHER
    real(8) :: x
#else
    real :: x
#endif
    integer :: n
    !< internal
    x = 1
    x = x/3
    !>
    !< n=out
    n = 1
#ifdef OTHER
    n = extra
#endif
    !>
    print *, x, n
  end subroutine

  subroutine imported_kind()
#ifdef OTHER
    use iso_fortran_env, only: wp => real64
#else
    use iso_fortran_env, only: wp => real32
#endif
    real(wp) :: x
    !< x=out
    x = 1
    x = x/3
    !>
    print *, x
  end subroutine

  subroutine macros()
    WIDE :: x
    integer :: v(LOW:3), n, step, seen
    step = 5
    n = 0
    !< internal
    x = 1
    x = x/3
    !>
    !<
    v = 1
    seen = lbound(v, 1)
    NOTE(step)
    BUMP(n)
    !>
    NOTE(seen)
    print *, x, v, n
  end subroutine

  subroutine sometimes(set, shown)
    integer :: set, shown
#ifdef OTHER
    print *, shown
#else
    set = 0
#endif
  end subroutine

  subroutine relay(set, shown)
    integer :: set, shown
    call sometimes(set, shown)
  end subroutine

  subroutine in_a_callee()
    integer :: t, u
    !< t=out u=out
    t = 1
    u = 2
    !>
    call relay(t, u)
    print *, t
  end subroutine

  subroutine associated_kind()
    use kinds, only: state
    type(state) :: s
    s%x = 1
    associate (x => s%x, twice => 2*s%x)
      !<
      x = twice/3
      !>
    end associate
    print *, s%x
  end subroutine
end module

program main
  use m
  call inside()
  call outside()
  call declared()
  call macros()
  call imported_kind()
  call in_a_callee()
  call associated_kind()
end program
