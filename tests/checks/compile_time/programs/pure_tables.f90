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
  pure integer function shifted(k)
    integer, intent(in) :: k
    integer :: i
    integer, parameter :: up(0:29) = [(ieor(i, 5), i = 1, 30)]
    integer, parameter :: down(-2:27) = [(i*i, i = 60 - 1, 1, -2)]
    shifted = 10000*up(k) + down(k - 2) + k
  end function
end module
use m
print *, total(3), square([1, 5]), shifted(0), shifted(29)
end
