! A macro gives the kind of dummies and results. The calls are still inlined, and the loops threaded.
#ifdef WIDE
#define RK 8
#define ONE 1d0
#define IK 8
#else
#define RK 4
#define ONE 1.0
#define IK 2
#endif
module m
  implicit none
  interface gen
    module procedure g4, g8
  end interface
contains
  subroutine g4(x)
    real(4) :: x
    x = x + 4
  end subroutine
  subroutine g8(x)
    real(8) :: x
    x = x + 8
  end subroutine
  subroutine g(x, y)
    real(RK) :: x, t
    real(RK), value :: y
    y = y / 3
    t = x * 2 + y + y
    x = t / 7
  end subroutine
  function h(x) result(r)
    real(RK), intent(in) :: x
    real(RK) :: r
    r = 1d0 / 3 + x
  end function
  function h2(x, k) result(r)
    real(RK), intent(in) :: x
    integer(IK), intent(in) :: k
    real(RK) :: r
    r = x / 3
    r = r + x * k + kind(k)
  end function
  subroutine rv(x, y)
#ifdef WIDE
    real(8) :: x, y
#else
    real(4) :: x, y
#endif
    x = x / 3 + y * y
  end subroutine
  subroutine viagen(x)
    real(RK) :: x
    call gen(x)
  end subroutine
  subroutine arr(n, v)
    integer :: n
    real(RK) :: v(n)
    v = v / 3
  end subroutine
end module
program p
  use m
  implicit none
  real(RK) :: a(5000), s
  integer(IK) :: k
  integer :: i
  a = 1; s = 2; k = 3
  do i = 1, 5000
    call g(a(i), s / 7)
  end do
  do i = 1, 5000
    a(i) = h(a(i)) * 1d0 + h2(a(i) / 3, k)
  end do
  print *, h(s), h2(s + s, k)
  call rv(s, s / 7)
  call viagen(s)
  call arr(10, a(3))
  print *, a(1), a(5), a(5000), s
end program
!= run: parallelize case.F90 --target omp --all --write
!= run: inline case.F90 --callee * --write
!= build: -fopenmp case.F90
!= build: -fopenmp -DWIDE case.F90
!= says: 2 loops marked
!= says: 7 calls inlined
