! gfortran gives a dummy procedure the address of a dummy procedure pointer, and not its target.
module m
  implicit none
contains
  subroutine show(i)
    integer, intent(in) :: i
    print *, i
  end subroutine
  subroutine plain(action)
    procedure(show) :: action
    call action(1)
  end subroutine
  subroutine pointed(action)
    procedure(show), pointer :: action
    call action(2)
  end subroutine
  subroutine s()
    procedure(show), pointer :: chosen
    chosen => show
    !< internal
    call plain(chosen)
    !>
    !<
    call pointed(chosen)
    call chosen(3)
    !>
  end subroutine
end module
subroutine outside()
  use m
  implicit none
  procedure(show), pointer :: chosen
  chosen => show
  !< internal
  call plain(chosen)
  !>
end subroutine
program p
  use m
  call s()
  call outside()
end program
