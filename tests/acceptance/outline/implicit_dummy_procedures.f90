! Dummies that only their calls show to be procedures: untyped, optional, and named as an intrinsic.
subroutine apply(f, sin, s, x)
  optional s
  !<
  x = f(x) + sin(x)
  if (present(s)) call s(x)
  !>
end subroutine
function square(x)
  square = x*x
end function
subroutine show(x)
  print *, x
end subroutine
program p
  external square, show
  interface
    subroutine apply(f, sin, s, x)
      external f, sin, s
      real f, sin
      optional s
    end subroutine
  end interface
  x = 3
  call apply(square, square, show, x)
end program
