! What a twin runs on. Default integers have 64 bits here. The low half of a variable holds its
! value, and the high half the number of the write that supplied it, or 0 for an initial value.
! So the compiler itself carries the marks through arguments, pointers, COMMON and temporaries.
module tracing
  implicit none
  integer, parameter :: undefined = -2**40
  ! These are not pure, but must be allowed in FORALL and in pure procedures.
  interface
    elemental integer function got(marked, frame, site)
      integer, intent(in) :: marked, frame, site
    end function
    elemental integer function put(value, frame, site)
      integer, intent(in) :: value, frame, site
    end function
    pure integer function enter(frame, site)
      integer, intent(in) :: frame, site
    end function
  end interface
end module
