! Pointers, overlays, allocatables, and structures that hold addresses.
module m
  implicit none
  integer, parameter :: n = 40
  integer :: listed
  type :: holder
    integer :: item, own(n + 1)
    integer, allocatable :: table(:)
    integer, pointer :: view(:)
  end type
contains
  subroutine pointers()
    type(holder), target :: s
    type(holder) :: t
    integer, target :: a(2*n), x
    integer, pointer :: odd(:), even(:), back(:), p
    integer :: b(n), i
    a = 1
    s%own = 1
    s%view => s%own(2:)
    do i = 1, n !@ alias s%own
      s%own(i) = s%view(i) + i
    end do
    odd => a(::2)
    even => a(2::2)
    back => a(2*n:1:-1)
    do i = 1, n !@ parallel
      odd(i) = even(n + 1 - i) + a(2*i - 1)
    end do
    do i = 1, n !@ flow a
      odd(i) = a(i) + i
    end do
    do i = 1, n !@ parallel
      back(i) = a(n + 1 - i) + a(2*n + 1 - i)
    end do
    do i = 1, n !@ flow a 1
      back(i + 1) = a(2*n + 1 - i) + 1
    end do
    do i = 1, n !@ output x
      x = i
      p => x
    end do
    t%table = [1, 2, 3]
    t%view => a
    do i = 1, n !@ parallel firstprivate(t)
      t%item = i
      b(i) = t%item*t%table(2) + t%view(i)
    end do
    print *, s%own, a, b, p
  end subroutine
  subroutine overlays()
    integer :: whole(0:2*n), half(n), i
    integer(2) :: short(2*n)
    equivalence (whole(n), half(1)), (whole(0), short(1))
    whole = 1
    do i = 1, n !@ parallel
      half(i) = whole(i - 1) + whole(n + i - 1)
    end do
    do i = 1, n !@ alias half
      half(i) = whole(n + i) + i
    end do
    do i = 1, n - 1 !@ alias whole
      whole(i) = short(i)
    end do
    print *, whole
  end subroutine
  subroutine allocatables(strided, wanted)
    integer :: strided(:), a(n), i, k
    logical :: wanted
    integer, allocatable :: grown(:), made(:), kept(:), low(:), absent(:), one
    a = 0
    allocate(made(3), kept(3), low(0:1))
    do i = 1, n !@ parallel private(grown, made, one)
      grown = [(k, k = 1, i)]
      made = grown(1:1) + 1
      one = sum(grown)
      a(i) = one + made(1)
    end do
    deallocate(made)
    do i = 1, n !@ output kept 1
      kept = [(k, k = 1, i)]
    end do
    do i = 1, n !@ flow low
      low = [(k, k = 1, 2 + merge(1, 0, i == 2))]
      a(i) = a(i) + low(1)
    end do
    do i = 1, n !@ output absent
      if (wanted) absent(:) = i
    end do
    do i = 1, n !@ output strided 1
      strided = i
    end do
    print *, a, size(kept)
    if (wanted) print *, absent
  end subroutine
  subroutine workspace(w)
    integer, contiguous :: w(:)
    integer :: i
    do i = 1, n !@ parallel lastprivate(w)
      w = i
    end do
  end subroutine
  subroutine names(a)
    integer :: a(n), i, k
    namelist /group/ listed
    do i = 1, n !@ output k
      associate (j => k)
        do j = 1, 2 !@ not-counted k
        end do
      end associate
    end do
    call inner()
  contains
    subroutine inner()
      integer :: i
      do i = 1, n !@ flow listed
        listed = i
        a(i) = listed
      end do
    end subroutine
  end subroutine
end module

program main
  use m
  integer :: a(n)
  call pointers()
  call overlays()
  call names(a)
  call allocatables(a(::2), .false.)
  call workspace(a(::4))
  print *, a
end
