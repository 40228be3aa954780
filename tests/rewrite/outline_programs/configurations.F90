#ifdef OTHER
#define WP 8
#define SIZE_ 4
#define SPAN(n) 0:n
#define SOURCE_ second
#define LEAVE_ go to 20
#else
#define WP 4
#define SIZE_ 3
#define SPAN(n) 1:n
#define SOURCE_ first
#define LEAVE_ continue
#endif
module lower
  implicit none
  integer :: common_name = 1
#ifdef OTHER
  integer :: rare = 7
#endif
end module

module m
#ifdef OTHER
  use lower, only: common_name
#endif
  implicit none
  integer :: level = 3
contains
  subroutine edges_in_branches()
    integer :: t, u
    t = 1
    u = 2
    !< t=inout u=inout
#ifndef OTHER
    t = 5
#endif
    print *, 'between'
#ifdef OTHER
    u = 6
#endif
    !>
    print *, t, u
#ifdef OTHER
    t = 8
#else
    !< t=out u=out
    t = 9
#endif
    u = t
    !>
    print *, t, u
  end subroutine

  subroutine guarded_locals()
#ifdef OTHER
    integer, parameter :: scale = 3
    integer :: work(scale), kept
#endif
    !$ integer :: id
    integer :: n, inactive_only
    inactive_only = 4
    !< work=local id=local inactive_only=in n=out
    n = 1
#ifdef OTHER
    work = inactive_only
    n = sum(work)*scale
#endif
    !$ id = 2
    !$ n = n + id
    !>
    !< internal
    n = n + 1
#ifdef OTHER
    kept = n
#endif
    !>
#ifdef OTHER
    print *, kept
#endif
    print *, n
  end subroutine

  subroutine by_macros(n)
    integer, intent(in) :: n
    real(WP) :: x, table(SIZE_)
    integer :: span(SPAN(n)), first, second
#ifdef OTHER
    integer :: rival(0:5)
#else
    integer :: rival(3)
#endif
    first = 1
    second = 2
    !< x=out table=local span=out rival=out first=in second=in
    table = 1
    x = sum(table)/7
    span = lbound(span, 1)
    print *, SOURCE_
    rival = lbound(rival, 1)
    !>
    print *, x, span, rival
  end subroutine

  subroutine cut_statements()
    integer :: i, n, a, b
    a = 2
    b = 3
    n = 0
    !< a=in b=in
#ifdef OTHER
    do i = 1, a
#else
    do i = 1, b
#endif
      n = n + i &
#ifdef OTHER
        + b &
#endif
        + 1
    end do
    !>
    print *, n
    !<
#ifdef OTHER
    if (a > 5) then
#endif
      n = 0
#ifdef OTHER
    end if
#endif
    !>
    print *, n
  end subroutine

  subroutine imports()
    use lower
#ifdef OTHER
    use lower, only: level => rare
#endif
    !<
    print *, common_name, level
    !>
  end subroutine

  subroutine sometimes_exported()
    use lower
    !< internal
    print *, common_name
#ifdef OTHER
    print *, rare
#endif
    !>
  end subroutine

  subroutine labels()
    integer :: n
    n = 1
    !<
    print 10, n
    LEAVE_
    n = 2
    !>
20  print *, n
#ifdef OTHER
10  format('other', i3)
#else
10  format('given', i3)
#endif
    !< refused outline-cpp
    n = 3
#ifdef OTHER
    go to 30
#endif
    !>
    n = 4
#ifdef OTHER
30  continue
#endif
    print *, n
  end subroutine

  subroutine guarded_loop()
    integer :: i, j
    do i = 1, 3
      !< refused outline-cpp
#ifndef OTHER
      do j = 1, 2
#endif
        if (i == 2) exit
#ifndef OTHER
      end do
#endif
      !>
      print *, i
    end do
  end subroutine

  subroutine later_definitions()
    integer :: n
#define STEP 2
    !<
    n = 1
    !>
    !< refused outline-cpp
    n = n + STEP
    !>
#undef STEP
    print *, n
  end subroutine

  subroutine passed_twice(old, new)
    integer :: old, new
    !< old=in new=inout
    new = old + 1
    !>
  end subroutine

  subroutine any_length(x, n)
    integer :: n, x(1)
    !< x=inout
    x = n
    !>
  end subroutine
end module

subroutine sometimes_typed()
#ifdef OTHER
  double precision x
#endif
  !< internal
  x = 1
  !>
  !< internal
  print *, x/3
  !>
end subroutine

program main
  use m
  integer :: k, list(3)
  call edges_in_branches()
  call guarded_locals()
  call by_macros(2)
  call cut_statements()
  call imports()
  call sometimes_exported()
  call labels()
  call guarded_loop()
  call later_definitions()
  k = 1
  call passed_twice(k, k)
  list = 9
  call any_length(list, 2)
  call sometimes_typed()
  print *, k, list
end program
