! Private names become public where no user of the module has another meaning for them.
module closed
  implicit none
  private
  public :: callee_step, callee_clash, report
  type tally
    integer :: n = 0
  end type
  interface twice
    module procedure twice_integer
  end interface
  type(tally) :: total
  integer :: taken = 0, scratch = 5
contains
  subroutine callee_step(k)
    integer, intent(in) :: k
    type(tally) :: before
    before = total
    total%n = before%n + twice(k) + scratch
    call note()
  end subroutine
  subroutine callee_clash()
    taken = taken + 1
  end subroutine
  integer function twice_integer(k)
    integer, intent(in) :: k
    twice_integer = 2*k
  end function
  subroutine note()
    print *, 'noted'
  end subroutine
  subroutine report()
    print *, total, taken
  end subroutine
end module
module open
  implicit none
  integer, private :: left = 1, level = 2, right = 3
  integer :: scratch = 9, unused
  type, private :: box
    integer :: v = 4
  end type
  private :: scratch, unused
contains
  subroutine callee_raise()
    type(box) :: b
    level = level + b%v + scratch
    print *, level
  end subroutine
  subroutine callee_plain(k)
    integer, intent(inout) :: k
    integer :: total
    total = 2*k
    k = total
  end subroutine
end module
module relay
  use closed
end module
subroutine bystander()
  use relay
  taken = 0.5
  print *, taken
end subroutine
program main
  use closed
  use open
  implicit none
  integer :: left = 1, unused = 0
  call callee_plain(left)
  call callee_step(2)
  call callee_raise()
  call callee_step(left)
  call callee_clash()  != private-name
  call bystander()
  call report()
  print *, unused
end
