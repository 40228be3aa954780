module m
#ifdef OTHER
  integer, parameter :: wp = 4
#else
  integer, parameter :: wp = 8
#endif
  integer, parameter :: n = 30, dp = 8
  type t
    real(dp) :: w
  end type
contains
  real(dp) function g(i)
    g = 1.1_dp*i
  end function
end module
use m
real(dp) :: y(n)
real(wp) :: x(n)
type(t) :: c(n)
complex(dp) :: z(n)
c%w = 0.3_dp; x = 0.7_wp
y = 3*[(g(i), i=1,n)]; print *, y
y = 3*[(c(i)%w, i=1,n)]; print *, y
y = 3*[(x(i)*i, i=1,n)]; print *, y
y = 3*[(real(x(i)), i=1,n)]; print *, y
y = 3*[(x(i)*1.1, i=1,n)]; print *, y
z = 3*[(cmplx(x(i), 1, wp), i=1,n)]; print *, z
z = 3*[(cmplx(x(i), 1), i=1,n)]; print *, z
y = 3*[(abs(z(i)), i=1,n)]; print *, y
y = 3*[(sqrt(x(i)), i=1,n)]; print *, y
y = 3*[(int(x(i)*1e12, 8), i=1,n)]; print *, y
end
