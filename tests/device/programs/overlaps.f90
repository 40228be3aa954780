! Storage that is reached in part, or under several names.
module overlaps
  implicit none
  integer, parameter :: n = 6
  type :: pt
    integer :: x(n), y(n), k, z
  end type
  type :: own
    integer :: k
    integer, allocatable :: u(:), v(:)
  end type
  integer :: ma(n), ms
  integer, target :: mt(n)
contains
  subroutine case_other_component_while_running()
    type(pt) :: p
    integer :: i
    p = pt(1, 2, 3, 4)
    do i = 1, n
      p%y(i) = p%x(i)
    end do
    p%z = 9
    print *, p
  end subroutine

  subroutine inner(g)
    type(own) :: g
    integer :: i
    do i = 1, n
      g%v(i) = g%k
    end do
  end subroutine

  subroutine case_callee_maps_other_component()
    type(own) :: g
    integer :: i, t
    allocate (g%u(n), g%v(n), source=1)
    g%k = 0
    do t = 1, 2
      do i = 1, n
        g%u(i) = g%u(i) + 1
      end do
      g%k = t
      call inner(g)
    end do
    print *, g%u, g%v
  end subroutine

  subroutine inner2(p)
    type(pt) :: p
    integer :: i
    do i = 1, n
      p%y(i) = 5
    end do
  end subroutine

  subroutine case_callee_maps_the_parent()
    type(pt) :: p
    integer :: i, t
    p = pt(1, 2, 3, 4)
    associate (x => p%x)
    do t = 1, 2
      do i = 1, n
        x(i) = x(i) + 1
      end do
      call inner2(p)
    end do
    end associate
    print *, p
  end subroutine

  subroutine case_part_and_parent()
    type(pt) :: p
    integer :: i, t
    p = pt(1, 2, 3, 4)
    associate (x => p%x)
      do i = 1, n
        x(i) = x(i) + 1
      end do
      do i = 1, n
        p%y(i) = 7
      end do
    end associate
    print *, p
  end subroutine

  subroutine zero(a, k, m)
    integer :: k, m, a(k), i
    do i = 1, m
      a(i) = 0
    end do
  end subroutine

  subroutine zero2(a, k, m)
    integer :: k, m, a(k), i, j
    do i = 1, k
      do j = 1, m
        a(i) = j
      end do
    end do
  end subroutine

  subroutine zero3(a, k)
    integer :: k, a(k), i
    k = k - 1
    do i = 1, k
      a(i) = 3
    end do
  end subroutine

  subroutine zero4(a)
    integer :: a(0:), i
    do i = 1, ubound(a, 1)
      a(i) = 4
    end do
  end subroutine

  subroutine case_partial()
    integer :: a(n), k, i, b(n, 2), j
    character(3) :: c(n)
    complex :: z(n)
    a = 1; b = 1; c = 'abc'; z = (1, 2)
    call zero(a, n, 0)
    call zero2(a, n, 0)
    print *, a
    k = n
    call zero3(a, k)
    print *, a
    call zero4(a)
    print *, a
    do i = 1, n, 2
      a(i) = 8
    end do
    print *, a
    a = 1
    do i = 1, n
      if (i == 3) cycle
      a(i) = 9
    end do
    print *, a
    do j = 1, 2
      do i = j, n
        b(i, j) = 0
      end do
    end do
    print *, b
    do i = 1, n
      c(i) (1:1) = 'x'
      z(i)%re = 5
    end do
    print *, c, z
  end subroutine

  subroutine case_io()
    integer :: a(n), b(n), i
    character(200) :: text
    namelist /nl/ a
    do i = 1, n
      a(i) = i
    end do
    write (*, nl)
    text = '7,,8/'
    read (text, *) a
    do i = 1, n
      b(i) = a(i)
    end do
    write (text, *) (b(i), i=1, n)
    print *, trim(text)
    where (a > 4) a = 0
    do i = 1, n
      b(i) = a(i)
    end do
    forall (i=1:2) b(i) = 3
    do i = 1, n
      a(i) = b(i)
    end do
    print *, a
  end subroutine

  subroutine case_hidden_pointer()
    integer, pointer :: p(:), s
    integer, target :: k
    integer :: i, r(n)
    p => mt; s => k; k = 1
    do i = 1, n
      mt(i) = i + k
    end do
    s = p(2)
    p(3) = 0
    do i = 1, n
      r(i) = mt(i) + k
    end do
    k = 0
    do i = 1, n
      k = k + r(i)
    end do
    print *, r, s
  end subroutine

  subroutine bump()
    ms = ms + ma(2)
    ma(1) = 0
  end subroutine

  subroutine apply(f)
    interface
      subroutine f()
      end subroutine
    end interface
    call f()
  end subroutine

  subroutine case_procedures()
    procedure(bump), pointer :: q
    integer :: i, t
    q => bump
    ms = 1; ma = 1
    do t = 1, 2
      do i = 1, n
        ma(i) = ma(i) + ms
      end do
      call q()
      do i = 1, n
        ms = ms + ma(i)
      end do
      call apply(bump)
    end do
    print *, ma, ms
  end subroutine

  subroutine case_sentinel()
    integer :: a(n), b(n), i
    !$ integer :: c(n)
    a = 1; b = 2
    !$ c = 5
    do i = 1, n
      !$ a(i) = c(i)
      b(i) = a(i)
    end do
    !$ b = 0
    do i = 1, n
      a(i) = b(i) + a(i)
    end do
    print *, a
  end subroutine

  subroutine case_equivalence()
    integer :: a(n), b(2), i, k
    equivalence (a(2), b(1)), (k, a(5))
    do i = 1, n
      a(i) = i
    end do
    b(1) = k
    do i = 1, n
      a(i) = a(i)*2
    end do
    print *, b, k
  end subroutine

  subroutine case_private_then_shared()
    integer :: w(3), a(n), i, k
    do k = 1, 3
      w(k) = k
    end do
    do i = 1, n
      w(1) = i
      a(i) = w(1) + w(2)
    end do
    w(1) = 0
    do i = 1, n
      a(i) = a(i) + w(3)
    end do
    print *, a
  end subroutine

  subroutine case_private_is_not_a_write()
    integer :: w(3), a(n), i, k
    w = 4
    do i = 1, n
      w(1) = i
      a(i) = w(1)
    end do
    do k = 1, 1
      w(k) = 2
    end do
    print *, a, w
  end subroutine

  subroutine case_dead_component()
    type(pt) :: p
    integer :: i, a(n)
    p = pt(1, 2, 3, 4)
    do i = 1, n
      p%x(i) = i
    end do
    p%k = 5
    do i = 1, n
      a(i) = p%x(i) + p%k
    end do
    print *, a, p%z
  end subroutine

  subroutine case_scalar_twice()
    integer :: s, i, a(n), t
    a = 1; s = 0
    do t = 1, 2
      do i = 1, n
        s = s + a(i)
      end do
      do i = 1, n
        a(i) = a(i) + s
      end do
    end do
    print *, a, s
  end subroutine

  subroutine case_assigned_allocatables()
    integer, allocatable :: u(:), v(:)
    integer :: i, t
    allocate (u(0:n), v(0:n))
    u = 1
    v = 2
    do t = 1, 3
      do i = 1, n
        v(i) = u(i - 1) + t
      end do
      u = v
    end do
    print *, u
    v = [u, 5]
    do t = 1, 2
      do i = 1, n
        v(i) = v(i) + u(i)
      end do
      u = v
    end do
    print *, u
  end subroutine
end module
