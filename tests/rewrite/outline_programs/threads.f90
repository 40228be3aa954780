! Regions inside OpenMP regions, and round them.
module m
  implicit none
  integer :: scratch, mine
  !$omp threadprivate(mine)
contains
  subroutine within(n)
    integer, intent(in) :: n
    integer :: i, j, t, total, a(n), last, seed, work(n)
    total = 0
    seed = 3
    !$omp parallel do default(none) shared(a) firstprivate(seed, n) private(t, scratch, work) &
    !$omp reduction(+:total) lastprivate(last)
    do i = 1, n
      !< j=local t=local i=in
      a(i) = 0
      if (i == 2) cycle
      t = seed
      do j = 1, i
        t = t + j
      end do
      scratch = t
      work = scratch
      mine = work(1)
      a(i) = mine
      total = total + t
      last = t
      !>
    end do
    !$omp end parallel do
    print *, total, sum(a), last
  end subroutine

  subroutine round(n)
    !$ use omp_lib, only: omp_get_max_threads
    integer, intent(in) :: n
    integer :: i, t, total, a(n), threads
    !< n=in
    total = 0
    threads = 1
    !$ threads = omp_get_max_threads()
    !$omp parallel do shared(n) private(t) reduction(+:total)
    do i = 1, n
      t = i*i
      a(i) = t
      total = total + t
    end do
    !>
    !$omp end parallel do
    print *, total, sum(a), threads
    !$omp parallel
    !<
    !$omp single
    t = 5
    !$omp end single
    !$omp do reduction(+:total)
    do i = 1, n
      total = total + t
    end do
    !$omp end do
    !>
    !$omp critical
    !<
    a(1) = a(1) + 1
    !>
    !$omp end critical
    !$omp end parallel
    print *, total, a(1)
  end subroutine

  subroutine original_survives()
    integer :: t, u, a(8), i
    t = 0
    !<
    t = 7
    u = 1
    !>
    !$omp parallel do private(t)
    do i = 1, 8
      a(i) = i
    end do
    !$omp parallel private(t)
    t = 1
    !$omp end parallel
    print *, t, sum(a)
    !<
    u = 2
    !>
    !$ print *, u
  end subroutine

  subroutine per_thread()
    integer, save :: own
    integer :: total
    !$omp threadprivate(own)
    total = 0
    !< internal
    !$omp parallel reduction(+:total)
    own = 0
    !$omp barrier
    own = own + 1
    !$omp barrier
    total = total + own
    !$omp end parallel
    !>
    print *, total
  end subroutine

  subroutine tasks()
    integer :: x, i, j, a(8)
    x = 0
    !$omp parallel
    !$omp single
    !< refused outline-directive
    !$omp task
    x = 1
    !$omp end task
    !$omp taskwait
    !>
    !$omp end single
    !$omp end parallel
    !$omp parallel do
    do i = 1, 8
      j = i
      a(i) = j
      !<
      do j = 1, 2
        a(i) = a(i) + j
      end do
      !>
    end do
    print *, x, a
  end subroutine
end module

program main
  use m
  call within(200)
  call round(200)
  call original_survives()
  call per_thread()
  call tasks()
end program
