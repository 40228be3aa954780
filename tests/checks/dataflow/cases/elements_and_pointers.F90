! Stores that are repeated, and pointers that have one target.
module parts
  implicit none
  type pair
    integer :: a, b(2)
  end type
  integer :: cursor
contains
  subroutine advance()
    cursor = cursor + 1
  end subroutine
  subroutine repeated(v, w, t, s, i, j)
    integer :: v(9), w(9, 9), i, j
    type(pair) :: t(3)
    character(4) :: s
    integer, parameter :: n = 8
    v(n) = n + n*n != dead-store
    v(n) = n
    v(1) = 1 != dead-store
    v(2) = 2
    V( 1 ) = 3
    w(i, j) = 1 != dead-store
    v(3) = 4
    w(i, j) = 2
    w(:, 1) = 0 != dead-store
    w(:, 1) = 5
    t(i)%b(1) = 1 != dead-store
    t(i)%a = 1
    t(i)%b(1) = 2
    s(1:2) = 'ab' != dead-store
    s(1:2) = 'cd'
  end subroutine
  subroutine not_repeated(v, t, u, i, j, p, c)
    integer :: v(9), i, j, at(2), k, same
    integer, pointer :: p, q
    type(pair) :: t(3), u(3)
    logical :: c
    equivalence (k, same)
    v(i) = 1
    i = i + 1
    v(i) = 2
    v(j) = 3
    v(j) = v(j) + 1
    v(1) = 1
    print *, v(i)
    v(1) = 2
    v(2) = 1
    if (c) v(2) = 2
    v(1:2) = 0
    where (v(3:4) > 0) v(1:2) = 1
    v(5:6) = 0
    where (u(1)%b > 0)
      v(5:6) = 1
    end where
    v(cursor) = 1
    call advance()
    v(cursor) = 2
    q => p
    v(p) = 1
    q = 2
    v(p) = 2
    k = 1
    v(k) = 1
    same = 2
    v(k) = 2
    at = 1
    v(at(1)) = 1
    at(1) = 2
    v(at(1)) = 2
    t(1)%a = 1
    u = t
    t(1)%a = 2
    v(j) = 1
    read *, j
    v(j) = 2
  end subroutine
  subroutine other_meanings(v)
    integer :: v(9)
    integer, parameter :: n = 1
    v(n) = 1
    block
      integer, parameter :: n = 2
      v(n) = 2
    end block
  end subroutine
  subroutine other_configurations(v, i)
    integer :: v(9), i
    v(i) = 1
#ifdef OTHER
    i = 2
#endif
    v(i) = 2
  end subroutine
  subroutine with_threads(v, i)
    integer :: v(9), i
    v(i) = 1
    !$ i = 2
    v(i) = 2
  end subroutine

  subroutine set(v)
    integer :: v
    v = 3
  end subroutine
  subroutine through(v)
    integer, target :: v
    integer, pointer :: p
    p => v
    p = 3
  end subroutine
  subroutine through_call(v)
    integer, target :: v
    integer, pointer :: p
    p => v
    call set(p)
  end subroutine
  subroutine moved_on(v)
    integer, target :: v, own
    integer, pointer :: p, q
    p => v
    q => v
    print *, p, q
    p => own
    allocate (q)
    p = 3
    q = 3
  end subroutine
  subroutine perhaps(v, c)
    integer, target :: v
    logical :: c
    integer, pointer :: p
    p => null()
    if (c) p => v
    if (associated(p)) p = 3
  end subroutine
  subroutine promises(n, given)
    integer, intent(in), target :: n
    integer, intent(in), pointer :: given
    integer, pointer :: p, q
    call through(n) != intent-violation
    call through_call(n) != intent-violation
    call moved_on(n)
    call perhaps(n, .false.)
    p => n
    call set(p) != intent-violation
    q => given
    call set(q)
  end subroutine
end module
