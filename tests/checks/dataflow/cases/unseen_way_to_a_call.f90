! select: maybe-unset-output
subroutine root(x, y)
  real, intent(in) :: x
  real, intent(out) :: y
  if (x > 0) y = sqrt(x)
end subroutine
subroutine caller(x)
  real :: x, y
  call root(x, y)
  return
entry other(x)
end subroutine
