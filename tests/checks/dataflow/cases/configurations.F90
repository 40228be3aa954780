! select: uninitialised dead-store unreachable intent-out-unset unused-variable unused-import unused-routine
#ifdef DEBUG
#define LOG(x) print *, x
#else
#define LOG(x)
#endif
module configurations
  use iso_fortran_env, only: error_unit
  use iso_fortran_env, only: input_unit != unused-import
  implicit none
  private
  public :: branches, callees, jumps, turns, hosts, threads, outputs, stops, macros
  integer :: state
contains
  subroutine branches(r)
    integer :: r, set_there, read_there, overridden, only_there, never, lost
    integer :: idle != unused-variable
#ifdef OTHER
    set_there = 1
    if (r > 0) then
      only_there = 1
      call debug()
    end if
#endif
    read_there = 1
#ifdef OTHER
    write (error_unit, *) read_there
#endif
    overridden = 1
#ifndef OTHER
    overridden = 2
#endif
    lost = 1 != dead-store
    r = set_there + overridden + never != uninitialised
  end subroutine branches
  subroutine debug()
  end subroutine debug
  subroutine macros()
    integer :: logged, &
      traced
    logged = 1
    LOG(logged)
    LOG(traced)
  end subroutine macros
  subroutine sets_there(v)
    integer :: v
#ifdef OTHER
    v = 1
#endif
  end subroutine sets_there
  subroutine relay(v)
    integer :: v
    call sets_there(v)
  end subroutine relay
  subroutine sets_here(v, w)
    integer :: v, w
#ifndef OTHER
    v = 1
#endif
    w = 1
  end subroutine sets_here
  subroutine dumps_there()
#ifdef OTHER
    print *, state
#endif
  end subroutine dumps_there
#ifdef OTHER
  subroutine replaced(other)
    integer :: other
    other = 1
  end subroutine replaced
#else
  subroutine replaced(v)
    integer :: v
  end subroutine replaced
#endif
  subroutine callees(r)
    integer :: r, a, b, c, d
    call relay(a)
    b = 0
    c = 0 != dead-store
    call sets_here(b, c)
    state = 1
    call dumps_there()
    state = 2
    call replaced(d)
    r = a + b + c + d
  end subroutine callees
  subroutine jumps(r)
    integer :: r, skipped, never
    skipped = 1
#ifdef OTHER
    go to 10
#endif
    skipped = 2 != dead-store
    r = never != uninitialised
    return
10  r = r + skipped
  end subroutine jumps
  subroutine turns(r)
    integer :: r, later
    later = 1
#ifndef OTHER
    return
#endif
    r = later
  end subroutine turns
  subroutine hosts(r)
    integer :: r, inside, hidden
#ifdef OTHER
    call setter()
#endif
    call branchy()
    r = inside + hidden
  contains
    subroutine setter()
      inside = 1
    end subroutine setter
    subroutine branchy()
#ifdef OTHER
      hidden = 1
#endif
    end subroutine branchy
  end subroutine hosts
  subroutine upload(v)
    integer :: v(4)
    !$acc update device(v)
  end subroutine upload
  subroutine threads(r)
    !$ use omp_lib, only: omp_get_max_threads
    integer :: r, count, wanted, private_one, sent(4), aligned, lost
    !dir$ attributes align: 64 :: aligned
    count = 1
    !$ count = omp_get_max_threads()
    wanted = 2
    !$omp parallel num_threads(wanted) &
    !$omp private(private_one)
    !$omp end parallel
    sent = 1
    call upload(sent)
    lost = 1 != dead-store
    r = count
  end subroutine threads
  subroutine outputs(there, relayed, never)
    integer, intent(out) :: there, relayed
    integer, intent(out) :: never != intent-out-unset
#ifdef OTHER
    there = 1
#endif
    call relay(relayed)
  end subroutine outputs
  subroutine unsupported()
#ifndef OTHER
    error stop
#endif
  end subroutine unsupported
  subroutine stops()
    call unsupported()
    print *, 'supported'
  end subroutine stops
end module configurations
