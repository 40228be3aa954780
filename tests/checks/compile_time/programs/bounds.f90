! Sizes that a constant lists, and the lower bound of a value.
module extents
  implicit none
  integer, parameter :: dims(0:1) = [5, 6], cells = product(dims), bits = ishft(1, 5)
  type box
    integer :: v(dims(0), dims(1))
  end type
end module
program bounds
  use extents
  implicit none
  type(box) :: boxes(0:2)
  type(box), allocatable :: copies(:)
  integer :: a(cells), b(bits), i
  a = [(i, i = 1, cells)]
  b = [(-i, i = 1, bits)]
  do i = 0, 2
    boxes(i)%v = i
  end do
  associate (z => (boxes))
    print *, z(1)%v(1, 1)
  end associate
  copies = (boxes)
  print *, copies(1)%v(1, 1), a, b
end program
