! What a compiler demands of a new routine, though the values do not.
subroutine looks(c, z)
  integer, intent(inout) :: c, z(2)
  print *, c, z
end subroutine
module m
  implicit none
  integer, target :: cells(2) = 0
contains
  function cell(k)
    integer, intent(in) :: k
    integer, pointer :: cell
    cell => cells(k)
  end function
  subroutine run()
    integer :: c, z(2), n
    c = 1
    z = 2
    !< c=inout z=inout
    call looks(c, z)
    !>
    !< n=inout
    n = 8
    block
      integer :: a(n)
      a = c
      print *, a
    end block
    !>
    !<
    cell(c) = n
    !>
    print *, n, cells
  end subroutine
end module
program main
  use m
  call run()
end
