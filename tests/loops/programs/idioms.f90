module idioms
  implicit none
  private
  public :: blocks, counters, masks, strings, failures, workspaces, leftovers, again
  integer, parameter :: n = 24
  integer :: work(n), sums(n) = 0, kept(n) = 0, last = 0, spare = 0
  integer, allocatable :: heap(:)
contains
  subroutine blocks(size)
    integer, intent(in) :: size
    integer :: a(0:n), at, b
    a = 0
    do at = 3, n, size !@ parallel private(b)
      b = (at + size - 3)/size
      a(b) = a(b) + at
    end do
    do at = 3, n, size !@ flow a
      a(at/(size + 1)) = 2*a(at/(size + 1)) + at
    end do
    print *, a
  end subroutine
  subroutine counters(m)
    integer, intent(in) :: m
    integer :: a(3*n), i, k
    a = 0
    k = 3*n + 1
    do i = 1, m !@ parallel linear(k: -3)
      k = k - 1
      a(k) = i
      k = k - 2
      a(k) = -i
    end do
    print *, k
    k = 0
    do i = 1, m !@ flow k; output a
      if (i == 3) cycle
      k = k + 1
      a(k) = i
    end do
    k = 1
    do i = 1, m !@ flow a 1
      a(k + 1) = a(k) + i
      k = k + 1
    end do
    print *, a
  end subroutine
  subroutine masks()
    integer :: wet(n, n), w(n), u(n), v(n), a(n, n), i, j
    wet = reshape([(mod(i, 5), i = 1, n*n)], [n, n])
    a = 0
    u = 0
    v = 0
    do j = 1, n !@ parallel private(i, w)
      do i = 1, n !@ parallel
        if (wet(i, j) > 0) w(i) = j
      end do
      do i = 2, n !@ parallel
        if (wet(i, j) > 0) a(i, j) = w(i)
      end do
    end do
    do j = 1, n !@ flow u
      do i = 1, n !@ parallel
        if (wet(i, j) > 0) u(i) = j
      end do
      do i = 2, n !@ parallel
        if (wet(i, j) > 0) a(i, j) = a(i, j) + u(i - 1)
      end do
    end do
    do j = 1, n !@ flow v
      do i = 1, n !@ parallel
        if (wet(i, j) > 0) v(i) = j
        wet(i, j) = 1
      end do
      do i = 1, n !@ parallel
        if (wet(i, j) > 0) a(i, j) = a(i, j) + v(i)
      end do
    end do
    print *, a
  end subroutine
  subroutine strings()
    character(4) :: digits, names(n)
    integer :: i, back(n)
    do i = 1, n !@ parallel private(digits)
      write (digits, '(i0)') i
      names(i) = digits
      read (digits, *) back(i)
    end do
    print *, names, back
  end subroutine
  subroutine fatal(code)
    integer, intent(in) :: code
    print *, 'failed'
    if (code > 1) error stop
    call abort()
  end subroutine
  subroutine warn(code)
    integer, intent(in) :: code
    print *, 'odd'
    if (code > 1) error stop
  end subroutine
  subroutine search(code)
    integer, intent(in) :: code
    integer :: try
    do try = 1, 3 !@ io; leaves
      if (try == code) return
      print *, try
    end do
    error stop
  end subroutine
  subroutine finish()
    stop
  end subroutine
  subroutine failures(code)
    integer, intent(in) :: code
    integer :: i
    do i = 1, n !@ parallel
      if (i < code) call fatal(code)
      if (i == code) then
        print *, i
        stop 3
      end if
    end do
    do i = 1, n !@ io
      if (i < code) call warn(code)
    end do
    do i = 1, n !@ io
      if (i < code) call search(code)
    end do
    do i = 1, n !@ io; stop
      if (i < code) then
        print *, i
        call finish()
        error stop
      end if
    end do
    if (code > 0) then
      do i = 1, n !@ io
        print *, i
      end do
      error stop
    end if
  end subroutine
  subroutine load(j)
    integer, intent(in) :: j
    integer, save :: factor
    factor = 2*j
    work = factor
    heap(:) = j
  end subroutine
  subroutine keep(j)
    integer, intent(in) :: j
    kept = j
  end subroutine
  subroutine workspaces()
    integer :: j
    allocate(heap(3))
    do j = 1, n !@ parallel copyin(heap) threadprivate(factor, heap, work)
      call load(j)
      sums(j) = sum(work) + sum(heap)
    end do
    do j = 1, n !@ hidden-write kept
      call keep(j)
      sums(j) = sums(j) + kept(2)
    end do
    do j = 1, n !@ parallel private(spare) lastprivate(last)
      spare = j
      last = spare
    end do
    print *, sums
  end subroutine
  subroutine leftovers()
    print *, kept, last
  end subroutine
  subroutine remember()
    integer, save :: before = 0
    integer :: j
    print *, before
    do j = 1, n !@ parallel lastprivate(before)
      before = j
    end do
  end subroutine
  subroutine again()
    integer :: t, u
    call remember()
    call remember()
    call inner()
    print *, u
  contains
    subroutine inner()
      integer :: j
      do j = 1, n !@ parallel private(t) lastprivate(u)
        t = j
        u = t
      end do
    end subroutine
  end subroutine
end module
program main
  use idioms
  call blocks(4)
  call counters(20)
  call counters(0)
  call masks()
  call strings()
  call failures(0)
  call workspaces()
  call leftovers()
  call again()
end program
