! Rarer declarations, and hosts with rules of their own.
module shapes
  implicit none
  private
  public :: node, handle, list, made, limit, guarded, show, reset
  integer, parameter :: hidden_kind = kind(1d0)
  integer, protected :: guarded = 3
  integer, parameter :: limit = 2
  type :: node
    integer :: value = 0
    type(node), pointer :: next => null()
    real(hidden_kind) :: weight = 1
  end type
  type :: list
    integer, pointer :: items(:) => null()
  end type
  type :: handle
    integer :: id = 0
  contains
    final :: release
  end type
  interface show
    module procedure show_integer, show_real
  end interface
  interface node
    module procedure made
  end interface
contains
  subroutine release(h)
    type(handle), intent(inout) :: h
    print *, 'released', h%id
  end subroutine
  type(node) function made(text)
    character(*), intent(in) :: text
    made%value = len(text)
  end function
  subroutine show_integer(n)
    integer, intent(in) :: n
    print *, n
  end subroutine
  subroutine show_real(x)
    real, intent(in) :: x
    print *, x
  end subroutine
  subroutine reset(n, v)
    integer, intent(out) :: n
    integer, intent(inout), optional :: v(:)
    n = 0
  end subroutine
end module

module m
  implicit none
  integer :: total = 0
  integer, target :: pool(4) = 1
  interface
    module subroutine apart(n, v)
      integer, intent(in) :: n
      integer, intent(inout) :: v(0:n)
    end subroutine
  end interface
contains
  subroutine types()
    use shapes
    type(handle) :: h
    type(node), target :: first, second
    type(node), pointer :: p
    integer :: n, v(2)
    !< h=inout
    h%id = 4
    !>
    !<
    first = node('abc')
    first%next => second
    !>
    !< p=local
    p => first
    do while (associated(p))
      p%value = p%value + guarded
      p => p%next
    end do
    call show(first%value)
    call show(1.5)
    !>
    v = 1
    !< n=out v=inout
    call reset(n, v)
    !>
    associate (w => second%weight)
      !<
      w = w/3
      !>
    end associate
    print *, second%value, second%weight, n, v
  end subroutine

  pure subroutine purely(l, p, t, n)
    use shapes, only: list
    type(list), intent(inout) :: l
    integer, pointer, intent(inout) :: p(:)
    integer, target, intent(inout) :: t(:)
    integer, intent(out) :: n
    integer, pointer :: q(:)
    type(list) :: other
    !<
    p(1) = 2
    other = l
    q => t
    other%items(1) = 3
    q(2) = 4
    !>
    !<
    call clear(p)
    n = size(l%items)
    !>
    call inner(n)
  contains
    pure subroutine inner(k)
      integer, intent(inout) :: k
      !<
      k = k + l%items(1) + t(1)
      !>
    end subroutine
  end subroutine

  pure subroutine clear(v)
    integer, intent(inout) :: v(:)
    v(size(v)) = 0
  end subroutine

  subroutine escapes()
    integer, target :: t, u
    integer, pointer :: p, q(:)
    integer, volatile :: flag
    p => t
    !<
    t = 5
    u = 6
    flag = 1
    !>
    print *, p
    q => pool(2:3)
    !<
    q = 7
    pool(2) = 8
    print *, q
    !>
    associate (a => pool(1:2), b => pool(2:3))
      !<
      a(2) = 1
      b(1) = 2
      print *, a(2)
      !>
    end associate
  end subroutine

  subroutine results()
    print *, grown(2), text(), aimed()
  contains
    function grown(n) result(r)
      integer, intent(in) :: n
      integer, allocatable :: r(:)
      !<
      allocate (r(n))
      r = n
      !>
    end function
    function text()
      character(:), allocatable :: text
      !<
      text = 'ab'
      text = text//text
      !>
    end function
    function aimed() result(p)
      integer, pointer :: p
      !<
      p => pool(2)
      !>
    end function
  end subroutine

  subroutine shadows(size, n)
    integer :: size, n, total, lbound, a(n:3)
    real :: sum(2)
    total = 1
    lbound = 2
    n = 0
    !<
    sum = 1; total = total + size; size = lbound
    !>
    !< internal
    a = 1
    a(2) = 2
    !>
    print *, sum, total, size, a
  end subroutine

  subroutine unreached(n)
    integer :: n, t, u
    t = 1
    u = 2
#ifndef OTHER
    goto 10
#endif
    !<
    t = t + n
    u = 3
    !>
10  print *, t, u
    !<
#ifdef OTHER
    t = 7
    write (*, 20) t
#endif
    u = 4
    !>
    !<
#ifndef OTHER
    u = 5
    if (n > 100) return
#endif
    !>
    print *, t, u
20  format (i3)
  end subroutine

  subroutine sentinels()
    integer :: t, u, i, a(4)
    t = 1
    u = 1
    !< t=inout
    !$ t = 2
    u = 2
    !>
    !$ u = 3
    print *, t, u
    !$omp parallel do default(private) shared(a)
    do i = 1, 4
      !<
      total = i
      a(i) = total
      !>
    end do
    print *, a
    total = 0
    !$omp parallel sections
    !$omp section
    !<
    a(1) = 9
    !>
    !$omp section
    !<
    !$omp atomic
    total = total + 1
    !>
    !$omp end parallel sections
    print *, a, total
  end subroutine

  subroutine own_type_in_threads()
    type :: cell
      integer :: v
    end type
    type(cell) :: cells(8)
    integer :: i
    !$omp parallel do
    do i = 1, 8
      !< internal
      cells(i) = cell(i)
      !>
    end do
    print *, cells
  end subroutine

  subroutine masks(c)
    class(*), intent(in) :: c
    integer :: a(4), i
    complex :: z
    character(4) :: s
    z = (1, 2)
    s = 'abcd'
    !<
    a = [1, 2, 3, 4]
    where (a > 2)
      a = 0
    elsewhere
      a = -a
    end where
    z%re = 5
    forall (i=1:4) s(i:i) = 'x'
    !>
    print *, a, z, s
    select type (c)
    type is (character(*))
      !<
      print *, c, len(c)
      !>
    type is (real(kind(1d0)))
      !<
      print *, c/3
      !>
    class default
      !<
      print *, storage_size(c)
      !>
    end select
  end subroutine
end module

submodule(m) parts
contains
  module procedure apart
    integer :: i
    !< internal
    do i = 0, n
      v(i) = i
    end do
    !>
  end procedure
end submodule

program main
  use m
  use shapes, only: list
  type(list) :: l
  integer, pointer :: p(:)
  integer :: n, k, v(0:2)
  allocate (l%items(2), p(2), source=1)
  call types()
  call purely(l, p, pool, n)
  print *, l%items, p, pool, n
  call escapes()
  call results()
  n = 1; k = 4
  call shadows(k, n)
  call unreached(1)
  call sentinels()
  call own_type_in_threads()
  call masks('ab')
  call masks(1d0)
  call masks(1)
  call apart(2, v)
  print *, v
end program
