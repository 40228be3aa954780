module m
  implicit none
  integer, parameter :: n = 30
  type base
    integer :: c = 3
  end type
  type, extends(base) :: cell
    integer, allocatable :: z(:)
    integer, pointer :: p => null()
  end type
  type w
    integer :: v(n)
  end type
  interface assignment(=)
    module procedure seti
  end interface
contains
  subroutine seti(a, b)
    type(w), intent(out) :: a
    integer, intent(in) :: b(:)
    a%v = -b
  end subroutine
  function f(k) result(r)
    integer :: k, r, i
    type(cell), save, target :: a(2:n, 2)
    integer, save :: calls = 0, t(n) = (/ (i, i = n, 1, -1) /), u = 2
    namelist /g/ t
    100 format (i0)
    if (k > 5) return
    a(2,1)%c = a(2,1)%c + t(k); r = a(2,1)%c + lbound(a,1) + size(a)
    write (*, nml=g)
  end function
  subroutine poly(x)
    class(base), intent(in) :: x
    print *, x%c
  end subroutine
  subroutine pw(x)
    class(w), intent(in) :: x
    type(w) :: y(2)
    y(1)%v = x%v; y(2) = (y(1))
    call arr((y), (x))
    select type (x)
    type is (w)
      call arr((y(2:1:-1)), (x))
    end select
  end subroutine
  subroutine arr(y, x)
    type(w) :: y(:)
    class(w) :: x
    print *, y, x%v
  end subroutine
end module
program p
  use m
  type(w) :: x
  integer :: a(n), size, s(n), lo(3, n)
  integer, allocatable :: al(:), e(:)
  character(:), allocatable :: ch(:)
  character(n) :: str
  class(*), allocatable :: any(:)
  logical :: l(n)
  integer(2) :: h
  x = [(i, i = 1, n)]
  allocate(al(0:n-1)); al = [(i, i = 1, n)]
  print *, x, lbound(al), al
  al(:) = [(2*i, i = 1, n)]
  allocate(e, source=[(i, i=1,n)])
  a = [(n+1-i, i = 1, n)]
  s(a) = [(i, i = 1, n)]
  a(a(n):) = [(i*2, i = 1, n)]
  lo = 0
  lo(2, :) = [integer(2) :: (h, h = 1, n)]
  l = [(i > 3, i = 1, n)] .and. [(i < 9, i = 1, n)]
  ch = [character(2) :: ('q', i = 1, n)]
  s = s + [(sum([(j, j = 1, i)]), i = 1, n)]
  s = s + [([i, i, i], i = 1, 10)] + [([(j, j=1,n)], i = 1, 1)]
  a([(i, i = 1, n)]) = a + 1
  named: if (maxval([(i, i = 1, n)]) > 2) then
    exit named
  end if named
  do k = 1, minval([(i, i = 2, n)])
    i1 = f(k)
    print *, i1
  end do
  call pw(x)
  print *, al, e, a, s, lo, l, ch, len(ch)
end
