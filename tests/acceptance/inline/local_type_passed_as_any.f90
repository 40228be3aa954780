! A local type that goes to a CLASS(*) dummy needs a table, also in a function with a RETURN.
module m
  implicit none
contains
  integer function bits(x)
    class(*), intent(in) :: x
    bits = storage_size(x)
  end function
  integer function callee(n)
    integer, intent(in) :: n
    type pair
      integer :: a, b
    end type
    type(pair) :: v
    callee = 0
    if (n < 0) return
    v = pair(n, n)
    callee = bits(v) + v%a
  end function
end module
program p
  use m
  print *, callee(1) + callee(2)
  print *, callee(-1)
end program
