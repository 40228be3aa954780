! An internal READ need not give its items a value.
program records
  implicit none
  character(3) :: text(8) = '  7'
  integer :: r(8), i, j, k, n, status
  n = command_argument_count()
  do i = 1, 8 !@ parallel private(k)
    read(text(i), '(i3)') k
    r(i) = k
  end do
  print *, r
  k = 0
  do i = 1, 8 !@ flow k 1
    read(text(i), '(i3)') (k, j = 1, n)
    r(i) = k
    k = i
  end do
  print *, r
  text(3:) = 'x'
  do i = 1, 8 !@ flow k 1
    read(text(i), '(i3)', iostat=status) k
    r(i) = k
    k = i
  end do
  print *, r
  do i = 1, 8 !@ flow k 1
    read(text(i), '(i3)', err=10) k
10  r(i) = k
    k = i
  end do
  print *, r
end program
