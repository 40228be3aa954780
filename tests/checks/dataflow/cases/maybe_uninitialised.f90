! select: maybe-uninitialised
module perhaps
  implicit none
contains
  subroutine may_set(c, v)
    logical :: c
    real :: v
    if (c) v = 1
  end subroutine may_set
  subroutine show(v)
    real :: v
    print *, v
  end subroutine show
  subroutine die()
    error stop
  end subroutine die
  subroutine paths(c, n)
    logical :: c
    integer :: n, i
    real :: one, both, looped, called, checked, never, unknown, filled(n), whole(n)
    external :: elsewhere
    if (c) one = 1
    print *, one != maybe-uninitialised
    call show(one) != maybe-uninitialised
    if (c) then
      both = 1
      whole = 1
    else
      both = 2
    end if
    do i = 1, n
      looped = i
      filled(i) = i
    end do
    print *, looped != maybe-uninitialised
    print *, whole != maybe-uninitialised
    call may_set(c, called)
    print *, called != maybe-uninitialised
    if (c) then
      checked = 1
    else
      call die()
    end if
    call elsewhere(unknown)
    print *, both, filled, checked, never, unknown
  end subroutine paths
end module perhaps
