subroutine configure(u)
  implicit none
  integer :: u, steps, every, status
  real :: dt
  namelist /run/ steps, every, dt
  every = 1
  dt = 1
  read (u, run, iostat=status)
  if (status /= 0) stop
  steps = 10 != dead-store
  if (dt < 0) every = 1
  print *, steps, every, dt
end subroutine
