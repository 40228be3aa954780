module m
  integer, parameter :: n = 30
  integer :: i
  integer :: t(n) = [(i, i=1,n)]
  integer :: never_used(n) = [(i, i=1,n)]
  interface
    module subroutine s(k)
    end subroutine
  end interface
contains
  subroutine auto(k)
    real :: w(t(3))
    print *, size(w)
  end subroutine
end module
submodule (m) sm
  integer :: u(n) = [(-i, i=1,n)]
contains
  module procedure s
    integer :: v(n) = [(2*i, i=1,n)]
    u(k) = u(k) + t(k) + v(k)
    print *, u
  end procedure
end submodule
subroutine empty; integer :: a(30) = [(i,i=1,30)]; end subroutine
subroutine oneline(k); integer :: a(30) = [(i,i=1,30)]; print *, a(k); end subroutine
subroutine host(k)
  call in
contains
  subroutine in
    integer, parameter :: p(30) = [(i, i=1,0), (i, i=1,30)]
    print *, p(k), ubound(p)
  end subroutine
end
subroutine par
  integer, parameter :: q(2,15) = reshape([(i,i=1,30)], [2,15])
  integer :: sq(30) = [(i,i=1,30)]
  !$omp parallel do
  do j = 1, 15
    sq(j) = q(2,j)
  end do
  print *, sq
end
program p
  use m, only: auto, s
  call auto(1); call s(2); call empty; call oneline(3); call host(2); call par
end
