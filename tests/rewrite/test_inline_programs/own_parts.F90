! Callees with internal procedures, types, enumerations and namelists of their own.
module m
  implicit none
  integer :: level = 0
#ifdef OTHER
  integer, parameter, private :: gain = 2
#else
  integer, parameter, private :: gain = 3
#endif
contains
  subroutine callee_host(x, n, by)
    integer, intent(in) :: n
    integer, intent(inout) :: x(n)
    integer, intent(in), optional :: by
    integer :: i, total
    integer, save :: calls = 0
    total = 0
    do i = 1, n
      call add(x(i))
    end do
    if (doubled(total) > 30) return
    x(1) = total + calls
  contains
    subroutine add(v)
      integer, intent(inout) :: v
      integer :: i
      calls = calls + 1
      if (v < 0) return
      do i = 1, 2
        v = doubled(v) - i
      end do
      if (present(by)) v = v + by
      total = total + v
    end subroutine
    integer function doubled(k)
      integer, intent(in) :: k
      level = level + 1
      doubled = 2*k
    end function
  end subroutine
  real function callee_mean(x)
    real, intent(in) :: x(:)
    call finish(size(x))
  contains
    subroutine finish(n)
      integer, intent(in) :: n
      real :: work(n)
      work = x
      callee_mean = sum(work)/n
    end subroutine
  end function
  subroutine callee_hands_out()
    call run(inner)
  contains
    subroutine inner()
      level = level + 100
    end subroutine
  end subroutine
  subroutine callee_inner_state()
    call inner()
  contains
    subroutine inner()
      integer :: k = 0
      k = k + 1
    end subroutine
  end subroutine
  subroutine run(action)
    external action
    call action()
  end subroutine
  subroutine callee_types(k)
    integer, intent(inout) :: k
    integer, parameter :: n = 2
    enum, bind(c)
      enumerator :: red = 3, green
    end enum
    type link
      type(item), pointer :: next => null()
    end type link
    type :: item
      type(link) :: to
      integer :: n(n) = n, k = green  ! its parts
    end type item
    type, extends(item) :: more
      real :: weight = 1
    end type
    type(item), target :: a, b
    type(more) :: c
    b = item(link(), [k, red], k=7)
    a%to%next => b
    k = sum(a%to%next%n) + a%k + c%item%n(1)
  end subroutine
  subroutine callee_settings(k)
    integer, intent(out) :: k
    integer :: width, height
    character(len=40) :: text
    namelist /settings/ width, height, level
    text = '&settings width=2, height=3 /'
    read (text, nml=settings)
    write (*, nml=settings)
    k = width*height
  end subroutine
  subroutine callee_pointer(k)
    integer, intent(inout) :: k
    procedure(grow), pointer :: step
    step => grow
    if (associated(step)) call step(k)
  end subroutine
  subroutine grow(k)
    integer, intent(inout) :: k
    k = k + 1
  end subroutine
  subroutine callee_gain(k)
    integer, intent(inout) :: k
    k = k*gain
  end subroutine
  subroutine crowded()
    integer :: width
    width = 1
    call callee_settings(width)  != hidden-name
    call callee_gain(width)
    print *, width
  end subroutine
end module
program main
  use m
  implicit none
  integer :: a(3) = [1, -2, 3], i, n, link
  link = 1
  do i = 1, 2
    call callee_host(a, 3, i)
    call callee_host(a(2:), 1)
    call callee_types(link)
  end do
  !$omp parallel num_threads(1)
  call callee_types(link)
  call callee_pointer(link)  != inline-unsupported
  !$omp end parallel
  print *, a, level, link, callee_mean([1.0, 2.0])
  call callee_hands_out()  != inline-unsupported
  call callee_inner_state()  != inline-unsupported
  call callee_settings(n)
  call callee_settings(n)
  call callee_gain(n)  != inline-cpp
  call callee_pointer(n)
  call crowded()
  print *, n
end
