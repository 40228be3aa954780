! In one configuration the macro names a BLOCK's variable, which hides the host's.
#ifdef OTHER
#define BUMP x = x + 1
#else
#define BUMP y = y + 1
#endif
program p
  implicit none
  integer :: x = 1, y = 10
  call callee()  != inline-cpp
  print *, x, y
contains
  subroutine callee()
    block
      integer :: x
      x = 5
      BUMP
      print *, x
    end block
  end subroutine
end program
