! What calls, I/O and repeated execution do to a region's variables.
module m
  implicit none
  type t
    integer :: a(3) = 0
    integer, allocatable :: b(:)
  end type
  type(t) :: obj
contains
  integer function sidef(x)
    integer :: x
    x = x + 1
    sidef = x
  end function
  subroutine a1(n)
    integer :: n, i, k, ios, sz
    character(20) :: msg, fmt
    character(len=5) :: names(2)
    integer, allocatable :: w(:)
    logical :: ex
    type(t) :: v(2)
    integer :: big(300000)
    !$ integer :: tid
    !$ integer, external :: omp_get_thread_num
    k = 0; fmt = '(i3)'; msg = 'none'
    !<
    i = sidef(k)
    allocate(w(n), stat=ios, errmsg=msg)
    inquire(file='nope', exist=ex)
    write(names(1), fmt) i
    names(2) = 'x'
    v(1)%b = [1,2]
    v(2) = v(1)
    !>
    print *, k, ios, msg, ex, names, v(2)%b
    !<
    big = 2
    print *, sum(big)
    deallocate(w)
    !>
    !<
    allocate(w(2), source=3)
    print *, w
    !>
    !$omp parallel private(tid) num_threads(1)
    !< refused outline-variable
    !$ tid = omp_get_thread_num()
    !$ print *, tid
    k = 2
    !>
    !$omp end parallel
    do while (k < 5)
      !<
      k = k + 1
      i = k
      !>
    end do
    i = 0
5   continue
    !<
    if (i > 0) print *, sz
    sz = i + 10
    !>
    i = i + 1
    if (i < 3) goto 5
    associate (q => obj%a)
      !<
      q(1) = 4
      call peek()
      q(1) = 5
      !>
    end associate
    !<
    do i = 1, 5
#ifdef OTHER
      if (i == 2) cycle
      if (i == 4) exit
#endif
      print *, i
    end do
    !>
  end subroutine
  subroutine peek()
    print *, obj%a
  end subroutine
  recursive subroutine rec(n)
    integer, intent(in) :: n
    integer, save :: depth = 0
    integer :: mine
    !<
    mine = n
    if (n > 0) call rec(n - 1)
    print *, mine
    !>
    !< internal
    depth = depth + 1
    if (n == 2) call rec(0)
    print *, depth
    !>
  end subroutine
  subroutine outer()
    call s1(); call s2()
  contains
    subroutine s1()
      type loc
        integer :: i
      end type
      type(loc) :: z
      !< refused outline-variable
      z%i = 1
      !>
      print *, z
    end subroutine
    subroutine s2()
      integer :: j
      do j = 1, 2
      !<
      if (j == 2) return
      print *, j
      !>
      end do
    end subroutine
  end subroutine
end module
program main
  use m
  call a1(2); call rec(2); call outer()
end program
