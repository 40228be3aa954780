! select: uninitialised
! A structure may say that it holds nothing, and an empty array is never read.
module containers
  implicit none
  type list
    logical :: ready = .false.
    integer :: count = 0
    real :: first, items(9)
  end type
contains
  logical function is_ready(l)
    type(list), intent(in) :: l
    is_ready = l%ready
  end function
  subroutine guarded(l)
    type(list), intent(in) :: l
    integer :: i, n
    if (l%ready) print *, l%first
    if (is_ready(l)) print *, l%first
    n = l%count
    do i = 1, n
      print *, l%items(i)
    end do
    print *, sum(l%items(:l%count))
    if (.not. l%ready) return
    print *, l%first
  end subroutine
  subroutine unguarded(l)
    type(list), intent(in) :: l
    if (l%ready) print *, l%count
    print *, l%first
  end subroutine
  subroutine each(ls)
    type(list), intent(in) :: ls(:)
    integer :: i
    do i = 1, size(ls)
      print *, ls(i)%first
    end do
  end subroutine
  subroutine lists()
    type(list) :: one, other, several(2)
    call each(several) != uninitialised
    call guarded(one)
    call unguarded(other) != uninitialised
  end subroutine

  subroutine whole(n, a)
    integer, intent(in) :: n
    real, intent(in) :: a(n)
    print *, sum(a)
  end subroutine
  subroutine section(n, a)
    integer, intent(in) :: n
    real, intent(in) :: a(*)
    print *, a(1:n)
  end subroutine
  subroutine from_zero(n, a)
    integer, intent(in) :: n
    real, intent(in) :: a(0:n)
    print *, a(0:n)
  end subroutine
  subroutine arrays()
    real :: a(3)
    call whole(0, a)
    call section(0, a)
    call whole(3, a) != uninitialised
    call section(1, a) != uninitialised
    call from_zero(0, a) != uninitialised
  end subroutine
end module
