! select: uninitialised
module through
  implicit none
  type :: pair
    real :: a, b
  contains
    procedure :: first
  end type pair
  interface shown
    module procedure show, show_all
  end interface shown
  interface operator(.twice.)
    module procedure twice
  end interface
  logical :: verbose
  integer, parameter :: reading = 1, writing = 2
contains
  subroutine show(v)
    real :: v
    print *, v
  end subroutine show
  subroutine relay(v)
    real :: v
    call show(v)
  end subroutine relay
  subroutine bump(v)
    real :: v
    v = v + 1
  end subroutine bump
  subroutine set_and_show(v)
    real :: v
    v = 1
    call show(v)
  end subroutine set_and_show
  subroutine may_set(c, v)
    logical :: c
    real :: v
    if (c) v = 1
  end subroutine may_set
  subroutine ignore(v)
    real :: v
  end subroutine ignore
  subroutine by_value(v)
    real, value :: v
    print *, v
  end subroutine by_value
  subroutine own_fault(v)
    real, intent(out) :: v
    v = v + 1 != uninitialised
  end subroutine own_fault
  real function twice(v)
    real, intent(in) :: v
    twice = 2 * v
  end function twice
  subroutine scalars(c)
    logical :: c
    real :: a, b, d, e, f, g, h, i, j, k, total, each
    integer :: n
    call relay(a) != uninitialised
    call bump(b) != uninitialised
    print *, b
    call set_and_show(d)
    call may_set(c, e)
    call show(e)
    call ignore(f)
    print *, f != uninitialised
    call by_value(g) != uninitialised
    call own_fault(h)
    print *, twice(i) != uninitialised
    call shown(v=j) != uninitialised
    print *, .twice.k != uninitialised
    do n = 1, 3
      call bump(total) != uninitialised
      call set_and_show(each)
      call bump(each)
    end do
  end subroutine scalars
  subroutine show_all(v)
    real :: v(:)
    print *, v
  end subroutine show_all
  subroutine add_up(n, v, s)
    integer :: n, i
    real :: v(n), s
    s = 0
    do i = 1, n
      s = s + v(i)
    end do
  end subroutine add_up
  subroutine scratch(n, work)
    integer :: n, i
    real :: work(*)
    do i = 1, n
      work(i) = i
    end do
    print *, work(1:n)
  end subroutine scratch
  subroutine accumulate(v)
    real :: v(:)
    integer :: i
    do i = 1, size(v)
      v(i) = v(i) + 1
    end do
  end subroutine accumulate
  subroutine measure(v)
    real :: v(:)
    print *, size(v)
  end subroutine measure
  subroutine grow(v)
    real, allocatable :: v(:)
    if (allocated(v)) print *, v
    v = [1.0]
  end subroutine grow
  subroutine arrays(n)
    integer :: n
    real :: a(3), b(3), c(3), d(3), e(3), f(3), g(n), s
    real, allocatable :: h(:), i(:)
    call show_all(a) != uninitialised
    call add_up(3, b, s) != uninitialised
    call add_up(0, c, s)
    call scratch(3, d)
    call accumulate(e) != uninitialised
    call measure(f)
    call show(f(2)) != uninitialised
    call add_up(n, g, s) != uninitialised
    allocate (h(n))
    call show_all(h) != uninitialised
    call grow(i)
  end subroutine arrays
  subroutine set_a(p)
    type(pair) :: p
    p%a = 1
  end subroutine set_a
  subroutine show_b(p)
    type(pair) :: p
    print *, p%b
  end subroutine show_b
  real function first(p)
    class(pair) :: p
    first = p%a
  end function first
  subroutine components()
    type(pair) :: p, q
    real, pointer :: wild
    call set_a(p)
    call show(p%a)
    call show(p%b) != uninitialised
    call show_b(p) != uninitialised
    print *, p%first()
    print *, q%first() != uninitialised
    call show(wild) != uninitialised
  end subroutine components
  subroutine guarded(wanted, v)
    logical :: wanted
    real :: v
    if (wanted) call show(v)
  end subroutine guarded
  subroutine transfer_one(mode, v)
    integer :: mode
    real :: v
    select case (mode)
    case default
      return
    case (writing)
      print *, v
    end select
  end subroutine transfer_one
  subroutine lettered(job, v)
    character :: job
    real :: v
    logical :: wanted
    wanted = same(job, 'v')
    if (.not. wanted) return
    print *, v
  end subroutine lettered
  logical function same(a, b)
    character :: a, b
    same = a == b
  end function same
  subroutine query(length, v)
    integer :: length
    real :: v
    if (length == -1) go to 10
    print *, v
10  continue
  end subroutine query
  subroutine logged(v)
    real :: v
    if (verbose) print *, v
  end subroutine logged
  subroutine perhaps(v, unit)
    real, optional :: v
    integer, optional :: unit
    if (present(v) .and. present(unit)) write (unit, *) v
  end subroutine perhaps
  subroutine largest(v)
    real, optional :: v
    print *, max(1.0, 2.0, v)
  end subroutine largest
  subroutine absent()
    real, allocatable :: unallocated
    call largest(unallocated)
  end subroutine absent
  subroutine guards(c, d)
    logical :: c, d, flag
    real :: unset
    call guarded(.false., unset)
    call guarded(.true., unset) != uninitialised
    call guarded(d, unset) != uninitialised
    if (.not. c) call guarded(c, unset)
    flag = .false.
    call guarded(flag, unset)
    call transfer_one(reading, unset)
    call transfer_one(writing, unset) != uninitialised
    call lettered('n', unset)
    call query(-1, unset)
    call query(8, unset) != uninitialised
    call logged(unset)
    call perhaps(unset)
    call perhaps(unset, 6) != uninitialised
  end subroutine guards
  subroutine hosts()
    real :: set_inside, never, deep, listed
    namelist /group/ listed
    call setter()
    print *, set_inside, listed
    call reader() != uninitialised
    call outer() != uninitialised
  contains
    subroutine setter()
      set_inside = 1
      read (*, group)
    end subroutine setter
    subroutine reader()
      print *, never, set_inside
    end subroutine reader
    subroutine outer()
      call inner()
    end subroutine outer
    subroutine inner()
      call show(deep)
    end subroutine inner
  end subroutine hosts
  recursive subroutine descend(n, v)
    integer :: n
    real :: v
    if (n > 0) call descend(n - 1, v)
    if (n == 0) v = 0
    v = v + 1
  end subroutine descend
  subroutine unknown(callback)
    external :: callback, elsewhere
    real :: a, b, c
    call elsewhere(a)
    call callback(b)
    call descend(3, c)
    print *, a, b, c
  end subroutine unknown
end module through
