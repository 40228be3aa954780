! What callees do to their arguments, and to the arrays of their modules and hosts.
module m
  implicit none
  integer, parameter :: n = 40
  integer :: field(3, 0:n)
  integer, allocatable :: heap(:)
  type :: number
    integer :: value
  end type
  interface operator(+)
    module procedure mix
  end interface
contains
  integer function mix(a, b)
    integer, intent(in) :: a
    type(number), intent(in) :: b
    mix = mod(2*a + b%value, 1009)
  end function
  subroutine add(total, k)
    integer :: total, k
    if (k > 3) total = total + k
  end subroutine
  integer function next(total)
    integer :: total
    total = total + 1
    next = total
  end function
  subroutine reductions()
    integer :: a(n), i, s
    type(number) :: x
    s = 1
    x%value = 3
    do i = 1, n !@ flow s 1
      s = s + 1 + x
    end do
    do i = 1, n !@ parallel reduction(+: s)
      call add(s, i)
      s = s - 1
    end do
    do i = 1, n !@ flow s
      call add(s, mod(s, 7))
    end do
    do i = 1, n !@ flow s 1
      a(i) = next(s)
    end do
    print *, a, s
  end subroutine

  subroutine bump(a, k)
    integer :: a(:), k
    a(k) = 2*a(k) + k
  end subroutine
  subroutine shift(a, k)
    integer :: a(0:*), k
    a(k) = a(k - 1) + 1
  end subroutine
  subroutine moves_on(a, k)
    integer :: a(:)
    integer, value :: k
    k = k/2 + 1
    a(k) = 2*a(k) + 1
  end subroutine
  subroutine column(b, rows, k)
    integer :: rows, k, b(rows, *), r
    do r = 1, rows !@ parallel
      b(r, k) = 2*b(r, k) + r
    end do
  end subroutine
  subroutine gather(b, k)
    integer :: b(:, :), k, r
    do r = 1, 9 !@ parallel reduction(+: b)
      b(1 + mod(r, 3), k) = b(1 + mod(r, 3), k) + r
    end do
  end subroutine
  subroutine packed(a, k)
    integer :: a(n), k
    a(k) = k
  end subroutine
  subroutine slices(strided)
    integer :: strided(:), a(0:n), b(3, n), i
    a = 1
    b = 1
    do i = 1, n !@ parallel
      call bump(a, i)
      a(i - 1) = a(i - 1) + 1
    end do
    do i = 1, n !@ anti a 1
      call bump(k=i, a=a)
      b(1, i) = a(i)
    end do
    do i = 1, n !@ flow a 1
      call shift(a, i)
    end do
    do i = 1, n !@ flow a
      call moves_on(a, i)
    end do
    do i = 1, n !@ parallel
      call column(b, 3, i)
    end do
    do i = 1, n !@ flow b
      call column(b, 2, i)
      b(1, i) = 0
    end do
    ! Its own directive writes all of b.
    do i = 1, n !@ flow b
      call gather(b, i)
      b(1, i) = 0
    end do
    ! Each call would copy all of it in and out.
    do i = 1, n !@ output strided
      call packed(strided, i)
    end do
    print *, a, b
  end subroutine

  subroutine update(k)
    integer, intent(in) :: k
    field(:, k) = field(:, k) + k
    heap(k) = field(1, k)
  end subroutine
  integer function before(k)
    integer, intent(in) :: k
    before = field(1, k - 1)
  end function
  subroutine both(k)
    integer, intent(in) :: k
    field(1, k) = before(k)
  end subroutine
  subroutine grow(k)
    integer, intent(in) :: k
    heap = [heap, k]
  end subroutine
  subroutine unseen()
    integer :: a(n), i
    field = 1
    allocate(heap(n))
    do i = 1, n !@ parallel
      call update(i)
      a(i) = field(2, i) + before(i + 1)
    end do
    do i = 1, n !@ hidden-write field
      call update(i)
      a(i) = a(i) + before(i)
    end do
    do i = 1, n !@ hidden-write heap
      call update(i)
      a(i) = a(i) + heap(1)
    end do
    do i = 1, n !@ hidden-write field; hidden-write heap
      call update(1 + i/2)
    end do
    do i = 1, n !@ hidden-write field
      call both(i)
    end do
    do i = 1, n !@ hidden-write heap
      call grow(i)
    end do
    do i = 1, n !@ parallel
      call inner(i)
    end do
    do i = 1, n !@ hidden-read i
      call by_host()
    end do
    print *, a, field, heap
  contains
    subroutine inner(k)
      integer :: k
      a(k) = a(k) + k
    end subroutine
    subroutine by_host()
      a(i) = a(i) + 1
    end subroutine
  end subroutine

  subroutine apply(f)
    external :: f
    call f()
  end subroutine
  subroutine hosts()
    integer :: a(n), i, own, shown, handed
    do i = 1, n !@ parallel private(own) lastprivate(shown, handed)
      own = i
      shown = own
      handed = shown
      a(i) = handed
    end do
    call show()
    call apply(callback)
  contains
    subroutine show()
      integer :: i
      i = 1
      own = i
      print *, a, own, shown
    end subroutine
    subroutine callback()
      print *, handed
    end subroutine
  end subroutine
end module

program main
  use m
  integer :: a(2*n)
  a = 0
  call reductions()
  call slices(a(::2))
  call unseen()
  call hosts()
  print *, a
end
