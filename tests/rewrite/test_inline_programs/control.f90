program main
  implicit none
90 format (a, i4)
  integer :: i, k, a(3)
  k = 0; a = 1
  call callee_search(k); call callee_search(k); k = k + 1
  if (k > 0) call callee_search(k) ! a comment
  if (k < 0) call callee_nothing()
  i = 0
10 call callee_search(k)
  i = i + 1
  if (i < 2) go to 10
  do 20 i = 1, 3
    if (i == 2) go to 20
    a(i) = 4
20 call callee_search(a(i))
  outer: do i = 1, 3
    call callee_loops(k, &
      ! between the lines
      & i)
    if (k > 1000) exit outer
  end do outer
  do concurrent (i = 1:3)
    call callee_pure(a(i))
  end do
  call callee_jump(1, k)
  print 90, 'k', k
  print *, a
contains
  subroutine callee_search(n)
    integer, intent(inout) :: n
    integer :: i
    do 10 i = 1, 5
      if (i == 2) go to 10
      n = n + i
      if (n > 20) return
10  continue
    write (*, 90) n
    if (n > 15) go to 99
    n = n + 1
    return
90  format ('n =', i5, ' ! & ;')
99 end subroutine
  subroutine callee_nothing()
  end subroutine
  subroutine callee_loops(n, m)
    integer, intent(inout) :: n
    integer, intent(in) :: m
    integer :: i
    outer: do i = 1, 4
      pick: select case (i + m)
      case (3) pick
        cycle outer
      case (6)
        return
      case default pick
        n = n + i; if (n > 90) exit outer
      end select pick
    end do outer
    n = n + 1
  end subroutine
  pure subroutine callee_pure(x)
    integer, intent(inout) :: x
    integer :: t
    t = x
    if (t > 5) return
    x = t*2
  end subroutine
  subroutine callee_jump(x1, n)
    integer, optional :: x1
    integer :: n
    if (present(x1)) go to 5
    n = 0
5   n = n + 1
  end subroutine
end
