! expect: either
! An internal procedure writes an array that its host has in an EQUIVALENCE.
program p
  implicit none
  integer :: ev(4), e1
  equivalence (e1, ev(1))
  ev = 5
  call fill()
  print *, ev, e1
contains
  subroutine fill()
    integer :: j
    do j = 1, 3
      ev(j) = 1
    end do
  end subroutine
end program
!= run: parallelize case.f90 --target acc --all --write
!= build: -fopenacc case.f90
