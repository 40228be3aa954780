! Saved variables stay one, whether they are reached by a copy or by a call that remains.
module kinds
  implicit none
  integer, parameter :: wide = kind(1d0)
  type node
    integer :: n = 0
  end type
end module

! What the module is for.
module m
  implicit none
  integer, parameter, private :: depth = 2, slots = depth + 1
  type own
    integer :: n = 0
  end type
contains
  subroutine callee_count(k)
    use kinds, only: wp => wide, node
    integer, intent(out) :: k
    integer, parameter :: start = 10*slots
    integer :: i, calls = start, j  ! so far
    real(wp), save :: history(slots) = 0.5_wp
    real, allocatable :: work(:)
    type(node), save :: last
    character(len=depth), save :: word = 'ab'
    logical, save :: first = .true.
    save :: work
    if (first) allocate(work(0:2), source=1.0)
    first = .false.
    calls = calls + 1
    i = mod(calls, slots) + 1
    j = i - 1
    history(i) = history(i) + 1
    work(j) = 2*work(j)
    last%n = last%n + calls
    word = word(2:2)//word(1:1)
#ifdef OTHER
#if defined(OTHER) && \
    !defined(NEVER)
    calls = calls + 100
#endif
#endif
    k = calls
    print *, history, work, last, word
  end subroutine
  integer function callee_next()
    integer :: calls = 0
    calls = calls + 1
    callee_next = calls
  end function
  function callee_cell() result(p)
    integer, pointer :: p
    integer, target, save :: cell = 0
    p => cell
  end function
  subroutine callee_mine(k)
    integer, intent(inout) :: k
    integer, save :: mine = 0
    !$omp threadprivate(mine)
    mine = mine + 1
    k = max(k, mine)
  end subroutine
  subroutine callee_shared()
    integer, save :: total = 0
    !$omp critical
    total = total + 1
    if (total == 6) print *, 'six'
    !$omp end critical
  end subroutine
  subroutine callee_of_own_type()
    type(own), save :: kept
    kept%n = kept%n + 1
  end subroutine
  subroutine callee_outer(k)
    integer, intent(out) :: k
    integer, save :: calls = 7
    calls = calls + callee_next()
    k = calls
  end subroutine
  subroutine inside()
    integer :: k
    call callee_count(k)
    call callee_outer(k)
    print *, k
  end subroutine
end module
program main
  use m
  implicit none
  integer :: calls, i, most
  integer, pointer :: p
  procedure(callee_count), pointer :: still
  still => callee_count
  do i = 1, 2
    call callee_count(calls)
    call still(calls)
    call inside()
    call callee_outer(calls)
    print *, calls
    calls = callee_next()
    print *, calls
    p => callee_cell()
    p = p + 1
    call callee_old(calls)
    call callee_internal()
  end do
  most = 0
  !$omp parallel default(none) reduction(max: most) num_threads(2)
  call callee_mine(most)
  call callee_mine(most)
  !$omp end parallel
  !$omp parallel do default(none)
  do i = 1, 6
    call callee_shared()
  end do
  call callee_of_own_type()  != inline-saved
  print *, p, calls, most
contains
  subroutine callee_internal()
    integer, save :: seen = 0
    seen = seen + i
    print *, seen
  end subroutine
end
subroutine callee_old(k)
  implicit double precision (a-h)
  parameter (n = 3)
  dimension a(n), table(2)
  integer m(2) /4, 5/, one /1/
  save
  data (a(i), i = 1, n), table /n*1d0, 2.0, 3.0/
  a(2) = a(2) + table(2)
  m(1) = m(1) + one
  k = a(2) + m(1)
  print *, k
end
