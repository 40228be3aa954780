module shapes
  implicit none
  type, abstract :: shape
    real :: size
  contains
    procedure(action), deferred :: act
  end type shape
  abstract interface
    subroutine action(self, v)
      import :: shape
      class(shape) :: self
      real :: v
    end subroutine action
  end interface
  type, extends(shape) :: reader
  contains
    procedure :: act => reads
  end type reader
  type, extends(shape) :: writer
  contains
    procedure :: act => writes
  end type writer
  type :: inner
    integer :: k(2), l
  end type inner
  type :: outer
    type(inner) :: parts(2)
    integer, allocatable :: w(:)
  end type outer
contains
  subroutine reads(self, v)
    class(reader) :: self
    real :: v
    print *, v
  end subroutine reads
  subroutine writes(self, v)
    class(writer) :: self
    real :: v
    v = 1
  end subroutine writes
  subroutine dispatch(any, given)
    class(shape) :: any
    real, intent(in) :: given
    type(reader) :: r
    type(writer) :: w
    real :: a, b, c
    call any%act(a)
    call r%act(b) != uninitialised
    c = 0 != dead-store
    call w%act(c)
    call r%act(given)
    call w%act(given) != intent-violation
  end subroutine dispatch
  subroutine set_k(p)
    type(inner) :: p
    p%k = 1
  end subroutine set_k
  subroutine set_parts(o)
    type(outer) :: o
    call set_k(o%parts(1))
  end subroutine set_parts
  subroutine show_l(o)
    type(outer) :: o
    print *, o%parts(1)%l
  end subroutine show_l
  subroutine make(w)
    integer, allocatable, intent(out) :: w(:)
    allocate (w(2), source=0)
  end subroutine make
  subroutine first_few(n, v)
    integer :: n, v(*)
    if (n <= 0) return
    print *, v(1:n)
  end subroutine first_few
  elemental subroutine halve(v)
    integer, intent(inout) :: v
    v = v / 2
  end subroutine halve
  subroutine nesting(given)
    type(outer), intent(in) :: given
    type(outer) :: o
    integer :: a(3), b(3), bits
    integer, allocatable :: w(:), freed(:)
    call set_parts(o)
    print *, o%parts(1)%k
    call show_l(o) != uninitialised
    call set_parts(given) != intent-violation
    call show_l(given)
    w = [1] != dead-store
    call make(w)
    call make(o%w)
    print *, w, o%w
    call first_few(size(a), a) != uninitialised
    call halve(b) != uninitialised
    call mvbits(1, 0, 1, bits, 0)
    freed = [1, 2]
    deallocate (freed)
  end subroutine nesting
end module shapes
program main
  implicit none
  integer :: i, never, chosen, lost, given = 1, shared, caught
  select case (given)
  case (1)
    chosen = 1
  case default
    chosen = never != uninitialised
  end select
  caught = 0
  search: do i = 1, 3
    do while (chosen < 3)
      chosen = chosen + 1
      if (chosen == i) exit search
    end do
    caught = i
  end do search
  shared = caught
  call show()
  lost = chosen != dead-store
contains
  subroutine show()
    print *, shared
  end subroutine show
end program main
