! An arm repeats its construct's name or not, though that name looks like a keyword.
module m
  implicit none
contains
  subroutine callee(k)
    integer, intent(in) :: k
    then: select case (k)
    case (1) then
      print *, 'one'
    case (2)
      print *, 'two'
    case default then
      print *, 'many'
    end select then
  end subroutine
end module
program p
  use m
  integer :: i
  do i = 1, 2
    call callee(i)
    call callee(i + 1)
  end do
end program
