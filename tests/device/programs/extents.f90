! Assumed-size arrays. A loop's comment names the targets that must take it.
module extents
  implicit none
  integer, parameter :: n = 12
contains
  subroutine case_vectors()
    integer :: x(n), y(n), i
    x = [(i, i=1, n)]
    y = 1
    call vectors(n - 2, x, y)
    call vectors(0, x, y)
    print *, x, y
  end subroutine

  subroutine vectors(m, x, y)
    integer :: m, x(0:*), y(*), i, k
    do i = 1, m != both
      y(i) = y(i) + x(i - 1)*x(i + 1)
    end do
    y(1) = y(2)
    do i = m, 1, -1 != both
      y(i) = 2*y(i)
    end do
    do k = 1, m, 4
      do i = 1, k != both
        y(i) = y(i) + 1
      end do
    end do
    k = m/2
    do i = 1, k != both
      y(i) = y(i) + 1
    end do
    k = m
    do i = 1, k != both
      y(i) = y(i) + 1
    end do
  end subroutine

  subroutine case_matrix()
    integer :: a(4, 3)
    a = 1
    call matrix(a, 4, 3, 3)
    print *, a
  end subroutine

  subroutine matrix(a, lda, m, k)
    integer :: lda, m, k, a(lda, *), i, j
    do j = 1, k != both
      do i = 1, m
        a(i, j) = a(i, j) + i*j
      end do
    end do
    do j = 2, k
      do i = 1, m != both
        a(i, j) = a(i, j) + a(i, j - 1)
      end do
    end do
  end subroutine

  subroutine case_blocks_of_one_matrix()
    integer :: a(4, 3)
    a = 1
    call blocks(a(1, 1), a(3, 2), 4, 3, 1)
    print *, a
  end subroutine

  subroutine blocks(a, c, lda, k, m)
    integer :: lda, k, m, a(lda, *), c(*), i, j
    do i = 1, m != neither
      do j = 1, k
        c(i) = c(i) + a(i, j)
      end do
    end do
  end subroutine

  subroutine case_unknown_lengths()
    integer :: x(n), y(n)
    x = 2
    y = 1
    call unknown_lengths(n, x, y)
    print *, y
  end subroutine

  subroutine unknown_lengths(m, x, y)
    integer :: m, x(*), y(m), i, k
    do i = 1, m != neither
      if (i < m) y(i) = x(i + 1)
    end do
    do i = 1, m != neither
      y(i) = y(i) + x(x(i))
    end do
    do i = 1, m/2 != neither
      y(i) = y(i) + x(2*i)
    end do
    do i = 1, 2 != neither
      y(i) = y(i) + x(i) + x(m)
    end do
    do i = 1, m - 1 != neither
      y(i) = y(i) + pair(x(i))
    end do
    k = 1
    do i = 1, m != neither
      y(i) = y(i) + sum([(x(k), k=1, 3)])
    end do
  end subroutine

  integer function pair(x)
    integer, intent(in) :: x(2)
    pair = x(1) + x(2)
  end function
end module
