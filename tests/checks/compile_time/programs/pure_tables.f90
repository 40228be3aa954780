module m
  implicit none
contains
  pure integer function total(k)
    integer, intent(in) :: k
    integer :: i
    integer, parameter :: n = 30, a(n) = [(mod(7*i, 11), i = 1, n)]
    real, parameter :: x(0:n) = [(i, i = 0, n)]
    total = sum(a([k, 2]))
    do i = 1, n
      total = total + a(a(i) + 1) + int(x(i)/2)
    end do
  end function
  elemental integer function square(k)
    integer, intent(in) :: k
    integer :: j
    integer, parameter :: table(40) = [(j*j, j = 1, 40)]
    square = table(k) + inner()
  contains
    pure integer function inner()
      inner = table(k + 1)
    end function
  end function
end module
use m
print *, total(3), square([1, 5])
end
