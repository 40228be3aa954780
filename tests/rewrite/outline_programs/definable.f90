! Intents that a compiler demands, though the values do not.
subroutine looks(c, z)
  integer, intent(inout) :: c, z(2)
  print *, c, z
end subroutine
module m
  implicit none
contains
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
    print *, n
  end subroutine
end module
program main
  use m
  call run()
end
