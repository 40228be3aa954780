! Exchange with the ground, and the budget that keeps track of it.
module surface
  use state, only: wp
  implicit none
  private
  public :: deposit, deposited

  real(wp), parameter :: sticking_velocity = 0.002_wp ! m/s
  real(wp), protected :: deposited = 0.0_wp           ! kg/m2 since the start

contains

  ! Take from the lowest layer what falls on the ground or sticks to it.
  subroutine deposit(lowest, speed, dz, dt)
    real(wp), intent(inout) :: lowest
    real(wp), intent(in) :: speed, dz, dt
    real(wp) :: loss

    loss = lowest * min(1.0_wp, (speed + sticking_velocity) * dt / dz)
    lowest = lowest - loss
    call record(loss * dz)
  end subroutine deposit

  subroutine record(mass)
    real(wp), intent(in) :: mass

    deposited = deposited + mass
  end subroutine record

end module surface
