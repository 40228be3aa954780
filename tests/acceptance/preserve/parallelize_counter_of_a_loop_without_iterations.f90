! The counter is read after a loop that makes no iteration, by one or by more.
subroutine s(a, n)
  integer :: n, i, a(4)
  do i = 1, n
    a(i) = i
  end do
  print *, i
  do i = n, 1, -1
    a(i) = 2*i
  end do
  print *, i
end
integer :: a(4)
do k = -1, 4
  call s(a, k)
end do
end
!= run: parallelize case.f90 --target omp --all --write
!= build: -fopenmp case.f90
!= says: 2 loops marked
