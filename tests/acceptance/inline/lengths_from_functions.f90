! A generic, a binding or an external function in a length or a result's bound runs at each call.
module grid
  implicit none
  integer :: nz = 2
  interface levels
    module procedure scaled
  end interface
contains
  pure integer function scaled(k)
    integer, intent(in) :: k
    scaled = k*nz
  end function
  function callee() result(r)
    character(len=levels(2)) :: word
    integer :: r(levels(1))
    word = 'abcdefghijklmnop'
    r = len_trim(word)
  end function
  subroutine refine()
    do nz = 3, 4
      print *, callee()
    end do
  end subroutine
end module
program p
  use grid
  call refine()
end program
