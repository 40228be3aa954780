! A rename frees `step` for an external, while the caller imports `step` for another call.
module m
contains
  subroutine step(i)
    i = i + 1
  end subroutine
end module
subroutine callee_plain(i)
  use m
  call step(i)
end subroutine
subroutine callee_renaming(i)
  use m, small => step
  call small(i)
  call step(i)
end subroutine
subroutine step(i)
  i = i + 70
end subroutine
program p
  i = 0
  call callee_plain(i)
  call callee_renaming(i)
  print *, i
end program
