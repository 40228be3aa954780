! select: uninitialised
! A callee's read is no fault where something that the caller has fixed may keep it from running.
module guards
  implicit none
contains
  subroutine by_option(options, shift)
    integer :: options(3), mode
    real :: shift
    mode = options(2)
    if (mode == 3) print *, shift
  end subroutine
  subroutine sets_one_option()
    integer :: options(3)
    real :: shift
    options(2) = 1
    call by_option(options, shift)
  end subroutine
  subroutine reads_and_sets_options()
    integer :: options(3)
    real :: shift
    read *, options
    options(2) = 1
    call by_option(options, shift)
  end subroutine
  subroutine reads_options()
    integer :: options(3)
    real :: shift
    read *, options
    call by_option(options, shift) != uninitialised
  end subroutine

  subroutine by_mode(mode, bottom)
    integer, intent(in) :: mode
    real, intent(in) :: bottom
    if (mode == -2) print *, bottom
  end subroutine
  subroutine always_shut(mode)
    integer, intent(in) :: mode
    real :: bottom
    call by_mode(mode, bottom)
  end subroutine
  subroutine relay(mode)
    integer, intent(in) :: mode
    call always_shut(mode)
  end subroutine
  subroutine once_open(mode)
    integer, intent(in) :: mode
    real :: bottom
    call by_mode(mode, bottom) != uninitialised
  end subroutine
  subroutine open_to_input(mode)
    integer, intent(in) :: mode
    real :: bottom
    call by_mode(mode, bottom) != uninitialised
  end subroutine
  subroutine no_caller_in_sight(mode)
    integer, intent(in) :: mode
    real :: bottom
    call by_mode(mode, bottom) != uninitialised
  end subroutine
  subroutine driver()
    integer :: mode
    call always_shut(1)
    call relay(0)
    call once_open(1)
    call once_open(-2)
    read *, mode
    call open_to_input(mode)
  end subroutine
end module
