! Bounds, contiguity and presence carry over.
module m
  implicit none
  integer :: extent = 3
contains
  subroutine total(n, v)
    integer, intent(in) :: n, v(n)
    print *, sum(v)
  end subroutine

  subroutine changed_bounds(n, lo, a, b)
    integer :: n, lo, a(lo:n), b(lo:)
    integer :: work(n), wide(lo:extent, 2)
    character(n) :: text
    n = 1
    lo = 7
    extent = 1
    !<
    work = 1
    wide = 2
    text = 'abcdef'
    print *, size(work), lbound(a), ubound(a), lbound(b), lbound(wide), ubound(wide), text
    call total(2, wide(0, 2))
    !>
  end subroutine

  subroutine automatic(n, a)
    integer, intent(in) :: n
    real, intent(inout) :: a(:, :)
    real :: fixed(0:n), alike(size(a, 1)), least(max(1, n)), like(size(a, 1), size(a, 2))
    !< fixed=local alike=local least=local
    fixed = 1
    alike = 2
    least = 3
    print *, size(fixed), size(alike), size(least)
    !>
    !< like=local a=inout
    like = a
    a = like + 1
    !>
  end subroutine

  subroutine assumed_size(lda, a, v, t)
    integer :: lda, a(lda, *), v(0:*)
    integer, target :: t(*)
    integer, pointer :: p
    !< a=inout v=in
    a(2, 2) = v(0)
    call total(2, a(1, 2))
    !>
    lda = 1
    !<
    p => t(2)
    print *, a(2, 2), size(a, 1)
    !>
    p = 9
  end subroutine

  subroutine maybe(n, a, b, c, text, lo, d)
    integer :: n, lo
    integer, optional :: a(n), b(0:), d(lo:)
    integer, allocatable, optional :: c(:)
    character(*), optional :: text
    n = 0
    lo = 5
    !<
    if (present(a)) print *, a
    if (present(b)) print *, b(0)
    if (present(c)) c = [1]
    if (present(text)) print *, text
    !>
    !< internal
    if (present(d)) print *, lbound(d)
    !>
  end subroutine

  subroutine targets(c)
    use iso_c_binding, only: c_loc, c_ptr, c_f_pointer
    integer, contiguous, target :: c(:, :)
    integer, target :: grid(2, 2), line(4), one
    integer, pointer :: flat(:), p(:), q
    integer, pointer, contiguous :: tight(:)
    type(c_ptr) :: address
    grid = 1
    line = 2
    !<
    flat(1:4) => grid
    tight => line
    address = c_loc(line)
    call total(2, grid(1, 2))
    p(1:size(c)) => c
    !>
    flat(4) = 5
    tight(1) = 6
    p => line(2:4)
    q => one
    !<
    line(2) = 1
    p(1) = 8
    one = 1
    q = 2
    print *, line(2), one
    !>
    !< internal
    line(2) = 3
    p(1) = 4
    call total(2, line(2))
    !>
    call c_f_pointer(address, q)
    print *, grid, line, q
  end subroutine

  subroutine kinds(x)
    real(8), intent(in) :: x(:)
    integer, parameter :: wp = kind(1d0), table(3) = [1, 2, 3], n = size(table)
    integer, parameter :: same = kind(x)
    character(*), parameter :: greeting = 'hello'
    character :: old*4, olds(2)*3
    real(kind(x)) :: y
    real(same) :: z
    real*8 w
    double precision d
    complex(wp) :: c
    logical(1) :: flag
    enum, bind(c)
      enumerator :: red = 4, green
    end enum
    integer a
    dimension a(n)
    !<
    y = x(1)/3
    z = 1.0_wp/3
    w = z
    d = w
    c = cmplx(d, d, wp)
    flag = .true.
    old = greeting
    olds = greeting
    a = table + green
    !>
    print *, y, z, w, d, c, flag, old, olds, a
  end subroutine

  subroutine any_rank(x)
    integer :: x(..)
    !<
    print *, rank(x), size(x)
    !>
    select rank (x)
    rank (1)
      !<
      x(1) = 4
      !>
    end select
  end subroutine
end module

program main
  use m
  implicit none
  integer :: n, lo, a(6), b(4), g(2, 2)
  integer, allocatable :: c(:)
  real :: r(2, 3)
  a = 1; b = 2; g = 3; r = 4; n = 3; lo = 0
  call changed_bounds(n, lo, a, b)
  call automatic(2, r)
  n = 2
  call assumed_size(n, g, a, b)
  n = 2
  call maybe(n, lo=lo)
  n = 2; lo = 2
  call maybe(n, a, b(::2), c, 'text', lo, b)
  call targets(g)
  call kinds([1d0])
  call any_rank(a)
  print *, a, b, g, r, c
end program
