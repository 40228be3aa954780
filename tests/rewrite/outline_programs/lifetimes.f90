! Variables that are needed later, though no statement reads their values.
module m
  implicit none
  type :: unit
  contains
    procedure, nopass :: factor => one
  end type
  type, extends(unit) :: dozen
  contains
    procedure, nopass :: factor => twelve
  end type
  type :: order
    class(unit), allocatable :: measure
    integer, allocatable :: amount
  end type
contains
  integer function one()
    one = 1
  end function

  integer function twelve()
    twelve = 12
  end function

  subroutine report(what)
    type(order), intent(in) :: what
    print *, what%measure%factor()
  end subroutine

  function amount_of(what) result(amount)
    type(order), target :: what
    integer, pointer :: amount
    amount => what%amount
  end function

  subroutine run()
    type(order) :: eggs, milk
    integer, pointer :: view
    !< eggs=inout
    allocate (dozen :: eggs%measure)
    !>
    call report(eggs)
    !< milk=inout
    milk%amount = 2
    view => amount_of(milk)
    !>
    print *, view
  end subroutine
end module

program main
  use m
  call run()
end program
