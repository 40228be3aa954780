! A layer of dust mixes through the lowest kilometre of air and settles on the ground.
!
!   gfortran -fopenmp state.f90 surface.f90 transport.F90 vfall.f main.f90 -o dust && ./dust
program dust
  use state, only: wp, column, create_column, total_mass, mean_height
  use surface, only: deposited
  use transport, only: step
  implicit none

  integer, parameter :: levels = 40, hours = 4, steps_per_hour = 360
  real(wp), parameter :: depth = 1000.0_wp, radius = 1.0e-5_wp
  real(wp), parameter :: dt = 3600.0_wp / steps_per_hour
  type(column) :: col
  real(wp), allocatable :: rho(:)
  integer :: hour, i

  call create_column(col, levels, depth)
  rho = 1.0e-6_wp * exp(-((col%height - 600.0_wp) / 80.0_wp)**2)

  print '(a4, 2a20, a12)', 'hour', 'airborne (kg/m2)', 'deposited (kg/m2)', 'height (m)'
  call report(0)
  do hour = 1, hours
    do i = 1, steps_per_hour
      call step(col, rho, radius, dt)
    end do
    call report(hour)
  end do

contains

  subroutine report(elapsed)
    integer, intent(in) :: elapsed

    print '(i4, 2es20.11, f12.1)', elapsed, total_mass(col, rho), deposited, mean_height(col, rho)
  end subroutine report

end program dust
