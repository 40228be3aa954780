module m
  implicit none
  type node
    integer :: v = 7
    integer, allocatable :: w(:)
    type(node), pointer :: next => null()
  end type
  integer, target :: store(4) = [1, 2, 3, 4]
contains
  subroutine run(o, oa, out)
    integer, optional :: o, oa(0:)
    integer, intent(out) :: out(2)
    integer, allocatable :: a(:), u, ua(:)
    integer, pointer :: p, pa(:)
    integer :: k, plain(3)
    type(node) :: n, ns(2)
    type(node), target :: last
    type(node), pointer :: head
    k = 1; plain = 0; out = 2
    nullify(p, pa)
    call callee_optional(k)
    call callee_optional(k, o)
    call callee_optional(k, u, ua)
    call callee_optional(k, p, pa)
    call callee_optional(k, null())
    call callee_optional(k, y=plain)
    call callee_optional(k, x=k + 1, y=[1, 2])
    call callee_optional(k, y=oa)
    call callee_value()
    call callee_largest()
    call callee_largest(o)
    call callee_largest(u) != inline-mismatch
    u = 5; ua = [4, 5, 6]; p => store(2); pa => store(4:1:-1)
    call callee_optional(k, u, ua)
    call callee_optional(k, p, pa)
    call callee_value(u)
    call callee_value(k)
    call callee_allocate(a, 3)
    call callee_allocate(a, 5)
    call callee_allocate(n%w, 2)
    print *, a, lbound(a), n%w, u, k
    n%v = 1; ns%v = 2; ns(2)%w = [1]
    call callee_reset(n)
    call callee_reset_all(ns)
    print *, n%v, allocated(n%w), ns%v, allocated(ns(2)%w)
    allocate(head); head%next => last; last%v = 3
    call callee_advance(head, head%v)
    print *, head%v
    call callee_pointer(store)
    call callee_pointer(null())
    call callee_pointer(pa)
    call callee_target(plain)
    call callee_increment(slot(2))
    call callee_increment(callee_slot(3))
    p => callee_slot(1)
    do k = 1, 2
      call callee_locals(k)
      call callee_locals(out(k))
    end do
    print *, plain, store, p
  end subroutine
  subroutine callee_optional(k, x, y)
    integer, intent(inout) :: k
    integer, intent(in), optional :: x, y(:)
    if (present(x) .and. present(y)) then
      k = k + x*y(1)
    else if (present(x)) then
      k = k + x
    else if (.not. present(y)) then
      k = k + 100
    else
      k = k + y(2)
    end if
    call show(x, y)
    call show(b=y)
    if (.not. present(x)) return
    k = k + x
  end subroutine
  subroutine callee_largest(x)
    integer, intent(in), optional :: x
    print *, max(1, 2, x)
  end subroutine
  subroutine show(a, b)
    integer, intent(in), optional :: a, b(:)
    print *, present(a), present(b)
  end subroutine
  subroutine callee_value(x)
    integer, value, optional :: x
    if (present(x)) then
      x = x + 1
      print *, x
    end if
  end subroutine
  subroutine callee_allocate(x, n)
    integer, allocatable, intent(out) :: x(:)
    integer, intent(in) :: n
    allocate(x(0:n))
    x = n
  end subroutine
  subroutine callee_reset(x)
    type(node), intent(out) :: x
    x%v = x%v + 1
  end subroutine
  subroutine callee_reset_all(x)
    type(node), intent(out) :: x(:)
    x(1)%v = 0
  end subroutine
  subroutine callee_advance(p, v)
    type(node), pointer :: p
    integer, target :: v
    p => p%next
    v = v + 10
    print *, v
  end subroutine
  subroutine callee_pointer(p)
    integer, pointer, intent(in) :: p(:)
    if (associated(p)) p(1) = p(1) + 10
  end subroutine
  subroutine callee_target(x)
    integer, target :: x(:)
    integer, pointer :: q
    q => x(2)
    q = 8
  end subroutine
  subroutine callee_increment(x)
    integer :: x
    x = x + 1
  end subroutine
  function slot(i)
    integer, intent(in) :: i
    integer, pointer :: slot
    slot => store(i)
  end function
  function callee_slot(i) result(p)
    integer, intent(in) :: i
    integer, pointer :: p
    p => store(i)
  end function
  subroutine callee_locals(n)
    integer, intent(in) :: n
    integer, parameter :: ik = kind(n)
    integer(ik) :: work(n), total, twice(2*size(work))
    integer, allocatable :: grown(:)
    type(node) :: fresh
    allocate(grown(n))
    work = n; twice = 1; grown = fresh%v; fresh%v = 0
    total = sum(work) + sum(twice) + sum(grown)
    if (n > 1) return
    print *, total
  end subroutine
end module
program main
  use m
  integer :: out(2), three(3) = 3, nine = 9
  call run(out=out)
  call run(nine, three, out)
end
