! A defined operator in a bound is a function, and runs at each call.
module grid
  implicit none
  integer :: nz = 2
  interface operator(.per.)
    module procedure scaled
  end interface
contains
  pure integer function scaled(k)
    integer, intent(in) :: k
    scaled = k*nz
  end function
  subroutine callee(a)
    integer :: r(.per. 2), a(.per. 1)
    nz = 1
    r = 1
    print *, sum(r), size(a)
  end subroutine
  subroutine refine()
    integer :: a(9)
    nz = 5
    call callee(a)
  end subroutine
end module
program p
  use grid
  call refine()
end program
