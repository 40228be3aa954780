! A local whose bound asks for its own kind gets its type first.
program p
  call callee(1)
  call callee(2)
contains
  subroutine callee(n)
    double precision :: x, y
    dimension x(kind(x)), y(3)
    x = n
    y = 1
    print *, sum(x), sum(y)
  end subroutine
end program
