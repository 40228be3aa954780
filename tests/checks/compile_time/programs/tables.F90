module sizes
  integer, parameter :: n = 30
  type :: cell
    integer :: c = 7
    character(2) :: tag = 'ab'
  end type cell
end module sizes

module bare
  use sizes
  implicit none
  integer :: i
  integer :: squares(n) = [(i*i, i = 1, n)], other = 4
  integer, parameter :: cubes(0:n - 1) = [(i**3, i = 1, n)]
  type(cell) :: pool(n, 2)
end module bare

module hidden
  use sizes
  implicit none
  private
  public :: bump, look
  integer :: i
  integer :: counts(n) = [(i, i = 1, n)]
  integer, parameter :: read_only(n) = [(2*i, i = 1, n)]
  character(3) :: names(n) = 'xy'
contains
  integer function bump(k)
    integer, intent(in) :: k
    counts(k) = counts(k) + 1
    bump = sum(counts) + len_trim(names(k))
  end function bump
  elemental integer function look(k)
    integer, intent(in) :: k
    look = read_only(k)
  end function look
end module hidden

subroutine outside(k)
  use bare, only: mine => squares, pool
  mine(k) = -mine(k)
  pool(k, 2)%c = pool(k, 2)%c + 1
end subroutine outside

subroutine several(k)
  use sizes
  implicit none
  integer :: k, i, j, a_is_set
  integer, parameter :: m = 2*n, base(n) = [(i, i = 1, n)], two = 2
  integer, parameter :: twice(*) = [(two*base(i), i = 1, n)]
  integer :: a(n) = [(i, i = 1, n)], b(-1:n) = [0, 0, (-i, i = 1, n)], c = 5
  integer, dimension(n, 2), save :: g = reshape([((i*j, i = 1, n), j = 1, 2)], [n, 2])
  real(8) :: halves(n) = 0.5d0*[(i, i = 1, n)]
  integer :: old(m), like(size(a))
  parameter (old = [(i, i = m, 1, -1)])
#ifdef OTHER
  integer :: extra
#endif
  ! The statements begin here.
#ifdef OTHER
  extra = a(3)
  a(3) = 2*extra
#endif
  a_is_set = k
  like = 1
10 a(k) = a(k) + b(k) + c + a_is_set
  if (a(k) < 20) go to 10
  g(k, 2) = g(k, 2) + twice(k)
  call inner
  print *, a, b, g, halves, old, size(twice)
contains
  subroutine inner
    halves(k) = halves(k) + base(k)
  end subroutine inner
end subroutine several

subroutine first(k)
  use sizes
  save
  integer :: a(n) = [(i, i = 1, n)]
  type(cell), dimension(0:n) :: cells, more
  type(cell) :: split
  dimension split(n)
  twice(j) = 2*j
  a(k) = twice(a(k))
  cells(k)%c = a(k)
  entry again(k)
  a(k) = a(k) + 1
  more(0)%c = more(0)%c + 1
  print *, a, cells, more, lbound(more), split
end subroutine first

recursive integer function deep(k) result(total)
  integer :: a(25) = [(i, i = 1, 25)]
  a(k) = a(k) + 1
  total = sum(a)
  if (k > 1) total = total + deep(k - 1)
end function deep

integer function threaded(k)
  use sizes
  integer, parameter :: table(n) = [(3*i, i = 1, n)]
  type(cell), save :: cells(n)
  threaded = table(k) + cells(k)%c
end function threaded

program main
  use hidden
  use sizes
  use bare, only: squares, cubes, pool
  implicit none
  integer :: k, total
  integer, external :: deep, threaded
  integer :: own(n) = [(k, k = 1, n)]
  type(cell) :: cells(n)
  total = 0
  !$omp parallel do reduction(+:total)
  do k = 1, n
    total = total + threaded(k)
  end do
  call again(3)
  do k = 1, 2
    call outside(k)
    call several(k)
    call first(k)
    block
      integer :: seen(n) = [(2*k, k = 1, n)]
      character(2) :: marks(n)
      type(cell), save :: kept(n)
      data marks /n*'m'/
      seen(k) = 0
      kept(k)%tag = marks(k)
      print *, seen, kept
    end block
    print *, bump(k), look(k), deep(3)
  end do
  print *, total, squares, cubes(total/100), pool, own, cells
end program main
