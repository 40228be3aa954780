module words
  integer, parameter :: n = 40
  character(2) :: known(n)
  data known /2*'aa', 38*'bb'/
end module words

subroutine strings(k)
  use words
  type pair
    integer :: a
    character(2) :: b
  end type pair
  character(4) :: a(n), grid(0:7, 6), loop(n), both(n, 2), part(n)
  character old(n)*2 /'x', 39*'y'/
  type(pair) :: pairs(n)
  integer :: lone, after(3), numbers(n)
  data lone, a(1), a(2), after /5, 'ab', 'toolong', 3*9/
  data grid /3*'a', 30*'b', 'c', 14*'d'/, (loop(i), i = n, 1, -1) /10*'p', 30*'q'/
  data ((both(i, j), j = 1, 2), i = 1, n) /5*'r', 75*'s'/
  data part(1)(2:3), part(3:n:2) /'uv', 4*'w', 15*'z'/
  data pairs(1) /pair(1, 'o')/, pairs(2:)%a /9*2, 30*-3/, (numbers(i), i = 1, n) /z'ff', 39*1/
  a(3:) = 'k'
  a(k)(4:4) = '!'
  known(k) = a(k)
  print *, a, grid, loop, both, old, part(1)(2:3), part(3:n:2), known
  print *, lone, after, pairs%a, pairs(1)%b, numbers
end subroutine strings

subroutine overlaid(k)
  integer :: whole(50), half(25), head, large(40)
  real :: bits(50), tail(2)
  equivalence (whole, bits), (whole(26), half), (head, half(2)), (tail, large(3))
  data half /25*4/, tail(1) /1.1/
  half(k) = half(k) + head
  head = head + 1
  print *, whole(26:), large(3)
end subroutine overlaid

program main
  character(3) :: mine(30)
  data mine /'a', 29*'b'/
  do k = 1, 2
    call strings(k)
    call overlaid(k)
  end do
  print *, mine
end program main
