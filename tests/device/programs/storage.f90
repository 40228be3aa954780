! Kinds of variable. A loop's comment names the targets that must take it.
module storage
  implicit none
  integer, parameter :: n = 12, table(3) = [4, 5, 6]
  type :: plain
    integer :: scale, values(n)
  end type
  type :: owning
    integer :: scale, total(2)
    integer, allocatable :: a(:), b(:)
  end type
  type :: pointing
    integer :: scale
    integer, pointer :: p(:)
  end type
  type :: nested
    type(pointing) :: inner
  end type
contains
  subroutine case_plain_structure()
    type(plain) :: s
    integer :: i
    s = plain(3, 1)
    do i = 2, n != both
      s%values(i) = s%scale*table(1 + mod(i, 3))
    end do
    s%scale = 10
    do i = 1, n != both
      s%values(i) = s%values(i) + s%scale
    end do
    print *, s
  end subroutine

  subroutine case_allocatable_components()
    type(owning) :: s
    integer :: i, t
    allocate (s%a(n), s%b(n), source=1)
    s%total = 0
    do t = 1, 3
      s%scale = t
      do i = 2, n != both
        s%a(i) = s%a(i) + s%b(i)*s%scale
      end do
      do i = 1, 2 != both
        s%total(i) = s%total(i) + s%a(i + 1)
      end do
    end do
    print *, s%a, s%total
  end subroutine

  subroutine case_component_in_callee()
    type(owning) :: s
    integer :: r(n), i
    s%a = [(i, i=1, n)]
    s%scale = 4
    do i = 1, n != acc
      r(i) = scaled(s, i)
    end do
    print *, r
  end subroutine

  integer function scaled(s, i)
    type(owning), intent(in) :: s
    integer, intent(in) :: i
    scaled = s%scale*s%a(i)
  end function

  subroutine case_pointer_components()
    type(nested) :: s
    integer :: i
    allocate (s%inner%p(n), source=2)
    s%inner%scale = 3
    do i = 2, n != both
      s%inner%p(i) = s%inner%p(i)*s%inner%scale
    end do
    print *, s%inner%p
  end subroutine

  subroutine case_associate_names()
    type(owning) :: s
    integer :: q(n, 2), i
    allocate (s%a(n), source=1)
    s%scale = 5
    q = 4
    associate (a => s%a, k => s%scale, column => q(:, 2), row => q(1, :), twice => 2*s%scale)
      do i = 2, n != both
        a(i) = k*i + twice
      end do
      s%a(3) = -1
      do i = 1, n != both
        column(i) = a(i)
      end do
      do i = 1, 2 != neither
        row(i) = i
      end do
    end associate
    print *, s%a, q
  end subroutine

  subroutine case_block()
    integer :: a(n), i
    a = 1
    block
      integer :: a(n)
      do i = 1, n != both
        a(i) = i
      end do
      print *, a
    end block
    print *, a
  end subroutine

  subroutine case_optional()
    integer :: a(n), b(n)
    a = 1
    b = 2
    call add(a)
    call add(a, b, 3)
    print *, a, b
  end subroutine

  subroutine add(a, b, k)
    integer, intent(inout) :: a(:)
    integer, intent(inout), optional :: b(:)
    integer, intent(in), optional :: k
    integer :: i
    do i = 1, size(a) != both
      a(i) = a(i) + i
      if (present(k)) a(i) = a(i)*k
    end do
    if (present(b)) then
      do i = 1, size(a) != both
        b(i) = b(i) + a(i)
      end do
      print *, b
    end if
  end subroutine

  subroutine case_pointers()
    integer, target :: a(n), b(n)
    integer, pointer :: p(:), q(:)
    integer :: r(n), i, t
    a = 1
    b = 2
    do t = 1, 2
      p => a
      if (t == 2) p => b
      do i = 2, n != both
        p(i) = p(i) + i
      end do
      a(2) = a(3) + b(3)
      do i = 1, n != both
        a(i) = 2*a(i)
      end do
    end do
    p => a(1:n - 1)
    q => a(2:n)
    r = 0
    do i = 1, n - 1 != neither
      r(i) = p(i) + q(i)
    end do
    print *, a, b, r
  end subroutine

  subroutine case_undeclared_sizes()
    integer :: a(n)
    type(plain) :: s
    call assumed_size(a)
    call polymorphic(s)
    print *, a, s%values
  end subroutine

  subroutine assumed_size(a)
    integer :: a(*), i
    do i = 1, n != both
      a(i) = i
    end do
  end subroutine

  subroutine polymorphic(s)
    class(plain) :: s
    integer :: i
    do i = 1, n != both
      s%values(i) = i
    end do
    associate (v => s%values)
      do i = 1, n != both
        v(i) = v(i) + 1
      end do
    end associate
  end subroutine

  subroutine case_last_value_of_a_dummy()
    integer :: hit
    hit = 0
    call find_last(hit)
    print *, hit
  end subroutine

  subroutine find_last(hit)
    integer, intent(inout) :: hit
    integer :: i
    do i = 1, n != neither
      if (mod(i, 3) == 0) hit = i
    end do
  end subroutine

  subroutine case_last_values()
    integer :: a(n), i, last, hit, counts(2)
    hit = 0
    counts = 1
    do i = 1, n != both
      last = 3*i
      a(i) = last
    end do
    do i = 1, n != omp-target
      if (a(i) == 9) hit = i
    end do
    do i = 1, n != both
      counts(1 + mod(a(i), 2)) = counts(1 + mod(a(i), 2)) + 1
    end do
    do i = 1, n != both
      a(i) = a(i) + hit
    end do
    print *, a, i, last, hit, counts
  end subroutine

  subroutine case_private_array()
    integer :: a(n), w(3), i, k
    do k = 1, 3 != both
      w(k) = k
    end do
    a(1) = w(2)
    do i = 2, n != both
      do k = 1, 3
        w(k) = i*k
      end do
      a(i) = w(1) + w(3)
    end do
    print *, a
  end subroutine

  subroutine case_common_and_text()
    integer :: c(n), k, i
    character(3) :: word
    common /store/ c, k
    word = 'abc'
    k = 2
    do i = 1, n != both
      c(i) = k*i + ichar(word(2:2))
    end do
    print *, c
  end subroutine
end module
