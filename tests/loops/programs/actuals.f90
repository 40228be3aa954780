! What a callee learns of an actual need not be what its variable has.
module nothing
  interface operator(.none.)
    module procedure none
  end interface
contains
  function none(k)
    integer, intent(in) :: k
    integer, pointer :: none
    none => null()
  end function
end module

program actuals
  use nothing
  implicit none
  type setting
    integer, allocatable :: chosen
    integer :: fixed = 0
    character(4) :: name
  end type
  type(setting) :: s(8)
  integer, target :: b(0:3)
  integer :: a(16), i
  character(4) :: names(3)
  a = 0
  do i = 1, 8 !@ flow a
    call count(a, i, s(i)%chosen)
  end do
  do i = 1, 8 !@ parallel
    call count(a, i, s(i)%fixed)
  end do
  print *, a
  do i = 1, 8 !@ flow a
    call put(a, b(:), i)
    a(i) = a(i) + 1
  end do
  do i = 1, 8 !@ parallel
    call put(a, b, i)
    a(i) = a(i) + 1
  end do
  print *, a
  do i = 1, 8 !@ flow a
    call count(a, i, .none. i)
  end do
  do i = 1, 8 !@ parallel
    call count(a, i, i + 1)
  end do
  print *, a
  do i = 1, 8 !@ output a
    call run(a, s%name(1:1), i)
  end do
  do i = 1, 8 !@ output a
    call run(a, names(:)(1:1), i)
  end do
  do i = 1, 8 !@ parallel
    call run(a, names(1:1), i)
  end do
  print *, a
contains
  subroutine run(a, names, k)
    integer :: a(:), k
    character(*) :: names(:)
    a(k:k + size(names) - 1) = k
  end subroutine
  subroutine count(a, k, option)
    integer :: a(:), k, j
    integer, optional :: option
    j = 1
    if (present(option)) j = k
    a(j) = 2*a(j) + k
  end subroutine
  subroutine put(a, p, k)
    integer :: a(:), k
    integer, pointer, intent(in) :: p(:)
    a(k + lbound(p, 1)) = 5
  end subroutine
end program
