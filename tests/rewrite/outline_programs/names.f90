! Imports, procedures, groups and construct names keep their meaning.
module vectors
  implicit none
  integer, parameter :: rk = kind(1d0)
  integer :: level = 1, other = 2
  type :: vec
    real(rk) :: x = 0, y(0:2) = 0
    character(4) :: tag = 'none'
  contains
    procedure :: grow, dot
  end type
  type, extends(vec) :: more
    integer :: z = 3
  end type
  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure fill
  end interface
  interface write(formatted)
    module procedure show
  end interface
  abstract interface
    integer function unary(n)
      integer, intent(in) :: n
    end function
  end interface
contains
  type(vec) function add(a, b)
    type(vec), intent(in) :: a, b
    add%x = a%x + b%x
  end function
  real function dot(a, b)
    class(vec), intent(in) :: a, b
    dot = real(a%x*b%x)
  end function
  subroutine fill(a, n)
    type(vec), intent(inout) :: a
    integer, intent(in) :: n
    a%x = n
  end subroutine
  subroutine grow(self)
    class(vec), intent(inout) :: self
    self%x = self%x + level
  end subroutine
  subroutine show(v, unit, iotype, list, iostat, iomsg)
    class(vec), intent(in) :: v
    integer, intent(in) :: unit, list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(a)', iostat=iostat) v%tag
  end subroutine
  integer function square(n)
    integer, intent(in) :: n
    square = n*n
  end function
end module

module m
  integer :: level = 100, table(3) = 0
contains
  subroutine imports()
    use vectors
    implicit none
    type(vec) :: a, b
    !<
    a = 2
    b = a + a
    call b%grow()
    level = level + 1
    print *, a .dot. b
    !>
    !< b=in
    print *, b, b%dot(b)
    !>
  end subroutine

  subroutine renames()
    use vectors, only: other => level, level => other, point => vec, wp => rk
    use, intrinsic :: iso_fortran_env, only: output_unit, int64
    type(point) :: p
    integer(int64) :: big
    !<
    other = other*10 + level
    p%x = 1.0_wp/3
    big = 2_int64**40
    write (output_unit, *) other, p%x, big
    !>
  end subroutine

  subroutine implied()
    implicit double precision (a-h), character*3 (s)
    dimension a(3), k(3)
    parameter (third = 0.25, n = 3)
    !<
    a = [(i*third, i=1, n)]
    forall (j=1:n) k(j) = j
    s = 'abcdef'
    print *, (k(l), l=1, n), outside(1.0)
    !>
    print *, a, s
  end subroutine

  subroutine never_declared()
    implicit character*2 (c)
    !< internal
    t = 1
    c = 'abc'
    call look()
    !>
    !< c2=local
    c2 = 'xyz'
    print *, c2
    !>
  contains
    subroutine look()
      print *, t, c
    end subroutine
  end subroutine

  subroutine formulas(x)
    real :: x, scale, f, g, u
    integer :: i
    f(u) = scale*u
    g(u, i) = f(u)**i + h(u)
    h(v) = v + 1
    scale = 2
    !<
    x = g(x, 2)
    scale = 3
    x = x + f(1.0)
    !>
    print *, x, f(1.0)
  end subroutine

  subroutine groups()
    integer :: i, v(2)
    real :: r
    character(40) :: text
    namelist /settings/ i, v
    namelist /settings/ r, level
    i = 1; v = 2; r = 3
    text = '&settings i=5 /'
    !< i=inout
    read (text, nml=settings)
    !>
    !< i=in
    write (*, settings)
    !>
  end subroutine

  subroutine procedures(f, g, h, s, absent)
    use vectors, only: unary, square
    procedure(unary) :: f
    interface
      integer function g(n)
        integer, intent(in) :: n
      end function
    end interface
    abstract interface
      integer function own(n)
        integer, intent(in) :: n
      end function
    end interface
    real, external :: h
    external s
    procedure(own), optional :: absent
    procedure(unary), pointer :: p
    intrinsic sqrt
    !<
    print *, f(2), g(3), h(4.0), present(absent), sqrt(4.0)
    call s()
    p => square
    !>
    !<
    print *, p(5)
    !>
  end subroutine

  subroutine storage()
    integer :: a, b(2), whole(2), half
    real :: unused
    common /block/ a, unused, b
    equivalence (whole(2), half)
    !< a=inout
    a = 1
    !>
    !<
    a = a + 1
    call touch()
    b(1) = a
    !>
    whole = 0
    !< internal
    half = 1
    whole(2) = whole(2) + 1
    print *, half
    !>
    !<
    half = 7
    !>
    print *, a, b, whole
  end subroutine

  subroutine associations(n)
    use vectors, only: vec, more
    integer, intent(in) :: n
    type(vec) :: s
    class(vec), allocatable :: c
    integer :: grid(3, 0:2), i
    integer, allocatable :: list(:)
    grid = 1
    list = [1, 2]
    associate (x => s%x, y => s%y, tag => s%tag, third => s%y(0) + 1, l => list, w => 'ab'//'c')
      !<
      x = third/3
      y(0) = lbound(y, 1) + 1
      tag = w
      l = l + 1
      !>
      !<
      x = 2
      s%x = s%x + 1
      s%y(1) = x
      !>
    end associate
    associate (column => grid(:, n), t => table)
      !<
      column(1) = 5
      grid(1, 1) = grid(1, 1) + 1
      t(1) = column(1)
      table(2) = table(1)
      !>
    end associate
    i = 1
    associate (cell => grid(i, 0))
      i = 2
      !< refused outline-variable
      cell = 8
      grid(1, 0) = grid(1, 0) + cell
      !>
    end associate
    allocate (more :: c)
    select type (c)
    type is (more)
      !<
      c%z = c%z + 1
      !>
    end select
    select type (d => c)
    class is (more)
      !<
      print *, d%z
      !>
    end select
    !<
    select type (c)
    class is (more)
      associate (z => c%z, n => n + 1)
        print *, z, n
      end associate
    end select
    block
      use vectors, only: square
      integer :: i, own(n)
      i = square(3)
      own = i
      print *, own
    end block
    !>
    !< c=inout list=inout grid=inout s=in
    select type (d => c)
    type is (more)
      associate (z => d%z, l => list, copy => (s%x))
        z = 8
        l = l + int(copy)
      end associate
    end select
    associate (row => grid(1, :))
      associate (cell => row(2))
        cell = 4
      end associate
    end associate
    !>
    block
      use vectors, only: twice => square
      integer, parameter :: two = 2
      integer :: inner(two), t
      !<
      t = twice(4)
      inner = t*two
      !>
      print *, inner
    end block
    print *, s%x, s%y, s%tag, grid, list, table, i
  end subroutine
end module

subroutine touch()
  integer :: a, b(2)
  common /block/ a, unused, b
  a = a*10
  b = 3
end subroutine

function outside(x)
  outside = x + 1
end function

program main
  use m
  use vectors, only: square
  external outside, touch
  real :: outside, x = 1
  call imports()
  call renames()
  call implied()
  call never_declared()
  call formulas(x)
  call groups()
  call procedures(square, square, outside, touch)
  call storage()
  call associations(1)
end program
