module m
  implicit none
  integer :: factor = 3, hits = 0, own = 0
  integer, parameter :: three = 3
  !$omp threadprivate(own)
contains
  subroutine callee_work(n, total)
    integer, intent(in) :: n
    integer, intent(out) :: total
    integer :: i, work(n), twice(0:2*size(work))
    own = n
    twice = 1
    do i = 1, n
      work(i) = i*factor + three
    end do
    total = sum(work) + own + sum(twice) + lbound(twice, 1)
    if (n > 30) return
    !$omp atomic
    hits = hits + 1
    !$omp critical (tally)
    total = total + 1
    !$omp end critical (tally)
  end subroutine
  subroutine callee_orphan(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(n)
    integer :: i, t
    !$omp do schedule(static)
    do i = 1, n
      t = i*2
      x(i) = x(i) + t
    end do
    !$omp end do
  end subroutine
  subroutine callee_team(x, n, total)
    integer, intent(in) :: n, x(:)
    integer, intent(inout) :: total
    integer :: i, t
    !$omp parallel do default(none) shared(x, n, factor) private(t) reduction(+:total)
    do i = 1, n
      t = x(i)*factor
      total = total + t
    end do
  end subroutine
  subroutine callee_flat(x, n)
    integer, intent(in) :: n
    integer, intent(inout) :: x(*)
    x(n) = x(n) + n
  end subroutine
  integer function callee_square(n)
    integer, intent(in) :: n
    integer :: t
    t = n*n
    callee_square = t + factor
  end function
  function callee_ramp(n) result(r)
    integer, intent(in) :: n
    integer :: r(n), i
    r = [(i, i = 1, n)]
  end function
  subroutine callee_quiet(k)
    !$ use omp_lib, only: omp_in_parallel
    integer, intent(inout) :: k
    !$ if (.not. omp_in_parallel()) k = k + 1
  end subroutine
end module
subroutine run(n)
  use m, only: callee_work, callee_orphan, callee_team, callee_flat, callee_square, callee_quiet
  use m, only: callee_ramp
  implicit none
  integer, intent(in) :: n
  integer :: a(40), b(n, 10), j, total
  total = 0; b = 0
  !$omp parallel do default(none) &
  !$omp& shared(a, b) reduction(+:total)
  do j = 1, 40
    call callee_work(j + 1, a(j))
    call callee_flat(b, j)
    total = total + sum(callee_ramp(j))
    if (callee_square(j) > 9) total = total + callee_square(j + 1)
  end do
  !$omp parallel default(private) shared(a)
  call callee_orphan(a, 40)
  !$omp single
  call callee_work(5, a(1))
  !$omp end single
  !$omp end parallel
  !$omp parallel sections
  call callee_work(3, a(2))
  !$omp section
  call callee_work(4, a(3))
  !$omp end parallel sections
  call callee_team(a, 20 + n, total)
  call callee_quiet(total)
  !$ call callee_work(2, a(4))
  !$ total = total + callee_square(2)
  print *, a, b, total
end subroutine
program main
  use m
  integer :: k, a(2)
  call run(4)
  !$omp parallel do firstprivate(factor)
  do k = 1, 2
    a(k) = callee_square(k) != inline-directive
  end do
  print *, hits, a
end
