! select: use-after-deallocate uninitialised
module store
  implicit none
  type :: grid
    real, allocatable :: z(:)
    real, pointer :: p(:)
    integer :: n
    integer :: m = 0
  end type
  real, allocatable :: table(:)
  logical :: keep, wanted
contains
  subroutine finish()
    if (allocated(table)) deallocate (table)
  end subroutine
  subroutine renew()
    if (allocated(table)) deallocate (table)
    allocate (table(2), source=0.0)
  end subroutine
  subroutine perhaps_finish()
    if (.not. keep) deallocate (table)
  end subroutine
  subroutine report()
    print *, table(1)
  end subroutine
  subroutine wary_report()
    if (allocated(table)) print *, table(1)
  end subroutine
  subroutine clear(g)
    type(grid) :: g
    deallocate (g%z)
  end subroutine
  subroutine take(x)
    real :: x(:)
    x = 0
  end subroutine
  subroutine take_if_there(x)
    real, optional :: x(:)
    if (present(x)) x = 0
  end subroutine
  subroutine direct(a, b, c, d, p)
    real, allocatable :: a(:), b(:), c(:), d(:)
    real, pointer :: p
    deallocate (a, b, c, p)
    print *, size(a) != use-after-deallocate
    call take_if_there(b)
    call take(b) != use-after-deallocate
    deallocate (c) != use-after-deallocate
    if (wanted) p = 1 != use-after-deallocate
    if (.not. keep) deallocate (d)
    d(1) = 0 != use-after-deallocate
  end subroutine
  subroutine in_order(a, b, c, d, e)
    real, allocatable :: a(:), b(:), c(:), d(:), e(:)
    integer :: status
    if (.not. keep) deallocate (a)
    if (keep) print *, a
    if (wanted) print *, a
    deallocate (b)
    if (allocated(b)) print *, b
    deallocate (b, stat=status)
    call move_alloc(c, b)
    print *, b
    if (d(1) < 0) then
      deallocate (d)
      return
    end if
    deallocate (e)
    if (.not. allocated(e)) allocate (e(2), source=d(1))
    print *, d, e
  end subroutine
  subroutine two_groups(a, one, other)
    real, allocatable :: a(:)
    integer :: one(:), other(:)
    if (any(one == 0)) allocate (a(1))
    if (any(other == 0)) deallocate (a)
    if (any(one == 0)) deallocate (a)
  end subroutine
  subroutine turns(a, b, gs)
    real, allocatable :: a(:), b(:)
    type(grid) :: gs(2)
    integer :: k
    do k = 1, 2
      print *, a(k) != use-after-deallocate
      deallocate (a)
      allocate (b(2), source=1.0)
      print *, b, gs(k)%z
      deallocate (b, gs(k)%z)
    end do
  end subroutine
  subroutine dangling()
    real, allocatable, target :: a(:)
    real, pointer :: p(:)
    allocate (a(2), source=0.0)
    p => a
    deallocate (a)
    print *, p(1) != use-after-deallocate
  end subroutine
  subroutine second_name(p, a, b)
    real, pointer :: p(:), q(:), r(:)
    real, allocatable :: a(:), b(:)
    q => p
    r => p
    deallocate (p)
    allocate (r(1), source=0.0)
    print *, r(1)
    print *, q(1) != use-after-deallocate
    call move_alloc(a, b)
    print *, a(1) != use-after-deallocate
  end subroutine
  subroutine by_callee(g)
    type(grid) :: g
    call renew()
    print *, table(1)
    call perhaps_finish()
    print *, table(1)
    call finish()
    print *, table(1) != use-after-deallocate
    call clear(g)
    print *, g%z != use-after-deallocate
  end subroutine
  subroutine too_early(n)
    integer :: n, k
    real, allocatable :: a(:), b(:), c(:)
    type(grid) :: g
    a(:) = 0 != uninitialised
    g%z(1) = 0 != uninitialised
    call take_if_there(b)
    do k = 1, n
      if (k > 1) print *, c
      c = [1.0]
    end do
  end subroutine
  subroutine new_targets()
    type(grid), pointer :: g, h
    allocate (g, h)
    print *, g%m, allocated(g%z)
    print *, g%n != uninitialised
    call point(h)
    print *, associated(h%p)
  end subroutine
  subroutine point(g)
    type(grid) :: g
    nullify (g%p)
  end subroutine
end module
program main
  use store, only: renew, finish, report, wary_report
  call renew()
  call report()
  call finish()
  call wary_report()
  call report() != use-after-deallocate
end program
