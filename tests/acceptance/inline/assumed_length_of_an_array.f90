! ALLOCATE with LEN=* names the length of an array, a component and a pointer alike.
program p
  implicit none
  type box
    character(len=5), allocatable :: tags(:)
  end type
  type(box) :: b
  character(len=5), pointer :: q
  call callee(b%tags, q, .true.)
  print *, b%tags, q, len(b%tags)
contains
  subroutine callee(s, r, wanted)
    character(len=*), allocatable :: s(:)
    character(len=*), pointer :: r
    logical, intent(in) :: wanted
    if (wanted) allocate (character*(*) :: s(0:2), r)
    s(:) = 'ab'
    r = 'cdefgh'
  end subroutine
end program
