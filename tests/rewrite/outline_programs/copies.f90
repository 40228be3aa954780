! Several regions share one routine.
module m
  implicit none
  integer :: left(3) = 1, right(0:4) = 2, count = 0
contains
  subroutine tick()
    count = count + 1
  end subroutine

  subroutine first()
    integer :: i, t, s, kept
    real :: x
    character(3) :: word
    s = 0
    !< copy=sums t=out
    do i = 1, 3
      s = s + left(i)*2
    end do
    t = s + lbound(left, 1)
    x = 1.5
    word = 'ab'
    !>
    print *, s, x, word
    !< copy=ticks
    count = 5
    call tick()
    print *, count
    !>
    !< copy=ticks
    count = 6
    call tick()
    print *, count
    !>
    do i = 1, 3
      !< copy=leaves
      if (i == 2) exit
      kept = i
      !>
    end do
    print *, kept
    !< copy=aliases refused outline-variable
    count = 1
    call tick()
    print *, count
    !>
    !< copy=saves refused outline-unlike
    block
      integer :: calls = 0
      calls = calls + 1
      print *, calls
    end block
    !>
    !< copy=threads refused outline-unlike
    !$omp parallel do default(none) shared(left)
    do i = 1, 3
      left(i) = 4
    end do
    !>
  end subroutine

  subroutine second(n)
    integer, intent(in) :: n
    integer :: i, j, u, r, kept
    real :: y
    character(5) :: text
    r = n
    !< copy=sums
    do j = 1, 4
      r = r + right(j)*3
    end do
    u = r + lbound(right, 1)
    y = 2.5
    text = 'abcd'
    !>
    print *, u, j, y, text
    do j = 1, 3
      !< copy=leaves
      if (j == 3) exit
      kept = j
      !>
    end do
    print *, kept
    !< copy=aliases
    kept = 1
    call tick()
    print *, kept
    !>
    !< copy=saves
    block
      integer :: calls = 0
      calls = calls + 1
      print *, calls
    end block
    !>
    !< copy=threads
    !$omp parallel do default(none) shared(left)
    do i = 1, 3
      left(i) = 5
    end do
    !>
  end subroutine
end module

program main
  use m
  call first()
  call second(2)
  print *, left
end program
