#define NN 10+20
#define SQ(x) ((x)*(x))
module k1
#ifdef OTHER
  integer, parameter :: wp = 4, n = 40
#else
  integer, parameter :: wp = 8, n = 30
#endif
end module
module m
  use k1
  implicit none
  private
  integer :: i
  real(wp), public, protected, target :: half(n) = [(0.5_wp*i, i=1,n)]
  logical, public :: odd(n) = [(mod(i,2)==1, i=1,n)]
  integer(8), parameter, public :: big(n) = [(int(i,8)**9, i=1,n)]
  complex, public :: z(n) = [(cmplx(i,-i), i=1,n)]
  character(len=2), parameter, public :: cs(n) = [(achar(64+i)//'x', i=1,n)]
  integer, public :: mac(NN) = [(i, i=1,NN)]
end module
block data
  use k1
  integer a(n)
  common /b/ a
  data a(2) /5/
end
subroutine s(k)
  use k1
  integer a(n), b(NN), c(n)
  common /b/ c
  real(wp) x(n)
  a = [(i, i=1,n)]
  b = [(i+k, i=1,NN)]
#ifndef OTHER
  a = a + [(SQ(k)*i, i=1,n)]
#endif
  !$ a = a*[(1, i=1,n)]
  x = 2*[(real(i,wp), i=1,n)]
  print *, a, b, x, c
end
use m
call s(2)
print *, half, odd, big, z, cs, mac
end
