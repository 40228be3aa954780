! Lengths that a compiler checks once it knows them, even in a branch that never runs.
module m
  implicit none
  character(len=4), target :: title = 'snow'
contains
  elemental integer function callee_code(word)
    character(len=*), intent(in) :: word
    callee_code = 0
    if (len(word) == 1) callee_code = iachar(word)
  end function
  subroutine callee_aim(n)
    integer, intent(in) :: n
    character(len=n), pointer :: view
    character(len=n) :: padded
    padded = 'x'
    if (n == 1) print *, ichar(padded)
    if (n /= len(title)) return
    view => title
    print *, view
  end subroutine
  subroutine callee_both(one, other)
    character(len=*), allocatable :: one, other(:)
    allocate(character(len=*) :: one, other(2))
  end subroutine
  subroutine callee_banner(word, n)
    character(len=*), intent(in) :: word
    integer, intent(in) :: n
    print *, spread(word, 1, n), len(word)
  end subroutine
  subroutine callee_held(word, n)
    integer, intent(in) :: n
    character(len=n), allocatable :: word
    print *, len(word)
  end subroutine
end module
program p
  use m
  implicit none
  character(len=3) :: names(2) = ['ice', 'fog']
  character(len=2), allocatable :: short
  character(len=5), allocatable :: long(:)
  character(len=:), allocatable :: any_length
  print *, callee_code(title)
  print *, callee_code(names)
  print *, callee_code(names(:)(2:2)) != inline-mismatch
  call callee_aim(4)
  call callee_aim(7)
  call callee_both(short, long)
  print *, len(short), len(long), size(long)
  call callee_banner(title // '!', 2)
  any_length = 'mist'
  call callee_banner(any_length, 2) != inline-mismatch
  call callee_held(short, 2)
  call callee_held(short, size(long)) != inline-mismatch
end program
