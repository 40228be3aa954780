module boxes
  implicit none
  integer, parameter :: n = 30
  type, bind(c) :: box
    integer :: v(n)
    integer :: tag
  end type box
  type(box) :: global
  interface
    type(box) function made(k) bind(c, name='c_made')
      import
      integer, value :: k
    end function
    subroutine spoil(k, b) bind(c)
      import
      integer, value :: k
      type(box), value :: b
    end subroutine spoil
  end interface
contains
  function bumped(src, by) result(r) bind(c)
    type(box), intent(in) :: src
    integer, intent(in), optional :: by
    type(box) :: spare, r
    spare = src
    r%v = src%v(n:1:-1) + 1
    r%tag = spare%tag
    if (present(by)) r%tag = r%tag + by
  end function bumped
  function zero() bind(c)
    type(box) zero
    zero%v = 0
    zero%tag = global%tag + 1
  end function zero
  pure recursive function summed(x, y, depth) bind(c) result(r)
    type(box), value, intent(in) :: x, y
    integer, value :: depth
    type(box) :: r
    integer :: work(x%tag)
    r = box(x%v + y%v, size(work))
    if (depth > 0) r = summed(r, x, depth - 1)
  end function summed
  subroutine poke(x, dst) bind(c)
    type(box) :: x, dst
    value :: x
    integer :: x_in
    x_in = 1
    dst%v = 0
    global%tag = global%tag + 1
    x%v(x_in) = x%tag
    dst%v = dst%v + x%v
  end subroutine poke
  integer function total(x)
    type(box), intent(in) :: x
    total = sum(x%v) + x%tag
  end function total
  subroutine shift(from, to)
    type(box), intent(in) :: from
    type(box), intent(inout) :: to
    to%v = 0
    to%v(2:) = from%v(:n - 1)
  end subroutine shift
end module boxes

type(box) function made(k) bind(c, name='c_made')
  use boxes, only: box
  integer, value :: k
  made%v = k
  made%tag = k
end function made

subroutine spoil(count, given) bind(c)
  use boxes, only: box
  integer, value :: count
  type(box), value :: given
  given%v = count
  print *, given
end subroutine spoil

subroutine without_the_type()
  use boxes, only: make => made, total, global, shift
  print *, total(make(4))
  call shift((global), global)
end subroutine without_the_type

program main
  use boxes
  implicit none
  type(box) :: a, b, many(2)
  type(box), allocatable :: later
  integer :: k
  global = made(2)
  a = made(k=3)
  a%v(1) = 9
  later = bumped(a)
  a = bumped(a, by=2)
  many(1) = bumped(bumped(made(1), 1))
  many(2) = zero()
  global = zero()
  print *, a, later, many, global
  b = summed(a, depth=2, y=later)
  call poke(b, b)
  call poke(dst=a, x=global)
  call spoil(b=a, k=5)
  call poke((a), b)
  print *, a, b, total(made(1)) + total(made(2)), total((many(1)))
  if (total(made(1)) > 0) b = made(6)
  do k = 1, 3
    if (total(made(k)) < 40) then
      print *, 'first'
    else if (total(made(k)) < 70) then
      print *, 'second'
    else if (total((a)) > 0) then
      cycle
    else
      print *, 'last'
    end if
  end do
  k = 0
  do while (total(made(k)) < 100)
    k = k + 1
  end do
  select case (total(zero()))
  case (0:)
    print *, k, b
  end select
10 call shift((b), b)
  if (b%v(3) /= 0) go to 10
  !$omp parallel do default(none) shared(many)
  do k = 1, 2
    many(k) = bumped(made(k))
    call shift((many(k)), many(k))
  end do
  call without_the_type()
  print *, b, many, global
end program main
