! Work arrays, callees and pointers.
module m
  implicit none
  integer :: level = 2
contains
  subroutine work(a, n, m)
    integer, intent(in) :: n, m
    integer, intent(inout) :: a(m, n)
    integer :: i, k, l, w(m), v(0:m), u(m), x(m, 2), top
    integer, allocatable :: heap(:), own(:)
    do i = 1, n !@ parallel private(k, w)
      do k = 1, m !@ parallel
        w(k) = a(k, i) + k
      end do
      a(:, i) = w(m:1:-1)
    end do
    do i = 1, n !@ parallel private(w, k)
      w(1) = a(1, i)
      do k = 2, m !@ flow w 1
        w(k) = mod(w(k - 1) + a(k, i), 17)
      end do
      a(1, i) = sum(w)
    end do
    do i = 1, n !@ parallel private(top, k, w)
      top = 1 + mod(i, m)
      do k = top, 1, -1 !@ parallel
        w(k) = k*i
      end do
      a(2, i) = sum(w(1:top))
    end do
    v(0) = 3
    do i = 1, n !@ parallel private(k) firstprivate(v)
      do k = 1, m !@ parallel
        v(k) = a(k, i)
      end do
      do k = 1, m !@ parallel
        a(k, i) = v(k) - v(k - 1)
      end do
    end do
    u = 1
    do i = 1, n !@ flow u
      do k = 1, m, 2 !@ parallel
        u(k) = a(k, i)
      end do
      a(1, i) = sum(u)
      u(2) = i
    end do
    do i = 1, n !@ flow u
      do k = 1, m !@ parallel
        if (a(k, i) > 3) u(k) = i
      end do
      a(1, i) = sum(u)
    end do
    do i = 1, n !@ flow u
      do k = 1, m !@ leaves
        if (k > n - i) exit
        u(k) = i
      end do
      a(2, i) = sum(u)
    end do
    do i = 1, n !@ parallel private(l, k, x)
      do l = 1, 2 !@ parallel collapse(2) private(k)
        do k = 1, m !@ parallel
          x(k, l) = a(k, i)*l
        end do
      end do
      a(3, i) = mod(sum(x), 19)
    end do
    allocate (heap(m))
    do i = 1, n !@ parallel private(k, heap)
      do k = 1, m !@ parallel
        heap(k) = a(k, i)
      end do
      a(1, i) = maxval(heap)
    end do
    deallocate (heap)
    do i = 1, n !@ parallel private(own)
      allocate (own(i))
      own(:) = i
      a(2, i) = sum(own)
      deallocate (own)
    end do
    do i = 1, n !@ parallel firstprivate(u) lastprivate(u)
      u(1:2) = i
      a(3, i) = u(1)
    end do
    print *, u
    do i = 1, n !@ output u
      u(1:1 + mod(i, m)) = i
    end do
    print *, u
  end subroutine
  subroutine calls(a, n, m)
    integer, intent(in) :: n, m
    integer, intent(inout) :: a(m, n)
    integer :: i, t, w(m), half(m)
    do i = 1, n !@ parallel private(t)
      call scaled(a(1, i), t)
      a(2, i) = t
    end do
    do i = 1, n !@ parallel
      call bump(a(:, i), m)
    end do
    do i = 1, n !@ parallel
      call bump(a(1, i), m)
    end do
    do i = 1, n - 1 !@ flow a
      call bump(a(2, i), m)
    end do
    do i = 1, n !@ parallel private(w)
      call fill(w, m, i)
      a(1, i) = sum(w)
    end do
    half = 0
    do i = 1, n !@ flow half
      call fill(half, m - mod(i, 3), i)
      a(2, i) = sum(half)
    end do
    do i = 1, n !@ parallel private(w)
      call with_scratch(a(:, i), w)
    end do
    do i = 1, n !@ hidden-read level
      level = i
      call scaled(a(1, i), a(2, i))
    end do
  end subroutine
  subroutine scaled(x, y)
    integer :: x, y
    y = mod(level*x, 31)
  end subroutine
  subroutine bump(x, m)
    integer :: m, x(m), k
    do k = 2, m !@ flow x 1
      x(k) = mod(x(k) + x(k - 1), 23)
    end do
  end subroutine
  subroutine fill(x, m, seed)
    integer :: m, x(m), seed, k
    do k = 1, m !@ parallel
      x(k) = k + seed
    end do
  end subroutine
  subroutine with_scratch(x, scratch)
    integer :: x(:), scratch(:)
    scratch(1:2) = x(1:2)
    x(1) = scratch(2) - scratch(1)
  end subroutine
  subroutine pointers(a, p, q, n)
    integer, intent(in) :: n
    integer, target, intent(inout) :: a(:, :)
    integer, pointer :: p(:), q(:)
    integer, pointer :: column(:)
    integer :: i
    do i = 1, n !@ parallel
      p(i) = p(i) + 1
    end do
    do i = 1, n - 1 !@ alias p
      p(i) = q(i) + 1
    end do
    do i = 1, n !@ parallel private(column)
      column => a(:, i)
      column(1) = column(2) + i
    end do
    do i = 1, n !@ output a
      column => a(:, 1 + i/3)
      column(1) = i
    end do
  end subroutine
end module

program main
  use m
  implicit none
  integer, target :: a(5, 14), row(20)
  integer, pointer :: p(:), q(:)
  integer :: i
  a = reshape([(mod(7*i, 11), i=1, 70)], [5, 14])
  row = 1
  p => row(2:)
  q => row
  call work(a, 14, 5)
  print *, a
  call calls(a, 14, 5)
  call pointers(a, p, q, 14)
  print *, a, row
end program
