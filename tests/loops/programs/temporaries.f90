! Actuals of which a compiler passes a copy, and sections that look like elements.
module temporaries
  implicit none
  type cell
    real :: mass = 0, heat = 0
  end type
  type, extends(cell) :: wet_cell
    real :: water = 0
  end type
contains
  subroutine bump(a, i)
    real :: a(:)
    integer :: i
    a(i) = a(i) + i
  end subroutine

  subroutine bump_cell(a, i)
    type(cell) :: a(:)
    integer :: i
    a(i)%mass = a(i)%mass + i
  end subroutine

  subroutine bump_any(a, i)
    class(cell) :: a(:)
    integer :: i
    a(i)%mass = a(i)%mass + i
  end subroutine

  subroutine mark(a, i)
    character(*) :: a(:)
    integer :: i
    a(i) = 'x'
  end subroutine

  subroutine fill(a)
    real :: a(:)
    a = 1
  end subroutine

  subroutine run(any_cells, is_mass)
    class(cell) :: any_cells(:)
    logical :: is_mass
    type(cell), target :: cells(64)
    real, target :: plain(64)
    real, pointer :: chosen(:)
    character(4) :: names(64)
    real :: w(2)
    integer :: i
    plain = 0
    names = 'abcd'
    w = 0
    do i = 1, 32  !@ parallel
      call bump(plain(::1), i)
    end do
    do i = 1, 64  !@ parallel
      call bump_cell(cells, i)
    end do
    do i = 1, 64  !@ flow cells%mass
      call bump(cells%mass, i)
    end do
    associate (heat => cells%heat)
      do i = 1, 64  !@ flow cells%heat
        call bump(heat, i)
      end do
    end associate
    chosen => plain
    if (is_mass) chosen => cells%mass
    do i = 1, 64  !@ flow chosen
      call bump(chosen, i)
    end do
    do i = 1, 64  !@ parallel
      call bump_any(any_cells, i)
    end do
    do i = 1, 64  !@ flow any_cells%mass
      call bump_cell(any_cells, i)
    end do
    do i = 1, 64  !@ output names
      call mark(names(:)(1:2), i)
    end do
    do i = 1, 64  !@ flow w 1
      call fill(w(1:1))
      w(2) = w(2) + w(1)
      plain(i) = w(2)
    end do
    print *, cells, plain, any_cells%mass, names
  end subroutine
end module

program main
  use temporaries
  type(wet_cell) :: cells(64)
  call run(cells, .true.)
end program
