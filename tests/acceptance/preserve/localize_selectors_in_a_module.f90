! The variables for selectors need their type imported, and must be set inside out, each time.
module shapes
  type box
    integer, allocatable :: sides(:)
  end type
contains
  function made(n) result(b)
    integer, intent(in) :: n
    type(box) :: b
    b%sides = [(i, i = 1, n)]
  end function
  function grown(old) result(b)
    type(box), intent(in) :: old
    type(box) :: b
    b%sides = [old%sides, 0]
  end function
end module
module user
contains
  subroutine run()
    use shapes, only: made, grown
    integer :: box
    do box = 1, 2
      associate (b => grown(made(box)), c => made(3))
        print *, b%sides, c%sides
      end associate
    end do
  end subroutine
end module
program p
  use user
  call run()
end program
!= run: localize case.f90 --callee made --callee grown --write
!= build: case.f90
!= never says: refused:
