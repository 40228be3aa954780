! The kind of an associate name is private to another module, and depends on cpp.
module fields
  implicit none
#ifdef OTHER
  integer, parameter, private :: wp = kind(1.0)
#else
  integer, parameter, private :: wp = kind(1d0)
#endif
  type, abstract :: base
    real(wp) :: scale = 3
  end type
  type, extends(base) :: field
    real(wp) :: v(2) = 1
  end type
  real(wp) :: level = 1
end module
module m
  use fields, only: field, level
  implicit none
contains
  subroutine run(f)
    type(field), intent(inout) :: f
    associate (v => f%v, by => f%scale, twice => 2*level)
      !<
      v = twice*v/by
      !>
    end associate
  end subroutine
end module
program main
  use m
  type(field) :: f
  call run(f)
  print *, f%v
end
