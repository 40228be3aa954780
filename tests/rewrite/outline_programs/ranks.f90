! In SELECT RANK, the associate name is allocatable or a pointer if its selector is.
module m
  implicit none
  integer, target :: shelf(4) = [5, 6, 7, 8]
contains
  subroutine regrow(bins)
    integer, allocatable, intent(inout) :: bins(..)
    select rank (bins)
    rank (1)
      !< bins=inout
      deallocate (bins)
      allocate (bins(0:2), source=9)
      !>
    end select
  end subroutine

  subroutine aim(view)
    integer, pointer, intent(inout) :: view(..)
    select rank (line => view)
    rank (1)
      !< line=inout
      line => shelf(2:3)
      !>
    end select
  end subroutine

  subroutine clear(view)
    integer, pointer, intent(in) :: view(..)
    select rank (view)
    rank (1)
      !< refused outline-variable
      view = 0
      !>
    end select
  end subroutine

  subroutine mark(slot)
    class(*), intent(inout) :: slot(..)
    select rank (slot)
    rank (0)
      select type (slot)
      type is (integer)
        slot = -1
      end select
    rank (1)
      select type (slot)
      type is (integer)
        !< slot=inout
        slot(1) = -2
        !>
      end select
    end select
  end subroutine

  subroutine peek(cells, items)
    integer, intent(in) :: cells(..)
    class(*), intent(in) :: items(*)
    select rank (cells)
    rank (*)
      !< refused outline-variable
      print *, cells(1)
      !>
    end select
    select type (items)
    type is (integer)
      !< refused outline-variable
      print *, items(1)
      !>
    end select
  end subroutine
end module

program main
  use m
  integer, allocatable :: bins(:)
  integer, pointer :: view(:)
  bins = [1]
  nullify (view)
  call regrow(bins)
  call aim(view)
  print *, lbound(bins), bins, view
end program
