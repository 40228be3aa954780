! What clauses and purity forbid or make needless.
module m
  implicit none
contains
  pure integer function first(p)
    integer, pointer, intent(in) :: p(:)
    !< internal
    first = p(lbound(p, 1))
    !>
  end function
  subroutine run()
    integer :: j, last, a(4)
    last = 0
    !$omp parallel do lastprivate(conditional: last)
    do j = 1, 4
      if (j == 2) then
        !< refused outline-directive
        last = j
        !>
      end if
    end do
    !$omp parallel do
    do j = 1, 4
      block
        integer :: i
        !<
        do i = 1, j
          a(j) = i
        end do
        !>
        a(j) = a(j) + i
      end block
    end do
    print *, last, a
  end subroutine
end module
program main
  use m
  integer, pointer :: p(:)
  allocate(p(2), source=7)
  print *, first(p)
  call run()
end
