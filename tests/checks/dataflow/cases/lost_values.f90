! select: intent-out-loses-value
module losses
  implicit none
  type :: config
    real :: dt
    integer :: steps = 0
    real, allocatable :: z(:)
  end type
contains
  subroutine start(c)
    type(config), intent(out) :: c
    c%steps = 1
  end subroutine
  subroutine restart(c)
    type(config), intent(inout) :: c
    c%steps = 1
  end subroutine
  subroutine drop(z)
    real, allocatable, intent(out) :: z(:)
  end subroutine
  subroutine structures()
    type(config) :: a, b, c, d, e
    real, allocatable :: z(:)
    a%dt = 1
    call start(a) != intent-out-loses-value
    b%dt = 1
    call restart(b)
    c%steps = 2
    call start(c)
    print *, a%dt, b%dt, c%steps
    allocate (d%z(2), e%z(2), z(2))
    call start(d) != intent-out-loses-value
    d%z(1) = 0
    call start(e)
    if (allocated(e%z)) e%z(1) = 0
    call drop(z) != intent-out-loses-value
    z(1) = 0
  end subroutine
  subroutine lookup(key, found)
    integer, intent(in) :: key
    real, intent(out) :: found
    if (key == 1) found = 2
  end subroutine
  subroutine positive(x, y)
    real, intent(in) :: x(:)
    real, intent(out) :: y(:)
    integer :: k
    do k = 1, size(x)
      if (x(k) > 0) y(k) = x(k)
    end do
  end subroutine
  subroutine masked(x, y)
    real, intent(in) :: x(:)
    real, intent(out) :: y(:)
    where (x > 0) y = x
  end subroutine
  subroutine both_sides(x, y)
    real, intent(in) :: x(:)
    real, intent(out) :: y(:)
    where (x > 0) y = x
    where (x <= 0) y = 0
  end subroutine
  subroutine first(y, n)
    integer, intent(in) :: n
    real, intent(out) :: y(:)
    y(1:n) = 1
  end subroutine
  subroutine kept(y, n)
    integer, intent(in) :: n
    real, intent(inout) :: y(:)
    y(1:n) = 1
  end subroutine
  subroutine caller(x, key, n)
    real :: x(8), a, b, c(8), d(8), e(8), f(8), g(8), h(8), i(8), j(n)
    integer :: key, n
    a = 0
    call lookup(key, a) != intent-out-loses-value
    b = 0
    call lookup(1, b)
    c = 0
    call positive(x, c) != intent-out-loses-value
    d = 0
    call masked(x, d) != intent-out-loses-value
    e = 0
    call both_sides(x, e)
    f = 0
    call first(f, 4) != intent-out-loses-value
    g = 0
    call first(g, 8)
    h = 0
    call first(h, n)
    i = 0
    call kept(i, n)
    j = 0
    call first(j, n)
    print *, a, b, c, d, e, f, g, h(1:n), i, j
  end subroutine
  subroutine masked_reader(x, z)
    real :: x(8), y(8), z(8)
    y = 0
    call masked(x, y)
    where (x > 0) z = 1 / y
  end subroutine
end module
