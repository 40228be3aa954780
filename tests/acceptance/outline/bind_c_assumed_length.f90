! Strings of a BIND(C) routine keep their lengths.
module m
  use iso_c_binding
contains
  subroutine greet(s, t, u) bind(c)
    character(kind=c_char, len=*), intent(inout) :: s, u(:)
    character(kind=c_char, len=:), pointer :: t(:)
    !<
    s = 'good morning'
    u = 'xyz'
    allocate (character(len(s)) :: t(2))
    t = s
    !>
  end subroutine
end module
program p
  use m
  character(6) :: s, u(2)
  character(:), pointer :: t(:)
  call greet(s, t, u)
  print *, s, t, u
end program
