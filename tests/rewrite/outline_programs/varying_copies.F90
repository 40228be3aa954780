#ifdef OTHER
#define SHIFT 2
#define TEXT_ character(len=5)
#else
#define SHIFT 1
#define TEXT_ character(len=3)
#endif
module m
  implicit none
#ifdef OTHER
  integer, parameter :: wp = 8
#else
  integer, parameter :: wp = 4
#endif
contains
  subroutine kinds()
    real(wp) :: x
    real(4) :: y
    !< copy=third refused outline-unlike
    x = 1
    x = x/3
    !>
    !< copy=third
    y = 1
    y = y/3
    !>
    print *, x, y
  end subroutine

  subroutine bounds()
    integer :: a(4), total
#ifdef OTHER
    integer :: b(0:5)
#else
    integer :: b(4)
#endif
    a = 1
    b = 1
    !< copy=measure
    total = sum(a) + lbound(a, 1)
    !>
    print *, total
    !< copy=measure
    total = sum(b) + lbound(b, 1)
    !>
    print *, total
  end subroutine

  subroutine macros()
    integer :: n
    n = 0
    !< copy=shifted refused outline-cpp
    n = n + 1
    !>
    !< copy=shifted
    n = n + SHIFT
    !>
    print *, n
  end subroutine

  subroutine one_guarded()
    integer :: n, k
    n = 1
    k = 2
#ifndef OTHER
    !< copy=doubled
    n = n*2
    !>
#endif
    !< copy=doubled
    k = k*2
    !>
    print *, n, k
  end subroutine

  subroutine lengths()
    TEXT_ :: word
    character(len=SHIFT) :: letters
    !< internal letters=out
    word = 'abcdefg'
    letters = 'xyz'
    !>
    print *, word, letters
  end subroutine

  subroutine rival_regions()
    integer :: i, j, a(50, 8)
#ifdef OTHER
    !$omp parallel do schedule(dynamic)
#else
    !$omp parallel do
#endif
    do i = 1, 8
      !< j=inout
      do j = 1, 50
        a(j, i) = i*j
      end do
      !>
      a(1, i) = j
    end do
    print *, sum(a)
  end subroutine

  subroutine guarded_interface()
#ifdef OTHER
    interface
      subroutine twice(n)
        integer, value :: n
      end subroutine
    end interface
#endif
    integer :: n
    !<
    n = 4
#ifdef OTHER
    call twice(n)
#endif
    !>
    print *, n
  end subroutine

  subroutine show(letter)
    character, value :: letter
    print *, iachar(letter)
  end subroutine

  subroutine string_by_value()
    character :: letter
    letter = 'q'
    !< internal
    call show(letter)
    !>
  end subroutine

  subroutine guarded_save()
    integer :: calls
#ifdef OTHER
    save calls
    data calls /0/
#endif
    !< internal
#ifndef OTHER
    calls = 0
#endif
    calls = calls + 1
    print *, calls
    !>
  end subroutine
end module

subroutine twice(n)
  integer, value :: n
  print *, 2*n
end subroutine

program main
  use m
  call kinds()
  call bounds()
  call macros()
  call one_guarded()
  call lengths()
  call rival_regions()
  call guarded_interface()
  call string_by_value()
  call guarded_save()
  call guarded_save()
end program
