! Internal procedures that call each other, and share the variables of their host.
module m
  implicit none
  integer :: g = 0
  integer, private :: hid = 0
contains
  subroutine callee_a(x, o)
    integer, intent(inout) :: x(:)
    integer, optional :: o
    integer :: i, t
    real, allocatable :: w(:)
    !$omp parallel do private(t) num_threads(2)
    do i = 1, size(x)
      t = sq(i)
      call put(x(i), t)
    end do
    call grow(); call grow()
    print *, size(w)
#ifdef OTHER
    g = g + 1
#endif
  contains
    pure integer function sq(k)
      integer, intent(in) :: k
      integer :: j
      sq = 0
      do j = 1, k
        sq = sq + k
      end do
    end function
    subroutine put(a, b)
      integer :: a, b, u
      u = b
      if (present(o)) u = u + o
      a = a + u
    end subroutine
    subroutine grow()
      use iso_fortran_env, only: output_unit
      integer :: tab(2) = [1, 2]
      if (.not. allocated(w)) allocate(w(0))
      w = [w, 1.0]
      hid = hid + tab(2)
      write (output_unit, 10) hid
10    format (i4)
    end subroutine
  end subroutine
  function callee_b(n) result(r)
    integer, intent(in) :: n
    integer :: r(n), k
    k = 0
    do while (more())
      r(k) = k
    end do
  contains
    logical function more()
      k = k + 1
      more = k <= n
    end function
    subroutine unused()
      k = 99
    end subroutine
  end function
end module
subroutine callee_c(k)
  q = 2.5
  call in1
  k = q + j
contains
  subroutine in1
    j = 3
    z = 1
    q = q + z
    call in2
  end subroutine
  subroutine in2
    z = 5
    q = q*z
  end subroutine
end
program main
  use m
  implicit none
  integer :: a(4) = 0, k, z, j
  z = 1; j = 1
  call callee_a(a)
  call callee_a(a(::2), 3)
  print *, a, callee_b(3), g
  call callee_c(k)
  print *, k, z, j
  call host()
contains
  subroutine host()
    call callee_c(k)
    print *, callee_b(k - 17)
  end subroutine
end
