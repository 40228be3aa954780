! A variable that a namelist shows cannot also be an argument: the two names would be aliases.
module m
  implicit none
  integer :: shown = 3
  namelist /group/ shown
contains
  subroutine first(j)
    integer :: j
    !< copy=differ refused outline-variable
    shown = shown + j
    write(*, group)
    !>
    !< copy=agree
    shown = shown * j
    write(*, group)
    !>
  end subroutine

  subroutine second(j)
    integer :: j, own
    own = 1
    !< copy=differ
    own = own + j
    write(*, group)
    !>
    !< copy=agree
    shown = shown * j
    write(*, group)
    !>
    print *, own
  end subroutine
end module

program main
  use m
  call first(2)
  call second(5)
end program
