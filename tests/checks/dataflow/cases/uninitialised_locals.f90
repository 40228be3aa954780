! select: uninitialised
module locals
  implicit none
  type :: pair
    real :: a, b
  end type pair
  type :: preset
    integer :: n = 0
    integer :: m
    real, allocatable :: w(:)
    real, pointer :: p => null()
    real, pointer :: q
  end type preset
  type :: nested
    type(pair) :: inner
    type(pair) :: given = pair(1, 2)
  end type nested
  type :: tag
  end type tag
  integer :: global
contains
  subroutine scalars(c)
    logical, intent(in) :: c
    integer :: never, one_way, late, itself, given = 3, kept, from_data
    save :: kept
    data from_data /1/
    print *, never != uninitialised
    if (never > 0) print *, c != uninitialised
    if (c) one_way = 1
    print *, one_way, given, kept, from_data, global
    print *, late != uninitialised
    late = 1
    itself = itself + 1 != uninitialised
    itself = itself + 1
    print *, late, itself
  end subroutine scalars
  subroutine loops(a, n)
    integer, intent(in) :: n
    real, intent(inout) :: a(n)
    real :: total, started, previous, counts(4), partial(n), last, branchy
    integer :: i, j, k
    started = 0
    do i = 1, n
      total = total + a(i) != uninitialised
      started = started + a(i)
      if (i > 1) a(i) = previous
      previous = a(i)
      counts(1 + mod(i, 4)) = counts(1 + mod(i, 4)) + 1 != uninitialised
      partial(i) = sum(partial(1:i - 1)) + 1
      last = merge(last, 0.0, i > 1) + 1
      if (a(i) > 0) then
        branchy = branchy + 1 != uninitialised
      else
        branchy = branchy - branchy / 2 != uninitialised
      end if
    end do
    print *, total, started, i, (a(j), j = 1, n), j
    do i = 1, k != uninitialised
    end do
  end subroutine loops
  subroutine arrays()
    real :: never(3), one(3), asked(3)
    character(8) :: text, named, written
    integer :: i
    one(1) = 0
    print *, never(2) != uninitialised
    print *, one(1), size(asked), lbound(asked), kind(asked), len(named), epsilon(asked)
    print *, size(transfer(asked, ['a'])), kind(asked * 2d0), [(i, i = 1, 3)]
    print *, trim(text) != uninitialised
    write (written, '(i8)') 1
    print *, written
    one(i) = 1 != uninitialised
  end subroutine arrays
  subroutine components()
    type(pair) :: half, none, copy, many(2)
    type(preset) :: some
    type(nested) :: deep
    type(tag) :: empty, other
    half%a = 1
    print *, half%a
    print *, half%b != uninitialised
    copy = half
    print *, copy%a
    copy = none != uninitialised
    print *, some%n, allocated(some%w), associated(some%p)
    print *, some%m != uninitialised
    print *, some%w != uninitialised
    print *, some%q != uninitialised
    print *, deep%given%a
    print *, deep%inner%a != uninitialised
    many%a = 0
    print *, many(1)%a
    print *, many(1)%b != uninitialised
    other = empty
  end subroutine components
  subroutine allocatables(n)
    integer, intent(in) :: n
    real, allocatable :: bare(:), sourced(:), grown(:), moved(:), taken(:), molded(:)
    type(preset), allocatable :: objects(:)
    character(:), allocatable :: text
    integer :: status
    allocate (bare(n), stat=status)
    allocate (sourced(n), source=0.0)
    allocate (molded, mold=bare)
    print *, size(bare), status, sourced, allocated(grown)
    print *, bare(1) != uninitialised
    print *, molded != uninitialised
    allocate (grown(0))
    grown = [grown, 1.0]
    allocate (character(0) :: text)
    text = text//'a'
    allocate (moved(n))
    call move_alloc(moved, taken)
    allocate (objects(n))
    print *, objects(1)%n
    deallocate (sourced)
    allocate (sourced(2))
    print *, sourced != uninitialised
  end subroutine allocatables
  subroutine pointers()
    real, target :: aimed, unaimed
    real, pointer :: p, wild, nulled, asked, copied
    p => aimed
    p = 1
    print *, aimed
    print *, unaimed != uninitialised
    wild = 2 != uninitialised
    nullify (nulled)
    print *, associated(nulled)
    print *, associated(asked) != uninitialised
    allocate (copied)
    copied = 1
  end subroutine pointers
  subroutine outputs(fresh, kept, reset)
    integer, intent(out) :: fresh
    integer, intent(inout) :: kept
    type(preset), intent(out) :: reset
    kept = kept + fresh != uninitialised
    fresh = reset%n
  end subroutine outputs
  integer function counted()
    counted = counted + 1 != uninitialised
  end function counted
  subroutine constructs(c)
    logical, intent(in) :: c
    integer :: i, through, listed, status, signal, item
    volatile :: signal
    namelist /group/ listed
    associate (alias => through)
      alias = 1
    end associate
    read (*, nml=group)
    read (*, *, iostat=status) item
    print *, through, listed, status, signal, item
    do i = 1, 2
      block
        integer :: anew
        if (i == 2) print *, anew != uninitialised
        anew = 1
      end block
    end do
    if (c) return
    return
    print *, i
  end subroutine constructs
end module locals
