! Brackets and sections that gfortran mishandles.
module m
  implicit none
  type bag
    integer, allocatable :: items(:)
  end type
contains
  subroutine callee_double(to, from)
    type(bag), intent(inout) :: to
    type(bag), intent(in) :: from
    to%items = [from%items, from%items]
    to%items(1) = size(from%items)
  end subroutine
  subroutine callee_count(all)
    type(bag), intent(in) :: all(:)
    print *, size(all(1)%items)
  end subroutine
  function callee_words() result(words)
    character(len=:), allocatable :: words(:)
    words = ['hail', 'rain']
  end function
  subroutine callee_any(values)
    class(*), intent(in) :: values(:)
    select type (each => values)
    type is (integer)
      print *, each(1)
    end select
  end subroutine
  subroutine callee_second(words)
    character(len=*), intent(in) :: words(:)
    print *, words(2)
  end subroutine
  subroutine narrow(values)
    class(*), intent(in) :: values(:)
    select type (values)
    type is (character(len=*))
      call callee_second(values) != inline-mismatch
    end select
  end subroutine
  subroutine callee_last(column)
    integer, intent(in) :: column(:)
    print *, ubound(column, 1)
  end subroutine
  subroutine first_column(grid)
    integer, intent(in) :: grid(2, *)
    call callee_last(grid(:, 1))
  end subroutine
  logical function callee_is_dense(x)
    real, intent(in) :: x(:)
    callee_is_dense = is_contiguous(x)
  end function
end module
program p
  use m
  implicit none
  type(bag) :: one, two(2)
  class(*), pointer :: aimed(:)
  class(*), allocatable :: held(:)
  type point
    real :: x = 0, y = 0
  end type
  type(point) :: points(3)
  one%items = [5, 6]
  call callee_double(one, (one))
  print *, one%items
  two = one
  if (size(one%items) == 0) call callee_count((two)) != inline-mismatch
  associate (words => callee_words())
    print *, words(2)
  end associate
  allocate(aimed(0:1), held(0:1), source=[7, 8])
  call callee_any(aimed)
  call callee_any(held) != inline-reshape
  call narrow(['hail', 'rain'])
  call first_column([1, 2, 3, 4])
  print *, callee_is_dense(points%x) != inline-mismatch
end program
