! Inside SELECT TYPE, gfortran gives the selector's narrowed type to all its other names too.
module m
  implicit none
  type cell
    integer :: size = 2
  end type
  type, extends(cell) :: wall
    integer :: height = 5
  end type
  class(cell), allocatable :: current
contains
  subroutine callee_select()
    select type (current)
    class is (wall)
      print *, current%height
    end select
  end subroutine
  subroutine callee_component()
    print *, current%size
  end subroutine
  subroutine callee_nested(one, other)
    class(cell), intent(in) :: one, other
    select type (one)
    type is (wall)
      select type (other)
      class is (wall)
        print *, one%height + other%height
      end select
    end select
  end subroutine
  subroutine callee_beside(one)
    class(cell), intent(in) :: one
    select type (current)
    type is (wall)
      select type (one)
      type is (wall)
        print *, one%height*current%height
      end select
    end select
  end subroutine
end module
program p
  use m
  implicit none
  allocate (wall :: current)
  select type (current)
  type is (wall)
    call callee_select()  != hidden-name
    call callee_component()
  end select
  select type (alias => current)
  type is (wall)
    call callee_select()
  end select
  call callee_nested(current, current)
  call callee_beside(current)
end program
