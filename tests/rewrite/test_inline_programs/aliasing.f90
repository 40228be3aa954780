module m
  implicit none
  type cell
    integer :: at = 1, v(4) = 0
    character(len=:), allocatable :: label
  end type
  integer :: g = 1, grid(4) = [1, 2, 3, 4]
  integer, pointer :: cursor
  integer, target :: spots(2) = [10, 20]
  real, parameter :: third = 1.0/3
contains
  subroutine run(n, w)
    integer, intent(inout) :: n
    integer, intent(inout) :: w(n, n)
    integer :: a(4), i, k
    integer, allocatable :: h(:), h2(:, :)
    logical :: flag
    real :: x
    complex :: z
    type(cell) :: c, cs(2)
    a = [2, 3, 4, 1]; i = 1; k = 1; x = 2; z = (1, 2); flag = .false.
    n = 1
    call callee_flat(w, 4)
    call callee_flat(w(2, 1), 3)
    call callee_global(grid(g), g + 0)
    call callee_global(a(g - 1), (g))
    a = [2, 3, 4, 1]
    call callee_both(a(a(1)), a(1))
    call callee_both(c%v(c%at), c%at)
    call callee_both(cs(k)%v(k), k)
    cursor => spots(1)
    call callee_moves(cursor, 1)
    call callee_moves(k, cursor + 1)
    call callee_snapshot(a, (a))
    call callee_snapshot(a, a(4:1:-1) + 0)
    call callee_snapshot(a, a([4, 3, 2, 1]))
    call callee_by_value(c, c%at)
    call callee_signs(-1, k - 2, .not. flag .or. k > 1, -x, x)
    call callee_parts((3.0, 4.0), z*2, cell(2, 5), x)
    call callee_counter(i, k)
    call callee_counter(a(2), k)
    h = [1, 2, 3]
    call callee_assign(h)
    allocate(h2(0:1, 2)); h2 = 1
    call callee_keeps_bounds(h, h2)
    c%label = 'abc'
    call callee_label(c%label)
    call callee_read('12 34', a(1), a(2:2))
    do i = 1, 2
      call callee_unchanged(i) != inline-mismatch
      call callee_signs(i, 2*i, i > 1, third, x)
    end do
    print *, w, a, g, grid, c%at, c%v, cs(1)%v, k, spots, x, h, c%label
  end subroutine
  subroutine callee_flat(x, n)
    integer :: n, x(n), i
    do i = 1, n
      x(i) = x(i) + i
    end do
  end subroutine
  subroutine callee_global(x, v)
    integer :: x, v
    call advance()
    x = x + 10*v
  end subroutine
  subroutine advance()
    g = g + 1
  end subroutine
  subroutine callee_both(x, at)
    integer :: x, at
    at = at + 1
    x = 9
  end subroutine
  subroutine callee_moves(x, v)
    integer, target :: x
    integer :: v
    cursor => spots(2)
    spots(2) = spots(2) + 1
    x = x + v
  end subroutine
  subroutine callee_snapshot(x, old)
    integer :: x(4)
    integer, intent(in) :: old(4)
    x(1) = 0
    x(2:) = x(2:) + old(:3)
  end subroutine
  subroutine callee_by_value(c, at)
    type(cell), value :: c
    integer :: at
    at = at + 1
    c%v = c%at
    print *, c%v
  end subroutine
  subroutine callee_signs(a, b, l, r, x)
    integer, intent(in) :: a, b
    logical, intent(in) :: l
    real, intent(in) :: r
    real, intent(inout) :: x
    print *, -a, 2**a, a**2, 7 - b, 3*b, -b, .not. l, l .and. .false., l .eqv. a > b
    x = x - r**2 + 1/r
  end subroutine
  subroutine callee_parts(u, v, c, x)
    complex, intent(in) :: u, v
    type(cell), intent(in) :: c
    real, intent(inout) :: x
    x = x + u%re + v%im + c%v(c%at)
  end subroutine
  subroutine callee_counter(i, total)
    integer :: i, total
    do i = 1, 3
      total = total + i
    end do
  end subroutine
  subroutine callee_assign(x)
    integer :: x(2)
    x = [7, 8]
  end subroutine
  subroutine callee_keeps_bounds(x, y)
    integer, intent(in) :: x(0:), y(:, :)
    integer, allocatable :: p(:), q(:, :)
    p = x
    allocate(q, source=y)
    print *, lbound(p), lbound(q)
    associate (r => x)
      print *, r(0)
    end associate
  end subroutine
  subroutine callee_label(s)
    character(len=*) :: s
    s = 'longer text'
  end subroutine
  subroutine callee_read(text, first, rest)
    character(len=*), intent(in) :: text
    integer :: first, rest(1)
    read (text, *, err=10) first, rest
    return
10  first = -1
  end subroutine
  subroutine callee_unchanged(n)
    integer :: n
    if (n > 5) n = 0
    print *, n
  end subroutine
end module
program main
  use m
  integer :: n = 2, w(2, 2) = 0
  call run(n, w)
end
