! select: aliased-arguments
module aliases
  implicit none
  type :: pair
    real :: a, b
  end type pair
  real :: global, table(2)
contains
  subroutine add(a, b, total)
    real :: a, b, total
    total = a
    total = total + b
  end subroutine add
  subroutine by_value(a, total)
    real, value :: a
    real :: total
    total = a
  end subroutine by_value
  subroutine targets(a, total)
    real, target :: a, total
    total = a
  end subroutine targets
  elemental subroutine negate(a, b)
    real, intent(in) :: a
    real, intent(out) :: b
    b = -a
  end subroutine negate
  subroutine divide(v, by)
    real :: v(:), by
    v = v / by
  end subroutine divide
  subroutine copy(n, from, to)
    integer :: n
    real :: from(n), to(n)
    to = from
  end subroutine copy
  subroutine set_a(p, v)
    type(pair) :: p
    real :: v
    p%a = v
  end subroutine set_a
  subroutine either(c, a, b)
    logical :: c
    real :: a, b
    if (c) then
      a = 1
    else
      b = 2
    end if
  end subroutine either
  subroutine optionally(wanted, a, b)
    logical :: wanted
    real :: a, b
    a = 1
    if (wanted) b = 2
  end subroutine optionally
  subroutine add_global(v)
    real :: v
    v = v + global
  end subroutine add_global
  subroutine add_first(v)
    real :: v
    v = v + table(1)
  end subroutine add_first
  subroutine show_global(v)
    real :: v
    print *, v, global
  end subroutine show_global
  subroutine calls(x, y, v, p, i, j, c)
    real :: x, y, v(8)
    real, target :: t
    type(pair) :: p
    integer :: i, j
    logical :: c
    external :: elsewhere
    call add(x, y, x) != aliased-arguments
    call add(x, x, y)
    call add((x), y, x)
    call add(v(i), y, v(i)) != aliased-arguments
    call add(v(i), y, v(j))
    call add(p%a, y, p%b)
    call add(total=p%a, a=p%a, b=y) != aliased-arguments
    call by_value(x, x)
    call targets(t, t)
    call negate(v, v)
    call divide(v, v(1)) != aliased-arguments
    call divide(v(2:), v(1))
    call copy(4, v, v) != aliased-arguments
    call copy(4, v, v(5))
    call copy(8, v([8, 7, 6, 5, 4, 3, 2, 1]), v)
    call add_first(table(2))
    call set_a(p, p%a) != aliased-arguments
    call set_a(p, p%b)
    call either(c, x, x)
    call optionally(.false., x, x)
    call optionally(.true., x, x) != aliased-arguments
    call add_global(global) != aliased-arguments
    call show_global(global)
    call elsewhere(x, x)
  end subroutine calls
end module aliases
