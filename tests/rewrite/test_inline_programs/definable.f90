! An argument that a declared intent wants definable stays so, though nothing writes it.
subroutine outside(k)
  integer, intent(inout) :: k
  print *, k
end subroutine
module m
  implicit none
contains
  subroutine looks(k)
    integer, intent(inout) :: k
    print *, k
  end subroutine
  subroutine callee_value(k)
    integer, value :: k
    call looks(k)
  end subroutine
  subroutine callee_external(k)
    integer :: k
    call outside(k)
  end subroutine
end module
program main
  use m
  implicit none
  integer :: i
  call callee_value(1)
  call callee_external(2)
  do i = 1, 2
    call callee_value(i)
  end do
end
