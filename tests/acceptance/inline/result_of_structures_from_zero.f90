! A result of structures that is allocated from 0 reaches its user intact, and counted from 1.
module m
  implicit none
  type word
    character(:), allocatable :: text
  end type
contains
  function callee(n) result(list)
    integer, intent(in) :: n
    class(word), allocatable :: list(:, :)
    integer :: i
    allocate (list(0:n, 2:2))
    do i = 0, n
      list(i, 2)%text = repeat('z', i + 1)
    end do
  end function
end module
program p
  use m
  implicit none
  type(word), allocatable :: w(:, :)
  w = callee(1)
  print *, lbound(w), w(1, 1)%text, ' ', w(2, 1)%text
  print *, size(callee(-1))
end program
