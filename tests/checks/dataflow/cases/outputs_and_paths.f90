! select: intent-out-unset unreachable
module outputs
  implicit none
  type :: preset
    integer :: n = 0
  end type preset
  type :: pair
    real :: a, b
  end type pair
contains
  subroutine set(v)
    real :: v
    v = 1
  end subroutine set
  subroutine ignore(v)
    real :: v
  end subroutine ignore
  subroutine dummies(c, own, some, called, ignored, unknown, reset, freed, part, wild, inside)
    logical :: c
    real, intent(out) :: own, some, called, unknown, inside
    real, intent(out) :: ignored != intent-out-unset
    type(preset), intent(out) :: reset
    real, allocatable, intent(out) :: freed(:)
    type(pair), intent(out) :: part
    real, pointer, intent(out) :: wild != intent-out-unset
    external :: elsewhere
    own = 1
    if (c) some = 1
    call set(called)
    call ignore(ignored)
    call elsewhere(unknown)
    part%a = 1
    call inner()
  contains
    subroutine inner()
      inside = 1
    end subroutine inner
  end subroutine dummies
  real function forgotten(x) != intent-out-unset
    real :: x
    print *, x
  end function forgotten
  subroutine die()
    error stop
  end subroutine die
  subroutine may_die(c)
    logical :: c
    if (c) call die()
  end subroutine may_die
  real function unsupported()
    call die()
    return
  end function unsupported
  subroutine paths(c)
    logical :: c
    integer :: i
    call may_die(c)
    if (.false.) print *, 1
    do i = 1, 2
      if (c) exit
      cycle
      print *, 2 != unreachable
      print *, 3
    end do
    if (c) then
      call die()
      print *, 4 != unreachable
    end if
    if (c) then
      stop
      return
    end if
    do
      if (c) return
    end do
    print *, 5 != unreachable
  end subroutine paths
end module outputs
