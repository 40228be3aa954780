! Every way out of a region, and the labels that it needs.
module m
  implicit none
contains
  subroutine named(n)
    integer, intent(in) :: n
    integer :: i, j, k, total, exit_status
    total = 0
    exit_status = 3
    outer: do i = 1, 4
      inner: do j = 1, 4
        !< total=inout
        do k = 1, 3
          if (k == 2) cycle
          if (j == 2) cycle inner
          if (j == 3 .and. i == 1) cycle outer
          if (total > 40) exit outer ! enough
          if (total == n) return
          if (k == 3) exit
          total = total + i*j
        end do
        if (j == 3) then; total = total + exit_status; exit; end if
        !>
        total = total + 1
      end do inner
    end do outer
    check: block
      !<
      if (total > 0) exit check
      !>
      total = -1
    end block check
    print *, total, i, j
  end subroutine

  subroutine jumps(n)
    integer, intent(in) :: n
    integer :: t, u, i
    character(4) :: text
    t = 0
    u = 1
    text = 'x'
10  continue
    !< u=inout
    t = t + 1
    if (t < 3) goto 10
    go to (20, 30), n
    if (n - 4) 40, 15, 99
15  u = 5
    read (text, *, err=30, end=20) u
    !>
    print *, 'fell'
20  print *, 20
30  print *, 30
40  print 50, t, u
    !<
45  t = t + 1
50  format (2i4)
    write (*, 60) t
    !>
    if (t < 6) go to 45
    do 70 i = 1, 3
      !<
      if (i == 2) go to 70
      write (*, fmt=60) i
      !>
70  continue
    !<
    do 80 i = 1, 3
      if (i == 2) go to 80
      print 50, i
80  end do
    !>
60  format ('t', i3)
    if (n == 1) go to 90
    !< refused outline-jump-in
    t = 0
90  print *, t
    !>
99 end subroutine

  integer function search(v)
    integer, intent(in) :: v(:)
    integer :: i
    !< search=out i=local
    search = 0
    do i = 1, size(v)
      if (v(i) < 0) error stop 'negative'
      search = i
      if (v(i) == 2) return
    end do
    !>
    search = -1
  end function

  subroutine only_on_the_way_out(n)
    integer, intent(in) :: n
    integer :: t, i
    t = 0
    do i = 1, 3
      !< t=out
      t = i
      if (i == n) exit
      !>
      t = 100
    end do
    print *, t
    select case (n)
    case (2)
      !<
      print *, 'two'; return
      !>
    end select
    print *, 'other'
  end subroutine

  subroutine alternate(n, *, *)
    integer, intent(in) :: n
    !<
    if (n == 1) return 2
    if (n == 2) return
    !>
    return 1
  end subroutine

  subroutine alternates()
    integer :: n
    do n = 1, 3
      !<
      call alternate(n, *10, *20)
      !>
      print *, 0
10    print *, 10
20    print *, 20
    end do
  end subroutine
end module

program main
  use m
  implicit none
  integer :: n
  do n = 1, 5
    call named(n*3)
    call jumps(n)
    call only_on_the_way_out(n)
    !< internal
    if (n == 4) cycle
    print *, search([1, n, 3])
    !>
  end do
  call alternates()
end program
