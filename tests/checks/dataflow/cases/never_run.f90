! select: uninitialised dead-store intent-out-unset intent-violation
! Reads that no run makes, routines that refuse to run, and calls made for their effects.
subroutine switched_off(n)
  logical, parameter :: debug = .false.
  logical :: on, later
  real :: a, b, c, d, e
  if (debug) print *, a
  on = .false.
  if (on .and. n > 0) print *, b
  if (.not. on) print *, c != uninitialised
  later = .false.
  do i = 1, n
    if (later) print *, d != uninitialised
    later = .true.
  end do
  goto 20
10 print *, e != uninitialised
  return
20 goto 10
end subroutine
module stand_ins
  implicit none
contains
  subroutine report(is_fatal)
    logical, intent(in) :: is_fatal
    if (is_fatal) error stop
  end subroutine
  subroutine to_do(label)
    integer, intent(out) :: label
    call report(.true.)
  end subroutine
  subroutine no_masks(x, mask)
    real, intent(inout) :: x
    logical, optional, intent(out) :: mask
    if (present(mask)) error stop
    x = x / 2
  end subroutine
  subroutine forgets(x, status, mask)
    real, intent(inout) :: x
    integer, intent(out) :: status != intent-out-unset
    logical, optional, intent(out) :: mask
    call report(x < 0)
    x = x / 2
  end subroutine
  subroutine never_stops(mask)
    logical, optional, intent(out) :: mask != intent-out-unset
  end subroutine
end module
subroutine for_effect()
  integer :: status
  status = system('true')
  status = abs(1) != dead-store
end subroutine
