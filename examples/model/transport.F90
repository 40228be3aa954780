! Turbulent mixing and gravitational settling, in flux form so that mass is conserved.
module transport
  use state, only: wp, column
  use surface, only: deposit
  implicit none
  private
  public :: step

  interface
    subroutine vfall(radius, speed)
      double precision, intent(in) :: radius
      double precision, intent(out) :: speed
    end subroutine vfall
  end interface

contains

  ! Advance the tracer's density rho (kg/m3) by dt seconds.
  subroutine step(col, rho, radius, dt)
    type(column), intent(in) :: col
    real(wp), intent(inout) :: rho(:)
    real(wp), intent(in) :: radius, dt
    real(wp) :: flux(0:col%levels) ! upward, through each layer's top
    real(wp) :: speed
    integer :: k, n

    n = col%levels
#ifdef NO_SETTLING
    speed = 0.0_wp
#else
    call vfall(radius, speed)
#endif

    flux(0) = 0.0_wp
    flux(n) = 0.0_wp
    !$omp parallel do
    do k = 1, n - 1
      flux(k) = col%diffusivity(k) * (rho(k) - rho(k + 1)) / col%dz - speed * rho(k + 1)
    end do
    !$omp end parallel do

    do k = 1, n
      rho(k) = rho(k) + dt * (flux(k - 1) - flux(k)) / col%dz
    end do

    call deposit(rho(1), speed, col%dz, dt)
    if (minval(rho) < 0.0_wp) error stop 'step: the time step is too long'
  end subroutine step

end module transport
