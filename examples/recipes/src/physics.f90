module physics
  implicit none
contains

  pure function flux(left, right, diffusivity)
    real, intent(in) :: left, right, diffusivity
    real :: flux

    flux = diffusivity * (left - right)
  end function flux

end module physics
