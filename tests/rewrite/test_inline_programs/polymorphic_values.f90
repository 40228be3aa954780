! gfortran frees the parts of a polymorphic array twice if assignment allocates it.
module m
  implicit none
  type bag
    integer, allocatable :: items(:)
  end type
  type, extends(bag) :: sack
  end type
contains
  elemental integer function callee_total(one)
    class(bag), intent(in) :: one
    callee_total = 0
    callee_total = callee_total + sum(one%items)
  end function
  subroutine callee_list(many)
    class(bag), intent(in) :: many(:)
    print *, size(many), many(2)%items
  end subroutine
end module
program p
  use m
  implicit none
  type(bag) :: small
  type(sack) :: large
  small%items = [1, 2]
  large%items = [3, 4, 5]
  print *, callee_total([small, small])
  print *, callee_total([large, large])
  call callee_list([small, small])
end program
