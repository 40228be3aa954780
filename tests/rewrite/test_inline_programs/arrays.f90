module m
  implicit none
  type point
    integer :: x = 1, v(3) = 2
    integer, allocatable :: w(:)
  end type
  integer :: limit = 3
contains
  subroutine run(d, n, e)
    integer, intent(in) :: n
    integer, intent(inout) :: d(-1:n, *), e(2:)
    integer :: a(10), b(0:3, -1:2), c(2, 3, 2), i, k, idx(3)
    integer, allocatable :: h(:), z(:), g(:, :)
    integer, target :: t(12)
    integer, pointer :: p(:)
    integer(8) :: big
    integer(2) :: small
    type(point) :: s(4)
    a = [(i, i = 1, 10)]; b = reshape([(i, i = 1, 16)], [4, 4]); c = 0; t = [(i, i = 1, 12)]
    allocate(h(-2:4), z(5:4), g(2:4, 0:1), s(2)%w(3:6))
    h = 3; g = 1; s(2)%w = 9; idx = [3, 1, 2]; big = 2; small = 3; k = 2
    p => t(12:1:-2)
    call callee_shape(a(10:1:-3))
    call callee_shape(a(::2))
    call callee_shape(b(2, :))
    call callee_shape(s%x)
    call callee_shape(s(4:1:-1)%v(2))
    call callee_shape(s(k)%w)
    call callee_shape(h)
    call callee_shape(p)
    call callee_shape(p(2:))
    call callee_shape(e)
    call callee_shape(d(:, 2))
    call callee_shape(a(big:big + small))
    call callee_bounds(z)
    call callee_bounds(a(5:4))
    call callee_bounds(h)
    call callee_bounds(a(idx))
    call callee_bounds(a(2:6) + 1)
    call callee_bounds([integer ::])
    call callee_explicit(a(9:1:-2), 4)
    call callee_explicit(h, 5)
    call callee_explicit(z, 0)
    call callee_explicit(b, 7)
    call callee_explicit(b(2, 0), 6)
    call callee_explicit(g(3, 0), 4)
    call callee_explicit(s%x, 3)
    call callee_explicit(s(3)%v, 3)
    call callee_explicit(a(big), int(small))
    call callee_matrix(a, 2, 4)
    call callee_matrix(c, 3, 3)
    call callee_matrix(b(1, 0), 3, 2)
    call callee_matrix(g, 2, 3)
    call callee_elements(d(0, 1), 3)
    call callee_elements(b(:, 0:1), 3)
    call callee_elements(b(0:2, ::2), 2)
    call callee_elements(c(2, 1, 1), 4)
    call callee_changes_bound(a, k)
    call callee_changes_bound(h(0:), k)
    call callee_lines(e(2:), 2)
    call callee_lines(d(-1:, 2), 2)
    call callee_lines(h(-1), 3)
    call callee_ranks(b)
    call callee_ranks(c(:, 3:1:-1, 2))
    associate (q => a(3:9:2), r => h)
      call callee_shape(q)
      call callee_explicit(r, 3)
      call callee_shape(r)
    end associate
    print *, a, b, c, h, g, t, s%x, s(3)%v, s(2)%w, lbound(h), size(h), k
  end subroutine
  subroutine callee_shape(x)
    integer, intent(inout) :: x(:)
    integer :: i
    do i = 1, size(x)
      x(i) = x(i)*2 + i
    end do
    x(size(x):1:-2) = x(size(x):1:-2) + 1
    x(2:) = x(:size(x) - 1) - x(2:)
    x([2, 1]) = x([1, 2]) + 5
    where (x > 20) x = mod(x, 20)
    print *, lbound(x), ubound(x), maxloc(x), x(::2), x
  end subroutine
  subroutine callee_bounds(x)
    integer, intent(in) :: x(-3:)
    integer :: i
    print *, lbound(x, 1), ubound(x, dim=1), size(x, kind=8), shape(x), sum(x)
    print *, (x(i), i = lbound(x, 1), ubound(x, 1))
  end subroutine
  subroutine callee_explicit(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(0:n - 1)
    integer :: i
    x = x + n
    do i = 0, n - 1
      x(i) = x(i) + i
    end do
    print *, size(x), lbound(x), ubound(x), x(1:), sum(x)
  end subroutine
  subroutine callee_matrix(x, m, n)
    integer, intent(in) :: m, n
    integer, intent(inout) :: x(m, 0:n - 1)
    integer :: d
    x(:, 1) = x(:, 0) + 1
    x(m, :) = -x(1, :)
    print *, sum(x, 1), (size(x, d), ubound(x, d), d = 1, 2), transpose(x)
  end subroutine
  subroutine callee_elements(x, m)
    integer, intent(in) :: m
    integer, intent(inout) :: x(m, *)
    integer :: i, d
    do d = 1, 2
      do i = 1, m
        x(i, d) = x(i, d) + 10*i + d
      end do
    end do
    print *, size(x, 1), (lbound(x, d), d = 1, 2)
  end subroutine
  subroutine callee_changes_bound(x, n)
    integer, intent(inout) :: n, x(n:limit + n)
    n = n + 1
    limit = limit - 1
    x(n) = size(x)
    x = x + lbound(x, 1)
  end subroutine
  subroutine callee_lines(x, m)
    integer, intent(in) :: m
    integer, intent(inout) :: x(m, 0:1)
    x(:, 1) = x(m:1:-1, 0) + m
    x(2, :) = x(1, 1:0:-1)*2
    print *, x(2:1, 0), x(1, :0)
  end subroutine
  subroutine callee_ranks(x)
    integer, intent(inout) :: x(2:, :)
    integer, allocatable :: copy(:, :)
    integer :: i
    x(2, :) = x(3, size(x, 2):1:-1) + 1
    copy = x(:, :)
    forall (i = 1:2) x(i + 1, i) = i
    print *, lbound(copy), ubound(x), copy
  end subroutine
end module
program main
  use m
  integer :: d(20) = 1, e(7) = 2
  call run(d, 3, e(::2))
  print *, d, e
end
