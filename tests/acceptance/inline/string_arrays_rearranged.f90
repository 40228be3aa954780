! Arrays of strings keep their length through PACK, MAXVAL and a stride.
! expect: either
program p
  implicit none
  character(3) :: names(3) = ['co2', 'n2o', 'ch4']
  character(:), allocatable :: held(:)
  held = names
  call callee(['ab', 'cd'])
  call callee(names([3, 1]))
  call callee(held // 'x')
  call callee(held)
contains
  subroutine callee(labels)
    character(*), intent(in) :: labels(:)
    print *, pack(labels, labels > 'b'), maxval(labels), labels(2:1:-1)
  end subroutine
end program
