! Procedures that are passed, guards that are over, and updates beside ranges.
module passed
  implicit none
  logical :: failed = .false.
  abstract interface
    subroutine action(v)
      integer :: v
    end subroutine
  end interface
contains
  subroutine set(v)
    integer :: v
    v = 3
  end subroutine
  subroutine show(v)
    integer :: v
    print *, v
  end subroutine
  subroutine apply(f, v)
    procedure(action) :: f
    integer :: v
    call f(v)
  end subroutine
  subroutine relay(v, first, second)
    procedure(action) :: first, second
    integer :: v
    call apply(v=v, f=first)
    call apply(second, v)
  end subroutine
  subroutine callbacks(n, unknown)
    integer, intent(in) :: n
    procedure(action) :: unknown
    integer :: a, b, c, d, e
    call apply(set, n) != intent-violation
    call apply(show, n)
    call apply(unknown, n)
    call relay(n, show, set) != intent-violation
    call relay(n, show, show)
    call apply(show, a) != uninitialised
    call apply(set, b)
    call apply(unknown, c)
    call relay(d, set, show)
    call relay(e, show, set) != uninitialised
  end subroutine

  subroutine set_if(c, v)
    logical :: c
    integer :: v
    if (c) v = 1
  end subroutine
  subroutine give_up()
    stop 1
  end subroutine
  subroutine fail()
    failed = .true.
  end subroutine
  subroutine flagged(c, n)
    logical, intent(in) :: c
    integer, intent(in) :: n
    if (c) call fail()
    if (.not. failed) call set_if(c, n)
  end subroutine
  subroutine guards(over, around, returns, stops, called, missing, noted, n)
    logical, intent(in) :: over, around, returns, stops, called, missing, noted
    integer, intent(in) :: n
    integer :: status
    if (over) print *, 'over'
    call set_if(over, n) != intent-violation
    if (.not. around) then
      if (around) print *, 'never'
      call set_if(around, n)
    end if
    if (stops) stop
    call set_if(stops, n)
    if (called) call give_up()
    call set_if(called, n)
    if (missing) call abandon()
    call set_if(missing, n)
    status = 0
    if (noted) status = 1
    if (status /= 0) return
    call set_if(noted, n)
    if (returns) return
    call set_if(returns, n)
  end subroutine

  subroutine by_chance(v)
    integer :: v
    real :: r
    call random_number(r)
    if (r > 0.5) v = 1
  end subroutine
  subroutine by_command(v)
    integer :: v
    if (command_argument_count() > 0) v = 1
  end subroutine
  subroutine outside(n)
    integer, intent(in) :: n
    call by_chance(n) != intent-violation
    call by_command(n) != intent-violation
  end subroutine

  subroutine updates(n, a)
    integer, intent(in) :: n
    real, intent(in) :: a(n, n)
    real :: total, rows(n), part(n), prefix(n), last
    integer :: i, hits
    do i = 1, n
      total = total + sum(a(1:i, i)) != uninitialised
      hits = hits + merge(1, 0, a(i, i) > 0) != uninitialised
      rows(:) = rows(:) + a(:, i) != uninitialised
      part(1:i) = part(1:i) + a(1:i, i) != uninitialised
      prefix(i) = sum(prefix(1:i - 1)) + 1
      last = merge(last, 0.0, i > 1) + 1
    end do
    print *, total, hits, rows, part, prefix, last
  end subroutine
end module
