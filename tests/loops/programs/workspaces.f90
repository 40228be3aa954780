! Variables that only this file can name, and the less plain ways in which they are used.
module workspaces
  use iso_c_binding
  implicit none
  private
  public :: run, report, reporter
  type bundle
    real, allocatable :: a(:)
  end type
  type ticket
    integer :: i
  contains
    final :: punch
  end type
  type(bundle) :: held
  real :: named(3)
  real, allocatable :: fixed(:), moving(:)
  integer :: level, length, handed, listed, punched(0:64) = 1, sizes(0:64) = 1
contains
  subroutine use_held(x)
    real :: x
    held%a(:) = x
    x = sum(held%a)
  end subroutine

  subroutine use_named(x)
    real :: x
    x = sum(named)
  end subroutine

  subroutine use_level(x)
    real :: x
    x = x + level
  end subroutine

  subroutine use_fixed(x)
    real :: x
    fixed(:) = x
    x = fixed(0)
  end subroutine

  subroutine use_moving(x)
    real :: x
    moving(:) = x
    x = moving(3) + lbound(moving, 1)
  end subroutine

  subroutine punch(t)
    type(ticket) :: t
    punched(t%i - 1) = punched(t%i - 1) + 1
  end subroutine

  subroutine travel(i)
    integer :: i
    type(ticket) :: t
    t%i = i
    punched(i) = 2*punched(i)
  end subroutine

  pure integer function size_before(i)
    integer, intent(in) :: i
    size_before = sizes(i - 1)
  end function

  subroutine grow(i)
    integer :: i
    real :: room(size_before(i))
    sizes(i) = size(room) + 1
  end subroutine

  pure integer function last_length()
    last_length = length
  end function

  subroutine report()
    real :: room(last_length())
    namelist /all/ listed
    print *, size(room), punched, sizes
    write (*, all)
  end subroutine

  subroutine show_handed()
    print *, handed
  end subroutine

  type(c_funptr) function reporter()
    reporter = c_funloc(show_handed)
  end function

  subroutine run(y, low)
    real :: y(64)
    integer :: low, i, pair(2)
    allocate (held%a(low:low + 3), fixed(0:low), moving(low:low + 3))
    do i = 1, 64  !@ parallel copyin(held) threadprivate(held)
      call use_held(y(i))
    end do
    do i = 1, 64  !@ parallel copyin(fixed) threadprivate(fixed)
      call use_fixed(y(i))
    end do
    do i = 1, 64  !@ hidden-write moving
      call use_moving(y(i))
    end do
    deallocate (held%a, fixed, moving)
    associate (first_copy => named)
      do i = 1, 64  !@ hidden-read named
        first_copy = y(i)
        call use_named(y(i))
      end do
    end associate
    do i = 1, 64  !@ hidden-read level
      do level = 1, 3  !@ hidden-read level; rounding y
        call use_level(y(i))
      end do
    end do
    do i = 1, 64  !@ hidden-write punched
      call travel(i)
    end do
    do i = 1, 64  !@ hidden-write sizes
      call grow(i)
    end do
    do i = 1, 64  !@ parallel lastprivate(length, handed)
      length = i
      handed = i
      y(i) = y(i) + length + handed
    end do
    do i = 1, 64  !@ output listed
      listed = i
    end do
    pair = 0
    do i = 1, 64  !@ flow pair 1
      pair = pair + 1
      y(i) = y(i) + pair(1)
    end do
  end subroutine
end module

subroutine log_once(x)
  real :: x
  integer :: k
  k = 0
  go to 20
10 print *, x
  k = k + 1
20 if (k < 1) go to 10
end subroutine

program main
  use iso_c_binding
  use workspaces
  implicit none
  procedure(), pointer :: show
  real :: y(64)
  integer :: i
  y = 1
  call run(y, 1)
  call run(y, 2)
  call report()
  call c_f_procpointer(reporter(), show)
  call show()
  do i = 1, 64  !@ io
    call log_once(y(i))
  end do
end program
