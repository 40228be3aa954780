! Which variables become locals, and which intents the others get.
module m
  implicit none
  integer :: calls = 0
  type :: pair
    integer :: a, b
  end type
  type :: primed
    integer :: a = 3
    integer, allocatable :: v(:)
  end type
contains
  subroutine carried()
    integer :: i, previous, t, total, filled(4), k, last(2)
    total = 0
    do i = 1, 4
      !< previous=inout t=local total=inout i=in last=inout
      if (i > 1) total = total + previous + last(1)
      t = i*i
      previous = t
      last(1) = t
      !>
    end do
    !< filled=out k=local total=in
    do k = 1, 4
      filled(k) = total + k
    end do
    !>
    print *, total, filled
  end subroutine

  subroutine saved()
    integer :: count = 0, other, third
    save other
    data third/5/
    !< count=inout third=inout calls=-
    count = count + 1
    calls = calls + 1
    if (count == 1) other = 10
    other = other + count
    third = third*2
    print *, count, other, third
    !>
  end subroutine

  subroutine saves_all(first)
    logical, intent(in) :: first
    integer :: kept
    save
    !< kept=inout
    if (first) kept = 0
    kept = kept + 1
    print *, kept
    if (first) return
    !>
    print *, 'again'
  end subroutine

  integer function by_name(n)
    integer, intent(in) :: n
    !< by_name=out n=in
    by_name = n + 1
    !>
  end function

  recursive function factorial(n) result(r)
    integer, intent(in) :: n
    integer :: r
    !< r=out
    r = 1
    if (n > 1) r = n*factorial(n - 1)
    !>
  end function

  function spread_out(n, word) result(r)
    integer, intent(in) :: n
    character(*), intent(in) :: word
    character(len(word) + n) :: r(n)
    character(len(word)) :: copy
    !< copy=local
    copy = word
    r = copy//'!'
    !>
  end function

  subroutine structures()
    type(pair) :: p, q
    type(primed) :: d, e
    p%b = 2
    !< p=inout q=out d=inout e=local
    p%a = 1
    q = pair(3, 4)
    d%v = [1, 2]
    print *, e%a
    !>
    print *, p, q, d%a, d%v
  end subroutine

  subroutine by_value(n, m)
    integer, value :: n
    integer :: m
    !< n=inout m=in
    n = n + m
    !>
    print *, n
  end subroutine

  subroutine maybe_by_value(n)
    integer, value, optional :: n
    !< internal
    if (present(n)) n = n + 1
    !>
    !< n=in
    if (present(n)) print *, n
    !>
  end subroutine

  subroutine zero_trips(n)
    integer :: n, i, t, status
    character(8) :: text
    t = 5
    text = 'abcdefgh'
    !< t=inout text=inout i=out
    do i = 1, n
      t = i
    end do
    text(2:3) = 'XY'
    !>
    print *, t, i, text
    text = 'no'
    !< t=inout status=out text=in
    read (text, *, iostat=status) t
    select case (t)
    case (len(text))
      t = 0
    end select
    !>
    print *, t, status /= 0
  end subroutine

  subroutine indexes()
    integer :: i, j, a(3), b(3)
    i = 40
    j = 50
    !< a=out
    a = [(i, i=1, 3)]
    forall (j=1:3) b(j) = a(j)*2
    do concurrent (i=1:3)
      b(i) = b(i) + 1
    end do
    !>
    print *, i, j, a, b
    !< j=out
    print *, (2*a(j), j=1, 3)
    !>
    print *, j
  end subroutine

  subroutine allocations()
    integer, allocatable :: work(:), kept(:), moved(:), grown(:)
    character(:), allocatable :: text
    class(*), allocatable :: anything
    integer, pointer :: p(:), q
    allocate (moved(2:3), source=7)
    grown = [1]
    !< work=local q=local kept=out moved=inout p=out
    allocate (work(3), p(0:1), q)
    work = 1
    q = 4
    p = q
    deallocate (q)
    call move_alloc(moved, kept)
    grown = [grown, sum(work)]
    text = 'some'
    anything = 3
    !>
    print *, allocated(moved), kept, lbound(kept), grown, text, p, lbound(p), allocated(anything)
    !< kept=in p=in
    p(0) = lbound(kept, 1)
    !>
    print *, p
    deallocate (p)
  end subroutine

  pure integer function doubled(n, d)
    integer, intent(in) :: n
    type(primed), intent(in) :: d
    !< d=in
    doubled = 2*n + d%a + calls
    !>
  end function

  elemental subroutine bump(x)
    real, intent(inout) :: x
    !<
    if (x < 0) return
    x = x + 1
    !>
    x = 2*x
  end subroutine

  subroutine concurrent()
    integer :: i, a(3), t
    do concurrent (i=1:3)
      !<
      if (i == 2) cycle
      t = i*2
      a(i) = t
      !>
    end do
    print *, a(1), a(3)
    do concurrent (i=1:1)
      !<
      calls = 9
      !>
      !< refused outline-statement
      print *, calls
      !>
    end do
  end subroutine

  subroutine nested(n)
    integer, intent(in) :: n
    integer :: shared, unrelated, field(0:n)
    shared = 1
    field = 0
    call inner()
    !< internal
    shared = shared + 1
    call peek()
    shared = shared + 1
    !>
    !< shared=out unrelated=local
    unrelated = 3
    shared = unrelated
    !>
    call peek()
  contains
    subroutine inner()
      integer :: own
      own = 2
      !< shared=inout own=in
      shared = shared + own
      field(0) = size(field)
      !>
      !< internal
      shared = shared + own
      call peek()
      !>
    end subroutine
    subroutine peek()
      print *, shared, field
    end subroutine
  end subroutine
end module

program main
  use m
  implicit none
  real :: x(2) = [-1., 1.]
  call carried()
  call saved()
  call saved()
  call saves_all(.true.)
  call saves_all(.false.)
  print *, by_name(1), factorial(5), spread_out(2, 'ab'), doubled(2, primed())
  call structures()
  call by_value(1, 2)
  call maybe_by_value()
  call maybe_by_value(1)
  call zero_trips(0)
  call indexes()
  call allocations()
  call bump(x)
  call concurrent()
  call nested(2)
  !< internal
  print *, x, calls
  !>
end program
