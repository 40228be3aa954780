module m
  implicit none
  integer, parameter :: width = 4
contains
  subroutine run()
    character(len=10) :: s
    character(len=4) :: names(3)
    character(len=:), allocatable :: d, ds(:)
    character(len=*), parameter :: fixed = 'constant'
    integer :: i
    s = 'abcdefghij'; names = ['one ', 'two ', 'six ']; d = 'deferred'; ds = names; i = 2
    call callee_set(s(3:7), i)
    call callee_set(s(i:), i)
    call callee_set(d, i)
    call callee_set(names(2), i)
    call callee_set(names(3)(2:4), i)
    call callee_set(ds(1), i)
    call callee_three(s)
    call callee_three(d)
    call callee_three(names(1)(2:))
    call callee_show('it''s')
    call callee_show(fixed)
    call callee_show(trim(s) // '!')
    call callee_show('')
    call callee_show(s(5:4))
    call callee_first('No transpose', 2)
    call callee_first(s // d, 5)
    call callee_first(fixed, 3)
    call callee_all(names)
    call callee_all(ds)
    call callee_all(names(:)(2:3)) != inline-mismatch
    call callee_four(names)
    call callee_four(['abcd', 'efgh'])
    call callee_copy(s)
    print *, s, d, len(d), names, ds, len(ds), i
    print *, callee_repeat('ab', 3) // callee_repeat(d, 1), len(callee_repeat('x', i))
    d = callee_join(d, callee_join('<', '>'))
    print *, d, callee_short(s), callee_upper(names), callee_upper('q')
  end subroutine
  subroutine callee_set(x, k)
    character(len=*), intent(inout) :: x
    integer, intent(inout) :: k
    character(len=len(x)) :: old
    k = k + 1
    old = x
    x = 'Z'
    x(2:) = old(:2)
    write (x(1:1), '(i1)') mod(len(x), 10)
  end subroutine
  subroutine callee_three(x)
    character(len=3), intent(inout) :: x
    x = x(2:) // 'long'
  end subroutine
  subroutine callee_show(x)
    character(len=*), intent(in) :: x
    if (len(x) >= 3) print *, x(3:3)
    print *, len(x), '[', x, ']'
  end subroutine
  subroutine callee_first(x, n)
    integer, intent(in) :: n
    character(len=n), intent(in) :: x
    print *, x, len(x), x(2:)
  end subroutine
  subroutine callee_all(x)
    character(len=*), intent(inout) :: x(:)
    print *, len(x), x(2)(1:1)
    x = 'p'
    x(1)(2:) = 'qr'
  end subroutine
  subroutine callee_four(x)
    character(len=4), intent(in) :: x(2)
    print *, x, x(2)(2:3)
  end subroutine
  subroutine callee_copy(x)
    character(len=10), value :: x
    x(1:1) = '#'
    print *, x
  end subroutine
  function callee_repeat(x, n) result(r)
    character(len=*), intent(in) :: x
    integer, intent(in) :: n
    character(len=n*len(x)) :: r
    r = repeat(x, n)
    if (n == 1) return
    r(1:1) = '*'
  end function
  function callee_join(a, b) result(r)
    character(len=*), intent(in) :: a, b
    character(len=:), allocatable :: r
    r = a // b
  end function
  character(len=width) function callee_short(x)
    character(len=*), intent(in) :: x
    callee_short = x
  end function
  elemental character function callee_upper(c)
    character(len=*), intent(in) :: c
    callee_upper = achar(iachar(c(1:1)) - 32)
  end function
end module
program main
  use m
  call run()
end
