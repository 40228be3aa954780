! Each branch is dead for these arguments, and would not compile if their sizes were in sight.
module m
  implicit none
  type pair
    integer :: v(2) = [1, 2]
  end type
  integer, parameter, private :: four = 4
  integer :: shared(four) = 4
contains
  function three()
    integer :: three(3)
    three = 3
  end function
  elemental integer function plus(a, b)
    integer, intent(in) :: a, b
    plus = a + b
  end function
  subroutine six(x)
    integer, intent(inout) :: x(6)
    x = 6
  end subroutine
  subroutine callee_result(x)
    integer, intent(inout) :: x(:)
    if (size(x) == 3) x = three()
  end subroutine
  subroutine callee_component(x, p)
    integer, intent(inout) :: x(:)
    type(pair), intent(in) :: p
    if (size(x) == 2) x = p%v
  end subroutine
  subroutine callee_condition(x, y)
    integer, intent(in) :: x(:), y(:)
    if (size(x) /= size(y)) return
    if (any(x /= y)) print *, 'unlike'
  end subroutine
  subroutine callee_elemental(x, y)
    integer, intent(in) :: x(:), y(:)
    if (size(x) == size(y)) print *, plus(x, y)
  end subroutine
  subroutine callee_mask(x, y)
    integer, intent(inout) :: x(:), y(:)
    if (size(x) == size(y)) then
      where (y > 0)
        x = 0
      end where
    end if
  end subroutine
  subroutine callee_masked_sum(x, n, y, m)
    integer, intent(in) :: n, m, x(n), y(m)
    if (n == m) print *, sum(x, mask=y > 0)
  end subroutine
  subroutine callee_rest(x, y)
    integer, intent(inout) :: x(:), y(:)
    if (size(x) == size(y) + 1) x(2:) = y
  end subroutine
  subroutine callee_alternate(x, y)
    integer, intent(inout) :: x(:), y(:)
    if (size(x) == 2*size(y)) x(::2) = y
  end subroutine
  subroutine callee_product(a, x)
    integer, intent(in) :: a(:, :), x(:)
    if (size(a, 2) == size(x)) print *, matmul(a, x)
  end subroutine
  subroutine callee_turn(a)
    integer, intent(inout) :: a(:, :)
    if (size(a, 1) == size(a, 2)) a = transpose(a)
  end subroutine
  subroutine callee_hands_on(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(n)
    if (n >= 6) call six(x)
  end subroutine
  subroutine callee_work(n)
    integer, intent(in) :: n
    integer :: w(0:2*n)
    w = n
    if (n == 1) w = [1, 2, 3]
    print *, w
  end subroutine
  subroutine callee_share(n)
    integer, intent(in) :: n
    if (n > 3) print *, 12/(n - 3)
  end subroutine
  subroutine callee_fill(x)
    integer, intent(out) :: x(:)
    x = three()
  end subroutine
  subroutine callee_strings(s)
    character(len=*), intent(in) :: s
    if (s%len == 3) print *, [s, 'abc'], merge(s, 'xyz', s > 'a')
  end subroutine
end module
program main
  use m
  implicit none
  integer :: a(5) = 1, b(3) = 2, g(2, 3) = 1
  type(pair) :: p
  character(len=5) :: word = 'whole'
  call callee_result(a)
  call callee_result(b)
  call callee_result(shared)
  call callee_result(a(1:5:4))
  call callee_component(a, p)
  call callee_condition(a, b)
  call callee_condition(a(::2), b)
  call callee_elemental(a, b)
  call callee_mask(a, b)
  call callee_masked_sum(a, size(a), b, size(b))
  call callee_rest(a, b)
  call callee_rest(shared, b)
  call callee_alternate(a(:4), b)
  call callee_product(g, a)
  call callee_product(g, b)
  call callee_turn(g)
  call callee_hands_on(b, 3)
  call callee_work(2)
  call callee_share(size(b))
  if (size(a) == 3) call callee_fill(a)
  call callee_strings('two')
  call callee_strings('four')
  call callee_strings(word(2:4))
  call callee_strings(word)
  print *, a, b, g, shared
end
