module t
  use iso_c_binding
  type, bind(c) :: inner
    real(c_double) :: v(5, 6)
  end type
  type, bind(c) :: box
    type(inner) :: in
    character(kind=c_char) :: s(3)
  end type
end module
module m
  use t
  implicit none
  private
  public :: both, val, caller
contains
  FUNCTION both(a, k) BIND(C, NAME="Both") &
      & RESULT(Res)  ! trailing
    TYPE(box), VALUE :: a  ! by value
    INTEGER(c_int), VALUE :: k
    TYPE(box), TARGET :: Res
    a%in%v = a%in%v + k
    Res = a
    IF (k > 1) RETURN
    call more
  CONTAINS
    subroutine more
      res%s = 'm'
    end subroutine
  END
  integer(c_int) function val(a) bind(c)
    type(box), value, target :: a
    a%s(1) = 'v'; val = int(sum(a%in%v))
  end function
  subroutine caller(x, y)
    type(box), intent(inout) :: x, y(:)
    integer :: k
    x = both(y(1), 1); y(2) = both(x, 2)
    y = both(x, 3)
    associate (q => both(x, 4))
      print *, q%in%v(1,1)
    end associate
    if (val(x) > 0 .and. val(both(x, 1)) > 0) print *, val(x)
    where (x%in%v > 0) x%in%v = val(y(1))
    write (*, *) (val(y(k)), k = 1, 2)
  end subroutine
end module
program p
  use t
  use m
  type(box) :: x, y(2)
  x%in%v = 1; x%s = 'a'; y = x
  call caller(x, y)
  print *, x, y
end
