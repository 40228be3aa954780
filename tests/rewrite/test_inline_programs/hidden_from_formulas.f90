module work
  implicit none
contains
  subroutine callee_block(y)
    real, intent(out) :: y(3)
    real :: shift, t, f, g
    f(t) = 2*t + shift
    g(t) = f(t) - 1
    shift = 10
    block
      real :: shift
      shift = 500
      y(1) = f(shift)
    end block
    associate (shift => y(1), t => y(1) + 1)
      y(2) = g(t) + shift
    end associate
    block
      real :: f(2)
      f = 7
      y(3) = f(2) + g(1.0)
    end block
  end subroutine

  subroutine callee_copies(last)
    integer, intent(inout) :: last
    integer :: i
    !$omp parallel do lastprivate(last)
    do i = 1, 4
      last = 3*i
    end do
  end subroutine
end module

program hidden_from_formulas
  use work
  implicit none
  real :: y(3)
  integer :: listed, free
  namelist /group/ listed
  block
    real, allocatable :: z(:)
    allocate (z(3))
    call callee_block(z)
    print *, z
  end block
  call callee_block(y)
  call callee_copies(free)
  call callee_copies(listed)  != inline-directive
  print *, y, free, listed
end program
