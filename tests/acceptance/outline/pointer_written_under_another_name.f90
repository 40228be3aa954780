! A pointer that is written through nested associate names needs INOUT too.
module m
  type t
    integer :: k = 4
  end type
contains
  subroutine bump(items)
    class(t), pointer :: items(:)
    !<
    select type (own => items)
    type is (t)
      associate (k => own(1)%k)
        k = k + 1
      end associate
    end select
    !>
  end subroutine
end module
program p
  use m
  class(t), pointer :: q(:)
  allocate (q(2))
  call bump(q)
  print *, q%k
end program
