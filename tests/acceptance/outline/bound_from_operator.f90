! A bound that a defined operator gave on entry is not worked out again.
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
  subroutine refine()
    integer :: r(.per. 2)
    nz = 5
    !<
    r = 1
    print *, sum(r)
    !>
  end subroutine
end module
program p
  use grid
  call refine()
end program
