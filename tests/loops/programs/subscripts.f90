! Which subscripts keep iterations apart.
module m
  implicit none
  integer, parameter :: n = 12
  type :: grid
    integer :: t(n), q(n)
  end type
contains
  subroutine distances(a, m, shift)
    integer, intent(in) :: m, shift
    integer, intent(inout) :: a(4*m)
    integer :: i, k
    do i = 4, m !@ flow a 3
      a(i) = a(i - 3) + 1
    end do
    do i = 1, m !@ anti a 2
      a(i) = a(i + 2) + 1
    end do
    do i = m, 2, -1 !@ anti a 1
      a(i) = a(i - 1) + 1
    end do
    do i = 1, m, 2 !@ parallel
      a(i) = a(i + 1) + 1
    end do
    do i = 1, m, 2 !@ anti a 2
      a(i) = a(i + 4) + 1
    end do
    do i = 1, m !@ parallel
      a(i + m) = a(i) + 1
    end do
    do i = 0, m - 1 !@ flow a
      a(i + m) = a(i + 1) + 1
    end do
    do i = 1, 4 !@ parallel
      a(i + 4) = a(i) + 1
    end do
    do i = 1, m !@ flow a
      a(i + shift) = a(i) + 1
    end do
    do i = 1, m !@ parallel
      a(i + shift) = a(i + shift) + i
    end do
    do i = 1, m !@ output a
      a(1 + i*(shift - 3)) = i
    end do
    do i = 1, m/2 !@ parallel private(k)
      k = a(i)
      a(i) = a(m + 1 - i)
      a(m + 1 - i) = k
    end do
    do i = 1, m !@ flow a
      a(i) = a(m + 1 - i) + 1
    end do
    do i = 2, m !@ parallel
      a(i) = a(1) + i
    end do
    do i = 1, m !@ flow a
      a(i) = a(1) + i
    end do
    do i = 1, m !@ parallel
      if (i /= shift) a(i) = a(shift) + i
    end do
    do i = 2, m !@ parallel
      if (mod(i, 2) == 0) a(i) = a(i - 1) + i
    end do
  end subroutine
  subroutine division(a, m)
    integer, intent(in) :: m
    integer, intent(inout) :: a(-40:40)
    integer :: i
    do i = 1, m !@ output a
      a(i/2) = i
    end do
    do i = 2, m, 2 !@ parallel
      a(i/2) = i
    end do
    do i = -1, 1, 2 !@ output a
      a(i/2) = i
    end do
    do i = 1, m !@ parallel
      a((2*i + 1)/2) = i
    end do
    do i = 1, 8 !@ parallel
      a(mod(i, 8)) = i
    end do
    do i = 1, 9 !@ output a
      a(mod(i, 8)) = i
    end do
    do i = -7, 7 !@ parallel
      a(mod(i, 8)) = i
    end do
    do i = -7, 7 !@ output a
      a(modulo(i, 8)) = i
    end do
    do i = 1, m !@ output a
      a(min(i, 5)) = i
    end do
  end subroutine
  subroutine temporaries(a, m)
    integer, intent(in) :: m
    integer, intent(inout) :: a(4*m)
    integer :: i, k, up, far
    do i = 1, m !@ parallel private(k)
      k = 2*i
      a(k) = a(k - 1)
    end do
    do i = 1, m !@ anti a 1
      k = i
      k = k + 1
      a(i) = a(k) + 1
    end do
    do i = 1, m !@ flow a
      k = i
      if (a(4*m) > 0) k = 1
      a(k) = i
    end do
    far = m
    do i = 1, m !@ parallel private(up)
      up = i + far
      a(up) = a(i)
    end do
    if (a(1) /= 0) far = 1
    do i = 1, m !@ flow a
      a(i + far) = a(i)
    end do
    k = 0
    do i = 1, m !@ parallel linear(k: 1)
      k = k + 1
      a(k) = i
    end do
  end subroutine
  subroutine nests(b, flat, m, nb)
    integer, intent(in) :: m, nb
    integer, intent(inout) :: b(m, m), flat(m*m*m)
    integer :: i, j, k
    do j = 1, m !@ parallel collapse(2) private(i)
      do i = 1, m !@ parallel
        flat(i + m*(j - 1)) = i*j
      end do
    end do
    do k = 1, m !@ parallel collapse(3) private(j, i)
      do j = 1, m !@ parallel collapse(2) private(i)
        do i = 1, m !@ parallel
          flat(i + m*(j - 1) + m*m*(k - 1)) = i*j - k
        end do
      end do
    end do
    do j = 1, m !@ output flat
      do i = 1, m + 1 !@ parallel
        flat(i + m*(j - 1)) = i*j
      end do
    end do
    do j = 1, m, nb !@ parallel private(i)
      do i = j, min(j + nb - 1, m) !@ parallel
        flat(i) = flat(i) + j
      end do
    end do
    do j = 1, m !@ parallel private(i)
      do i = 1, j - 1 !@ parallel
        b(i, j) = b(j, i) + 1
      end do
    end do
    do j = 1, m !@ flow b
      do i = 1, m !@ parallel
        b(i, j) = mod(b(j, i), 7) + 1
      end do
    end do
    do j = 1, m !@ parallel private(i)
      do i = 2, m !@ flow b 1
        b(i, j) = b(i - 1, j) + 1
      end do
    end do
    do j = 2, m !@ flow b 1
      b(:, j) = b(:, j - 1) + 1
    end do
    do j = 1, m !@ parallel
      flat(2*j - 1:2*j) = b(1:2, j)
    end do
    do j = 1, m !@ output flat
      flat(2*j - 1:2*j + 1) = b(1:3, j)
    end do
    do j = 1, m !@ output flat
      flat(j + [0, 1]) = j
    end do
  end subroutine
  subroutine structures(g, many)
    type(grid), intent(inout) :: g, many(n)
    integer :: i
    do i = 2, n !@ parallel
      g%t(i) = g%q(i - 1) + 1
    end do
    do i = 2, n !@ parallel
      many(i)%t(1) = many(i - 1)%t(2) + i
    end do
    do i = 2, n !@ flow many 1
      many(i) = many(i - 1)
    end do
    associate (t => g%t, tail => g%t(2:))
      do i = 1, n !@ parallel
        t(i) = g%t(i) + 1
      end do
      do i = 1, n - 1 !@ flow g%t 1
        tail(i) = t(i) + 1
      end do
      do i = 1, n - 1 !@ parallel
        tail(i) = t(i + 1) + 1
      end do
    end associate
    do i = 1, n !@ parallel
      associate (own => many(i), next => i + 1)
        own%q = next
      end associate
    end do
  end subroutine
end module

program main
  use m
  implicit none
  integer :: a(81), b(n, n), flat(n*n*n), i
  type(grid) :: g, many(n)
  a = [(i, i=1, 81)]
  b = reshape([(i, i=1, n*n)], [n, n])
  flat = 0
  g = grid(1, 2)
  many = g
  call distances(a, n, 3)
  print *, a
  call division(a, n)
  print *, a
  call temporaries(a, n)
  call nests(b, flat, n, 5)
  call structures(g, many)
  print *, a, b, flat, g, many
end program
