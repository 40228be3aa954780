module m
  implicit none
  type guard
    integer :: id = 0
  contains
    final :: gone
  end type
  type bag
    real, allocatable :: v(:)
  end type
  integer :: seen = 0
contains
  subroutine gone(g)
    type(guard), intent(inout) :: g
    print *, 'gone', g%id
  end subroutine
  subroutine callee_guarded(n)
    integer, intent(in) :: n
    type(guard) :: g
    g%id = g%id + n
    if (n > 1) return
    print *, 'kept'
  end subroutine
  integer function callee_guarded_value(n)
    integer, intent(in) :: n
    type(guard) :: g
    g%id = n
    callee_guarded_value = 2*n
  end function
  function callee_bag(n) result(b)
    integer, intent(in) :: n
    type(bag) :: b
    allocate(b%v(n))
    b%v = n
  end function
  function callee_outer_product(x, y) result(p)
    real, intent(in) :: x(:), y(:)
    real :: p(size(x), size(y))
    integer :: j
    do j = 1, size(y)
      p(:, j) = x*y(j)
    end do
  end function
  pure logical function callee_small(x)
    real, intent(in) :: x(:)
    real :: t(size(x))
    t = x*x
    callee_small = sum(t) < 1000
  end function
  pure complex(8) function callee_turn(z)
    complex(8), intent(in) :: z
    callee_turn = z*(0, 1)
  end function
  pure subroutine callee_swap(a, b)
    real, intent(inout) :: a(:), b(:)
    real :: t(size(a))
    t = a; a = b; b = t
  end subroutine
  pure function mirrored(x) result(y)
    real, intent(in) :: x(:)
    real :: y(size(x))
    y = x
    if (callee_small(x)) call callee_swap(y(:1), y(size(y):))
  end function
  recursive subroutine descend(n)
    integer, intent(in) :: n
    call callee_around(n)
  end subroutine
  recursive subroutine callee_around(n)
    integer, intent(in) :: n
    integer :: mine, several(20000)
    mine = n; several = n
    if (n > 0) call descend(n - 1)
    print *, mine, several(7)
  end subroutine
  subroutine callee_maybe(k, action)
    integer, intent(inout) :: k
    procedure(bump), optional :: action
    if (present(action)) call action(k)
  end subroutine
  subroutine bump(k)
    integer, intent(inout) :: k
    k = k + 1
  end subroutine
  subroutine callee_external(k)
    use, intrinsic :: iso_fortran_env
    use, intrinsic :: iso_c_binding, only: c_int
    integer, intent(inout) :: k
    integer(int64) :: wide
    interface
      subroutine outside(x, by)
        integer, intent(inout) :: x
        integer, intent(in), optional :: by
      end subroutine
    end interface
    call outside(by=2_c_int, x=k)
    wide = k*3000000000_int64
    write (output_unit, *) wide
  end subroutine
  subroutine callee_move(from, to)
    real, allocatable, intent(inout) :: from(:)
    real, allocatable, intent(out), optional :: to(:)
    if (present(to)) then
      call move_alloc(from, to)
    else
      from = [from, 1.0]
    end if
  end subroutine
  subroutine callee_workspace(n, extra)
    integer, intent(in) :: n
    integer, intent(in), optional :: extra(n)
    real :: w(seen + n)
    character(len=n) :: text
    seen = seen + 1
    w = 1; text = 'abcdef'
    if (present(extra)) w(1) = extra(n)
    print *, size(w), w(1), text
  end subroutine
  subroutine passes_on(extra)
    integer, intent(in), optional :: extra(:)
    call callee_workspace(2, extra)
  end subroutine
end module
subroutine outside(x, by)
  integer, intent(inout) :: x
  integer, intent(in), optional :: by
  x = x + by
end subroutine
program main
  use m
  implicit none
  type(bag) :: b, c
  real :: x(3) = [1, 2, 3], p
  integer :: i, k, int64
  procedure(bump), pointer :: hook
  k = 0; int64 = 0; p = 0
  do i = 1, 2
    call callee_guarded(i)
    k = k + callee_guarded_value(i)
    b = callee_bag(i)
    print *, 'after', b%v
  end do
  do while (callee_small(x) .and. size(callee_outer_product(x, x(2:))) == 6)
    x = matmul(callee_outer_product(x, [1.0, 0.0]), [2.0, 3.0])
  end do
  if (k < 0) then
    continue
  else if (sum(callee_outer_product(x, x)) < 0) then
    continue
  else if (maxval(callee_outer_product(x(:2), x)) > 0) then
    print *, callee_outer_product(x(:1), x + 1), callee_turn(callee_turn((1d0, 2d0)))
  end if
  print *, mirrored([1.0, 2.0, 3.0])
  call descend(2)
  hook => bump
  call callee_maybe(k)
  call callee_maybe(k, bump)
  call callee_maybe(k, hook)
  call callee_external(k)
  !$ call callee_external(k)
  call callee_move(b%v)
  c = b
  call callee_move(b%v, c%v)
  call callee_workspace(3)
  call callee_workspace(k/3, [(i, i = 1, 9)])
  call passes_on()
  call passes_on([4, 5, 6])
  print *, k, c%v, allocated(b%v), int64, p
end
