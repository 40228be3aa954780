! select: unused-variable unused-import unused-routine
module supplies
  implicit none
  integer, parameter :: wp = kind(1d0), ik = 4, size_of = 3, spare = 0, passed_on = 1
  integer :: counter
  type :: vector
    real :: x
  end type vector
  type :: guard
  contains
    final :: release
  end type guard
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure fill
  end interface
contains
  real function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = a%x * b%x
  end function dot
  subroutine fill(v, x)
    type(vector), intent(out) :: v
    real, intent(in) :: x
    v%x = x
  end subroutine fill
  subroutine release(g)
    type(guard) :: g
  end subroutine release
end module supplies
module sizes
  integer, parameter :: rows = 2
end module sizes
module passes_on
  use supplies, only: spare
  use sizes
  integer :: exported
end module passes_on
module user
  use supplies, only: wp, passed_on, ik
  use supplies, only: spare != unused-import
  use supplies, only: counter != unused-import
  implicit none
  private
  public :: passed_on, work, object, operators, whole, idle_whole
  integer :: used_below
  integer :: hidden != unused-variable
  integer, bind(c) :: for_c
  type :: object
  contains
    procedure, nopass :: bound
    final :: finish
  end type object
  interface
    subroutine callback(n)
      import :: ik
      integer(ik) :: n
    end subroutine callback
  end interface
contains
  subroutine work(unused_dummy)
    use supplies, only: size_of, guard, counter
    use supplies, only: renamed => spare != unused-import
    integer :: unused_dummy, i, hidden, inside, listed
    integer :: shadowed != unused-variable
    integer, parameter :: constant = 1
    real :: a(size_of)
    real :: idle(2) != unused-variable
    type(guard) :: finalised
    namelist /group/ listed
    a = [(1.0_wp * i, i = 1, 3)]
    hidden = used_below + counter
    call helper()
    call inner()
    block
      integer :: local != unused-variable
    end block
  contains
    subroutine inner()
      integer :: shadowed
      shadowed = inside
    end subroutine inner
    subroutine forgotten() != unused-routine
    end subroutine forgotten
  end subroutine work
  subroutine operators()
    use supplies, only: vector, assignment(=)
    use supplies, only: operator(.dot.) != unused-import
    type(vector) :: v
    v = 1.0
  end subroutine operators
  subroutine whole()
    use sizes
    print *, rows
  end subroutine whole
  subroutine idle_whole()
    use sizes != unused-import
    use supplies
    print *, 1
  end subroutine idle_whole
  subroutine helper()
    call run(passed)
  end subroutine helper
  subroutine run(what)
    external :: what
    call what()
  end subroutine run
  subroutine passed()
  end subroutine passed
  subroutine bound()
  end subroutine bound
  subroutine finish(self)
    type(object) :: self
  end subroutine finish
  subroutine from_c() bind(c)
  end subroutine from_c
  recursive subroutine ping() != unused-routine
    call pong()
  end subroutine ping
  recursive subroutine pong() != unused-routine
    call ping()
  end subroutine pong
end module user
module parent
  use supplies, only: wp
  private
  integer :: for_child
  interface
    module subroutine later()
    end subroutine later
  end interface
end module parent
subroutine external_one()
end subroutine external_one
