! What one copy imports or declares must not capture an external that another calls undeclared.
module m
contains
  subroutine bump(i)
    i = i + 1
  end subroutine
end module
subroutine callee_imports(i)
  use m
  twice = 1
  call bump(i)
  i = i + twice
end subroutine
subroutine callee_external(i)
  call bump(i)
  call twice(i)
end subroutine
subroutine bump(i)
  i = i + 7
end subroutine
subroutine twice(i)
  i = 2*i
end subroutine
subroutine backwards(i)
  call callee_external(i)
  call callee_imports(i)
end subroutine
program p
  i = 0
  call callee_imports(i)
  call callee_external(i)
  call backwards(i)
  print *, i
end program
