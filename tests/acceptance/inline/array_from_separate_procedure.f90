! A submodule passes its parent's array, whose bounds are declared there.
module m
  integer, parameter :: n = 3
  integer :: table(0:n, 2) = 1
  character(n) :: title(2) = 'abc'
  interface
    module subroutine run(own)
      character(4) :: own
    end subroutine
  end interface
end module
submodule(m) body
contains
  module procedure run
    call callee(table, title, own)
  end procedure
end submodule
subroutine callee(a, s, t)
  integer :: a(8)
  character(3) :: s(2)
  character(4) :: t
  print *, a(6), s(2), t
end subroutine
program p
  use m
  call run('wxyz')
end program
