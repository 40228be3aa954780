module shapes
  implicit none
  integer, parameter :: n = 30, wp = kind(1d0)
  integer :: calls = 0, shared(n) = 3
  type :: cell
    integer :: c
    real :: w
  end type cell
  type :: row
    integer :: v(-2:n - 3)
  end type row
contains
  integer function next(k)
    integer, intent(in) :: k
    calls = calls + 1
    next = k + calls + shared(n + 1 - k)
  end function next
  pure function ramp(k) result(r)
    integer, intent(in) :: k
    integer :: r(n), i
    r = [(k*i, i = 1, n)]
  end function ramp
  subroutine dummies(a, p)
    integer, intent(out) :: a(0:)
    integer, pointer :: p(:)
    integer :: i
    a = [(i*i, i = 1, n)]
    p = [(-i, i = 1, n)]
  end subroutine dummies
  subroutine show(a)
    integer, intent(in) :: a(:)
    print '(*(i0,1x))', a
  end subroutine show
end module shapes

program main
  use shapes, m => n
  implicit none
  integer :: i, j, k, a(m), b(0:m + 1), g(m, 2), tri(36), values, filled, long(2*m + 3)
  integer(8) :: wide, w(m)
  integer, allocatable :: grown(:), matrix(:, :)
  integer, target :: t(m)
  integer, pointer :: p(:)
  real :: x(m), dx
  real(wp) :: y(m)
  character(3) :: words(m)
  type(cell) :: cells(m)
  type(row) :: r
  i = 2; values = 5; filled = 6; dx = 0.1
  a = [(mod(7*i, 11), i = 1, m)]  ! the index is also a live variable
  print *, i, a
  g(:, i) = (/ (i + 1, i = 1, m) /)
  g(m:1:-1, 1) = [(i, i = 0, m - 1)]
  print *, g
  b = [-1, (2*j, j = 1, size(a)), -2]
  print *, b
  long = 0
  long(2:2*m:2) = [(j, j = 3*m, 1, -3)]
  print *, long
  long = [b(0:2), (j, -j, j = 1, m)]
  print *, long
  g = reshape([((i + 100*j, i = 1, m), j = 1, 2)], shape(g))
  print *, g
  g = reshape([(i, i = 1, 2*m)], [m, 2], order=[2, 1])
  print *, g
  tri = [((10*i + j, j = 1, i), i = 1, 8)]
  print *, tri
  grown = [((10*i + j, j = 1, i), i = 1, 8)]
  print *, lbound(grown), grown
  grown = [grown(1:2), (i, i = 1, m)]
  print *, grown
  matrix = reshape([(i, i = 1, m)], [5, 6])
  print *, shape(matrix), matrix
  a = [(a(m + 1 - i), i = 1, m)]
  print *, a
  a = a + 2*[(i, i = 1, m)] - [(values + filled, i = 1, m)]
  print *, a
  t = a
  p => t(m:1:-1)
  t = [(p(i), i = 1, m)]
  print *, t
  associate (back => a(m:1:-1))
    a = [(back(i), i = 1, m)]
  end associate
  print *, a
  shared = [(next(i), i = 1, m)]
  print *, shared
  w = [(wide*1000000000, wide = 1, m)]
  print *, w
  x = [(0.25*i - 1, i = 1, m)]
  y = [real :: (i, i = 1, m)] + [(real(i, wp)/8, i = 1, m)]
  print *, x, y
  y = dx*[(1.5_wp*i, i = 1, m)]
  x = [(dx*i, i = 1, m)]
  print *, x, y
  a = [real :: (2.5*i, i = 1, m)]
  print *, a
  words = [character(2) :: (achar(64 + i)//'yz', i = 1, m)]
  print *, words
  words = [(achar(64 + i)//words(1), i = 1, m)]
  print *, words
  cells = [(cell(i, 0.1), i = 1, m)]
  cells%c = [(3*i, i = 1, m)]
  cells = [(cells(m + 1 - i), i = 1, m)]
  r%v = [(i, i = 1, m)]
  print *, cells, r
  if (i == 2) a = [(-i, i = 1, m)]
  if (i == 3) a = [(i, i = 1, m)]
  print *, a
  k = 0
10 a = [(i + k, i = 1, m)]; k = k + 1
  if (k < 3) go to 10
  do 20 i = 1, 2
20 g(:, i) = [(i*j, j = 1, m)]
  print *, a, g
  p(5:) => t
  call dummies(a, p)
  print *, a, t, ramp(2)
  call show([(i*3, i = 1, m)])
  if (sum([(i, i = 1, m)]) < 0) then
    print *, 'no'
  else if (maxval([(i, i = 1, m)]) == m) then
    print *, i
  end if
  !$omp parallel do default(none) shared(g)
  do j = 1, 2
    g(:, j) = [(i*j, i = 1, 2*m, 2)]
  end do
  !$omp parallel private(a)
  a = [(i, i = 1, m)]
  if (a(m) /= m) print *, 'lost'
  !$omp end parallel
  do concurrent (j = 1:2)
    g(:, j) = [(g(i, j) + 1, i = 1, m)]
  end do
  print *, g
end program main
