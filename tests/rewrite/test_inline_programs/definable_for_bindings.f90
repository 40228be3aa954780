! What goes to an INTENT(INOUT) dummy of a binding must be a variable, though nothing writes it.
module m
  implicit none
  type :: box
    integer :: v = 1
    procedure(look), pointer, nopass :: hook => null()
  contains
    procedure :: act, add
    generic :: any => act
  end type
contains
  subroutine act(self, x)
    class(box), intent(inout) :: self
    integer, intent(inout) :: x
    print *, self%v, x
  end subroutine
  integer function add(self, x)
    class(box), intent(in) :: self
    integer, intent(inout) :: x
    add = self%v + x
  end function
  subroutine look(x)
    integer, intent(inout) :: x
    print *, x
  end subroutine
  subroutine callee_bound(k)
    integer, value :: k
    type(box) :: b
    call b%act(k)
  end subroutine
  subroutine callee_generic(k)
    integer, value :: k
    type(box) :: b
    call b%any(x=k)
  end subroutine
  subroutine callee_function(k)
    integer, value :: k
    type(box) :: b
    integer :: sum
    sum = b%add(k)
    print *, sum
  end subroutine
  subroutine callee_hook(k)
    integer, value :: k
    type(box) :: b
    b%hook => look
    call b%hook(k)
  end subroutine
  subroutine callee_object(b)
    type(box), value :: b
    integer :: k
    k = 2
    call b%act(k)
  end subroutine
end module
program p
  use m
  integer :: n
  n = 3
  call run(n, box(7))
contains
  subroutine run(n, given)
    integer, intent(in) :: n
    type(box), intent(in) :: given
    call callee_bound(n + 1)
    call callee_bound(n)
    call callee_generic(5)
    call callee_function(n)
    call callee_hook(n + 1)
    call callee_object(given)
  end subroutine
end program
