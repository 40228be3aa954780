! select: dead-store
module stores
  implicit none
  type :: pair
    real :: a, b
  end type pair
  type :: guard
    integer :: unit
  contains
    final :: release
  end type guard
  integer :: global
contains
  subroutine release(g)
    type(guard), intent(inout) :: g
    close (g%unit)
  end subroutine release
  subroutine set(v)
    real :: v
    v = 1
  end subroutine set
  subroutine may_set(c, v)
    logical :: c
    real :: v
    if (c) v = 1
  end subroutine may_set
  subroutine may_show(c, v)
    logical :: c
    real :: v
    if (c) print *, v
  end subroutine may_show
  subroutine ignore(v)
    real :: v
  end subroutine ignore
  subroutine scalars(c, r, copy)
    logical :: c
    real :: r, twice, last, one_way, by_callee, perhaps, unread, shown, both
    real, value :: copy
    real, save :: kept
    twice = 1 != dead-store
    twice = 2
    one_way = 1
    if (c) one_way = 2
    both = 0 != dead-store
    if (c) then
      both = 1
    else
      both = 2
    end if
    by_callee = 0 != dead-store
    call set(by_callee)
    perhaps = 0
    call may_set(c, perhaps)
    unread = 0 != dead-store
    call ignore(unread)
    shown = 0
    call may_show(c, shown)
    r = 0 != dead-store
    r = twice + one_way + by_callee + perhaps + both
    last = r != dead-store
    if (c) copy = 1 != dead-store
    kept = 1
  end subroutine scalars
  subroutine loops(a, n)
    integer :: n, i, status, unit
    real :: a(n), previous, found, each, skipped
    previous = 0
    found = 0
    each = 0 != dead-store
    do i = 1, n
      each = a(i)
      a(i) = previous + each
      previous = a(i)
      found = a(i)
    end do
    print *, found
    do i = 1, 3
    end do
    open (newunit=unit, file='x', iostat=status)
    read (*, *) skipped
    call set(skipped)
  end subroutine loops
  subroutine fill(v)
    real :: v(:)
    v = 1
  end subroutine fill
  subroutine fill_some(n, v)
    integer :: n
    real :: v(n)
    v = 1
  end subroutine fill_some
  subroutine arrays(r)
    real :: r(3), whole(3), part(3), unread(3), filled(3), some(3), masked(3)
    character(8) :: text
    whole(1) = 0 != dead-store
    whole = 1
    part = 0
    part(1) = 1
    unread(2) = 1 != dead-store
    filled = 0 != dead-store
    call fill(filled)
    some = 0
    call fill_some(2, some)
    masked = 0
    where (r > 0) masked = 1
    text = ' '
    text(1:1) = 'a'
    r = whole + part + filled + some + masked + size(unread)
    print *, text
  end subroutine arrays
  subroutine show_a(p)
    type(pair) :: p
    print *, p%a
  end subroutine show_a
  subroutine components()
    type(pair) :: p, q, r
    type(guard) :: g
    p%a = 1
    p%b = 2 != dead-store
    call show_a(p)
    q = pair(1, 2)
    q%a = 3
    print *, q
    r = pair(1, 2) != dead-store
    r%a = 1
    r%b = 2
    print *, r
    g%unit = 10
  end subroutine components
  subroutine allocatables(n)
    integer :: n, status
    real, allocatable :: sized(:), again(:), dropped(:), shaped(:), moved(:), taken(:)
    sized = [1, 2]
    again = [1, 2] != dead-store
    again = [3, 4, 5]
    allocate (dropped(n), stat=status)
    dropped = 0 != dead-store
    deallocate (dropped)
    shaped = [1, 2]
    shaped = 0
    moved = [1, 2]
    call move_alloc(moved, taken)
    print *, size(sized), again, shaped, taken
  end subroutine allocatables
  subroutine pointers(given)
    real, pointer :: given, p, q
    real, target :: t
    real, volatile :: signal
    p => t
    t = 1
    print *, p
    q => given != dead-store
    q => given
    q = 2
    q => null()
    signal = 1
    signal = 2
  end subroutine pointers
  subroutine reset()
    global = 0
  end subroutine reset
  subroutine dump()
    print *, global
  end subroutine dump
  subroutine globals()
    external :: elsewhere
    global = 1 != dead-store
    call reset()
    global = 2
    call dump()
    global = 3
    call elsewhere()
    global = 4
    if (global > 5) stop
    global = 5
  end subroutine globals
  integer function noisy()
    print *, 'hello'
    noisy = 0
  end function noisy
  integer function quiet(n)
    integer :: n
    quiet = 0 != dead-store
    quiet = n
  end function quiet
  subroutine results()
    integer :: ignored, lost, listed, seen_inside, unseen_inside
    namelist /group/ listed
    ignored = noisy()
    lost = quiet(1) != dead-store
    listed = 1
    write (*, group)
    seen_inside = 1
    unseen_inside = 1 != dead-store
    call inner()
  contains
    subroutine inner()
      unseen_inside = 2
      print *, seen_inside, unseen_inside
    end subroutine inner
  end subroutine results
  subroutine placeholder(field, n, status)
    integer, intent(in) :: n
    real, intent(in) :: field(n)
    integer, intent(out) :: status
    status = 0
  end subroutine placeholder
  subroutine diagnostics()
    real :: field(4)
    integer :: status
    field = 1
    call placeholder(field, 4, status)
  end subroutine diagnostics
  subroutine retained()
    external :: plan, execute
    real :: buffer(4)
    call plan(buffer)
    buffer = 1
    call execute()
  end subroutine retained
end module stores
