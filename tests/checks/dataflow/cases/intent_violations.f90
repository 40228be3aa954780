! select: intent-violation
module promises
  implicit none
  type :: box
    real :: a, b
    real, pointer :: p
    real, allocatable :: w(:)
  contains
    procedure :: clear
  end type box
  logical, parameter :: debugging = .false.
contains
  subroutine set(v)
    real :: v
    v = 0
  end subroutine set
  subroutine show(v)
    real :: v
    print *, v
  end subroutine show
  subroutine copy(v)
    real, value :: v
    v = 0
  end subroutine copy
  subroutine clamp(v, high)
    real :: v, high
    if (v > high) v = high
  end subroutine clamp
  subroutine input(v)
    real :: v
    read (*, *) v
  end subroutine input
  real function sneaky(v)
    real :: v
    sneaky = v
    v = 0
  end function sneaky
  subroutine hosting(v)
    real :: v
    call inner()
  contains
    subroutine inner()
      v = 1
    end subroutine inner
  end subroutine hosting
  subroutine forward(v)
    real :: v
    external :: elsewhere
    call elsewhere(v)
  end subroutine forward
  recursive subroutine down(n, v)
    integer :: n
    real :: v
    if (n > 0) then
      call down(n - 1, v)
    else
      v = 0
    end if
  end subroutine down
  subroutine scalars(x, y, n)
    real, intent(in) :: x, y
    integer, intent(in) :: n
    real :: own
    external :: elsewhere
    call set(x) != intent-violation
    call set((x))
    call show(x)
    call copy(x)
    call clamp(high=x, v=own)
    call clamp(y, 10.0) != intent-violation
    call input(x) != intent-violation
    own = sneaky(x) != intent-violation
    call hosting(x) != intent-violation
    call elsewhere(x)
    call forward(x)
    call down(n, x) != intent-violation
    call down(2, x) != intent-violation
    if (debugging) call set(x)
    call inner()
  contains
    subroutine inner()
      call set(x) != intent-violation
    end subroutine inner
  end subroutine scalars
  subroutine zero(n, v)
    integer :: n, i
    real :: v(*)
    do i = 1, n
      v(i) = 0
    end do
  end subroutine zero
  subroutine drop(v)
    real, allocatable :: v(:)
    if (allocated(v)) deallocate (v)
  end subroutine drop
  subroutine count_up(i)
    integer :: i
    do i = 1, 2
    end do
  end subroutine count_up
  subroutine arrays(a, w, n)
    real, intent(in) :: a(4)
    real, allocatable, intent(in) :: w(:)
    integer, intent(in) :: n
    call zero(4, a) != intent-violation
    call zero(n, a(2:)) != intent-violation
    call zero(0, a)
    call set(a(1)) != intent-violation
    call drop(w) != intent-violation
    call count_up(n) != intent-violation
  end subroutine arrays
  subroutine clear(self)
    class(box) :: self
    self%b = 0
  end subroutine clear
  subroutine set_target(b)
    type(box) :: b
    b%p = 0
  end subroutine set_target
  subroutine aim(p)
    real, pointer :: p
    nullify (p)
  end subroutine aim
  subroutine through_pointer(p)
    real, pointer :: p
    p = 1
  end subroutine through_pointer
  subroutine components(b, p)
    type(box), intent(in) :: b
    real, pointer, intent(in) :: p
    call set(b%a) != intent-violation
    call set(b%p)
    call set(b%w(1)) != intent-violation
    call set_target(b)
    call b%clear() != intent-violation
    call aim(b%p) != intent-violation
    call aim(p) != intent-violation
    call through_pointer(p)
    call set(p)
    associate (part => b%a)
      call set(part) != intent-violation
    end associate
  end subroutine components
  subroutine exchange(receiving, v)
    logical :: receiving
    real :: v
    if (receiving) then
      read (*, *) v
    else
      print *, v
    end if
  end subroutine exchange
  subroutine send_or_not(sending, v)
    logical :: sending
    real :: v
    call exchange(.not. sending, v)
  end subroutine send_or_not
  subroutine lettered(job, v)
    character(*) :: job
    real :: v
    if (job == 'read') v = 0
    if (index(job, 'x') > 0) v = 1
  end subroutine lettered
  subroutine replace(v, new)
    real :: v
    real, optional :: new
    if (.not. present(new)) return
    v = new
  end subroutine replace
  subroutine guards(x, c, d)
    real, intent(in) :: x
    logical, intent(in) :: c, d
    logical :: mode
    call exchange(.false., x)
    call exchange(.true., x) != intent-violation
    call exchange(c, x) != intent-violation
    if (.not. d) call exchange(d, x)
    mode = .false.
    call exchange(mode, x)
    call send_or_not(.true., x)
    call send_or_not(.false., x) != intent-violation
    call lettered('write', x)
    call lettered('read', x) != intent-violation
    call replace(x)
    call replace(x, 1.0) != intent-violation
  end subroutine guards
  subroutine private_copy(v)
    real :: v
    !$omp parallel firstprivate(v)
    v = v + 1
    !$omp end parallel
  end subroutine private_copy
  subroutine threads(x, y)
    real, intent(in) :: x, y
    !$omp parallel firstprivate(x)
    call set(x)
    !$omp end parallel
    call private_copy(y)
  end subroutine threads
end module promises
