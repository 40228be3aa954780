! select: argument-mismatch common-mismatch
subroutine axpy(n, a, x)
  integer :: n
  double precision :: a, x(3)
  x(n) = a
  return
entry clear(x)
  x = 0
end subroutine
integer function count_of(text)
  character(*) :: text
  count_of = len(text)
end function
subroutine shaped(x, f)
  real :: x(:)
  real, optional :: f
  if (present(f)) x = f
end subroutine
subroutine apply(f, x)
  x = f(x)
end subroutine
subroutine reset(n)
  integer, intent(out) :: n
  n = 0
end subroutine
subroutine title(n)
  print '(a4)', n
end subroutine
subroutine stand_in(a)
end subroutine
subroutine calls(n, x, y)
  double precision :: x(3), y(2), m(3, 3)
  real :: r(2)
  external :: count_of, other
  call axpy(n, 1d0, x)
  call axpy(n + 1, x(1), m(1, 2))
  call axpy(n, 1d0, m)
  call clear(x)
  call apply(other, r(1))
  call stand_in(1, 2)
  call title(4habcd)
  call title('abcd') != argument-mismatch
  call reset(0) != argument-mismatch
  call axpy(n, 1.0, x) != argument-mismatch
  call axpy(1.0, 1d0, x) != argument-mismatch
  call axpy(n, x, x) != argument-mismatch
  call axpy(n, 1d0, 2d0) != argument-mismatch
  call axpy(n, 1d0, y) != argument-mismatch
  call clear(x, n) != argument-mismatch
  call shaped(r, 1.0) != argument-mismatch
  print *, count_of('a') != argument-mismatch
end subroutine
subroutine with_interfaces(r)
  real :: r(2)
  interface
    subroutine shaped(x, f)
      real :: x(:)
      real, optional :: f
    end subroutine
    subroutine clear(x)
      real :: x(3)
    end subroutine
  end interface
  call shaped(r)
  call clear([r, 1.0]) != argument-mismatch
  call count_of('a') != argument-mismatch
end subroutine
subroutine odd_one()
  common /order/ b, a != common-mismatch
  common /size/ x(3) != common-mismatch
  common /wide/ w, k != common-mismatch
  common /pair/ re, ri /scratch/ i(2)
  double precision :: w
  i = 1
  print *, a, w, i
end subroutine
subroutine usual()
  common /order/ a, b /size/ x(2) /wide/ w, k /pair/ z /scratch/ s(2)
  complex :: z
  s = 1
  print *, s
end subroutine
subroutine usual_too()
  common /order/ a, b /size/ x(2) /wide/ w, k
end subroutine
