! Variables that gfortran 12 mistreats once they are arguments.
module m
  use iso_c_binding, only: c_associated, c_char, c_loc
  implicit none
  type :: particle
    real :: mass
    integer :: tag
  end type
  abstract interface
    subroutine action()
    end subroutine
  end interface
contains
  subroutine complain(code, message, count)
    integer, intent(in) :: code
    character(:), allocatable, intent(out), optional :: message
    integer, intent(inout) :: count
    !< message=inout
    if (present(message)) message = repeat('?', code)
    count = count + 1
    if (code > 2) return
    !>
    !< message=in
    if (present(message)) print *, len(message), message
    !>
  end subroutine

  subroutine extend(first, second)
    character(:), allocatable, intent(inout), optional :: first, second
    !<
    first = first//'+'
    !>
    !< internal
    first = first//'a'
    second = second//'b'
    !>
    !< internal
    first = first//'c'
    call hello()
    !>
  end subroutine

  subroutine label(n, text)
    integer, intent(in) :: n
    character(n), optional, intent(in) :: text
    !< n=in text=in
    print *, present(text), len(text)
    !>
  end subroutine

  subroutine strings()
    character(3), target :: names(2)
    character(:), pointer :: view(:)
    character(:), allocatable :: word
    class(*), allocatable :: box
    names = ['ant', 'bee']
    word = 'wasp'
    !< internal
    view => names
    !>
    !< view=in
    print *, len(view), view(2)
    !>
    !< internal
    allocate (box, source=word)
    !>
    select type (box)
    type is (character(*))
      print *, box
    end select
  end subroutine

  subroutine relay(letter) bind(c)
    character(kind=c_char), value :: letter
    !< internal
    call show(letter)
    !>
  end subroutine

  subroutine show(letter) bind(c)
    character(kind=c_char), value :: letter
    print *, letter
  end subroutine

  subroutine double(values)
    integer, intent(inout) :: values(:)
    values = 2*values
  end subroutine

  subroutine strides()
    type(particle), target :: cloud(3)
    integer, pointer :: tags(:)
    cloud = [particle(0.5, 1), particle(1.5, 2), particle(2.5, 3)]
    tags => cloud%tag
    !< internal
    call double(tags)
    !>
    print *, cloud
  end subroutine

  subroutine merged()
    class(particle), allocatable :: left(:), right(:), both(:)
    allocate (left(1), right(2), source=particle(1.0, 4))
    !< internal
    allocate (both(3), source=[left, right])
    !>
    print *, both%tag
  end subroutine

  subroutine settings()
    integer, pointer :: depth
    character(20) :: text
    namelist /grid/ depth
    allocate (depth)
    text = '&grid depth=12 /'
    !< depth=inout
    read (text, nml=grid)
    !>
    print *, depth
  end subroutine

  subroutine hello()
    print *, 'hello'
  end subroutine

  subroutine anything(blob)
    !GCC$ attributes no_arg_check :: blob
    integer, target :: blob(*)
    !< internal
    print *, c_associated(c_loc(blob))
    !>
  end subroutine

  subroutine second(words) bind(c)
    character(*), intent(in) :: words(:)
    !< internal
    print *, words(2)
    !>
  end subroutine

  function greeter()
    procedure(action), pointer :: greeter
    !< refused outline-variable
    greeter => hello
    !>
  end function
end module

program main
  use m
  character(:), allocatable :: why, other
  procedure(real), pointer :: curve
  procedure(action), pointer :: next
  integer :: count, levels(3)
  count = 0
  levels = [3, 1, 2]
  next => hello
  !< internal
  call next()
  next => hello
  !>
  !< internal
  next => hello
  call next()
  print *, associated(next)
  !>
  !< refused outline-variable
  levels = above([1, 2, 3])
  !>
  print *, levels
  call anything([1.5])
  call second(['one', 'two'])
  call hiding()
  call complain(2, why, count)
  call complain(3, count=count)
  other = 'x'
  call extend(why, other)
  print *, why, other, count
  call label(5)
  call strings()
  call relay('q')
  call strides()
  call merged()
  call settings()
  !< internal
  curve => tanh
  !>
  print *, curve(0.0)
  block
    character(:), allocatable :: parts(:)
    !< refused outline-variable
    parts = halves()
    !>
    print *, parts
  end block
contains
  elemental integer function above(k)
    integer, intent(in) :: k
    above = k + sum(levels)
  end function

  subroutine hiding()
    integer, allocatable :: particle
    !< refused outline-variable
    particle = 6
    !>
    print *, particle
  end subroutine

  function halves() result(both)
    character(:), allocatable :: both(:)
    both = ['up', 'on']
  end function
end program
