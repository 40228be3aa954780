! select: uninitialised maybe-uninitialised dead-store unreachable intent-violation aliased-arguments intent-out-unset
! Nothing may rest on a path that joins the branches of different configurations.
#ifndef TRACE
#define TRACE(x)
#endif
#ifdef OTHER
#define VALUE 1
#define SOURCE elsewhere
#else
#define VALUE 2
#define SOURCE here
#endif
module union_of_branches
  implicit none
  integer :: shadowed
contains
  subroutine correlated(c, r)
    logical :: c
    integer :: r, ours, theirs, chosen, sometimes, guarded
#ifndef OTHER
    ours = 1
    if (c) guarded = 1
#else
    theirs = 1
#endif
    chosen = VALUE
    if (c) sometimes = 1
#ifndef OTHER
    r = ours
    r = r + guarded != maybe-uninitialised
#endif
#ifdef OTHER
    r = theirs
#endif
    r = r + chosen
    r = r + sometimes != maybe-uninitialised
  end subroutine correlated
  subroutine arms(k, r)
    integer :: k, r, x, y
    if (k == 1) then
      x = 1
#ifdef OTHER
    else if (k == 2) then
      r = 0
      return
    else if (k == 3) then
      k = 0
#endif
    else
      x = 2
    end if
#ifdef OTHER
    if (k == 0) go to 10
#endif
    y = 1
10  r = x + y
  end subroutine arms
  subroutine inactive_faults(given, r)
    integer, intent(in) :: given
    integer :: r, never, lost
#ifdef OTHER
    lost = 1
    r = never
    call put(given)
    call add(r, r)
    return
    r = 1
#endif
    r = given
  end subroutine inactive_faults
  subroutine readings(r)
    integer :: r, here, elsewhere, traced
    here = 1
    traced = 1
    TRACE(traced)
    r = SOURCE
  end subroutine readings
  subroutine local_elsewhere(r)
    integer :: r
#ifdef OTHER
    integer :: shadowed
#endif
    r = shadowed
    shadowed = 1
  end subroutine local_elsewhere
  subroutine intent_elsewhere(v, w)
#ifdef OTHER
    integer, intent(in) :: v
    integer, intent(out) :: w
#else
    integer :: v, w
    call put(v)
    print *, w
#endif
  end subroutine intent_elsewhere
  subroutine put(v)
    integer :: v
    v = 1
  end subroutine put
  subroutine add(a, b)
    integer :: a, b
    a = a + b
  end subroutine add
  subroutine puts_here(v)
    integer :: v
#ifndef OTHER
    v = 1
#endif
  end subroutine puts_here
  subroutine uses_there(v, w)
    integer :: v, w
#ifdef OTHER
    print *, v
    w = 1
#endif
    print *, shadowed, w
  end subroutine uses_there
  subroutine switched(v)
    integer :: v
    logical :: on
    on = .false.
#ifdef OTHER
    on = .true.
#endif
    if (on) v = 1
  end subroutine switched
  subroutine give_up()
#ifdef OTHER
    print *, 'going on'
#else
    error stop
#endif
  end subroutine give_up
  subroutine fatal()
    call give_up()
  end subroutine fatal
  subroutine callers(given, c, r)
    integer, intent(in) :: given
    logical :: c
    integer :: r, set, never, checked
    call puts_here(set)
    call uses_there(never, given)
    call switched(given)
    call puts_here(given) != intent-violation
    if (c) then
      checked = 1
    else
      call fatal()
    end if
    r = set + checked
  end subroutine callers
  subroutine regions(r)
    integer :: r, own, shared
    !$omp parallel private(own)
    own = 1
    shared = own
    !$omp end parallel
    r = shared
  end subroutine regions
  subroutine in_every_configuration(r)
    integer :: r, never, lost
    lost = 1 != dead-store
#ifdef OTHER
    lost = 2
    r = lost
    return
#else
    r = never != uninitialised
    return
#endif
#ifdef THIRD
    r = 3
#endif
    r = 4 != unreachable
  end subroutine in_every_configuration
  subroutine empty_sections(r)
    integer :: r, none(9), some(9)
    r = sum(none(1:0)) + sum(none(1:2:-1))
    r = r + sum(some(2:1:-1)) != uninitialised
  end subroutine empty_sections
end module union_of_branches
