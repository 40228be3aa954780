! The state of a column of air that carries a dust-like tracer.
module state
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  private
  public :: wp, column, create_column, total_mass, mean_height

  integer, parameter :: wp = real64

  type :: column
    integer :: levels = 0
    real(wp) :: dz = 0.0_wp                 ! layer thickness (m)
    real(wp), allocatable :: height(:)      ! of each layer's middle (m)
    real(wp), allocatable :: diffusivity(:) ! at each layer's top (m2/s); 0 is the ground
  end type column

contains

  ! Equal layers, mixed most strongly at a third of the column's depth.
  subroutine create_column(col, levels, depth)
    type(column), intent(out) :: col
    integer, intent(in) :: levels
    real(wp), intent(in) :: depth
    real(wp), parameter :: von_karman = 0.4_wp, friction_velocity = 0.3_wp
    real(wp) :: z
    integer :: k

    col%levels = levels
    col%dz = depth / levels
    allocate (col%height(levels), col%diffusivity(0:levels))
    col%diffusivity = 0.0_wp
    do k = 1, levels
      col%height(k) = (k - 0.5_wp) * col%dz
      z = k * col%dz
      if (k < levels) then
        col%diffusivity(k) = von_karman * friction_velocity * z * (1.0_wp - z / depth)**2
      end if
    end do
  end subroutine create_column

  pure function total_mass(col, rho) result(mass)
    type(column), intent(in) :: col
    real(wp), intent(in) :: rho(:)
    real(wp) :: mass

    mass = sum(rho) * col%dz
  end function total_mass

  pure function mean_height(col, rho) result(height)
    type(column), intent(in) :: col
    real(wp), intent(in) :: rho(:)
    real(wp) :: height

    height = sum(rho * col%height) / sum(rho)
  end function mean_height

end module state
