! Only its calls show that a name with a type is a function, and they may all leave the host.
program main
  double precision :: dsqrt, side, area
  real :: offset, shifted, t
  procedure(), pointer :: hook
  external :: offset
  shifted(t) = t + offset(1.0)
  area = 49d0
  !< internal
  side = dsqrt(area)
  !>
  !< internal
  print *, shifted(real(side))
  !>
  hook => offset
  !< internal
  print *, hook(2.0)
  !>
end program

real function offset(x)
  offset = 3*x
end function
