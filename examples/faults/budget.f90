! Faults for `fortflow check` to find.
module budget
  implicit none
contains

  subroutine total_mass(rho, dz, mass)
    real, intent(in) :: rho(:), dz
    real, intent(out) :: mass
    real :: total, mean
    integer :: k

    do k = 1, size(rho)
      call clip(rho(k))
    end do
    mass = total + sum(rho) * dz
  end subroutine total_mass

end module budget
