! A string and an array of one ENTRY stay where they are, while what both have is passed.
module m
contains
  subroutine start(x, label, work)
    real :: x, work(:)
    character(*) :: label
    logical :: fresh
    fresh = .true.
    go to 10
  entry resume(x)
    fresh = .false.
10  continue
    !<
    if (fresh) work(2) = len(label)
    x = x + 2
    !>
  end subroutine
end module
program p
  use m
  real :: w(2) = 0, y = 0
  call start(y, 'abc', w)
  call resume(y)
  print *, y, w
end program
