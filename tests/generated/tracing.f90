! What a tracing copy runs on. Default integers have 64 bits here. The low half of a variable holds its
! value, and the high half the number of the write that supplied it, or 0 for an initial value.
! So the compiler itself carries the marks through arguments, pointers, COMMON and temporaries.
! Reals have 128 bits, which hold the same sum exactly. Strings carry no marks.
module tracing
  implicit none
  integer, parameter :: undefined = -2**40
  character(*), parameter :: undefined_text = achar(1)
  ! These are not pure, but must be allowed in FORALL and in pure procedures.
  interface got
    elemental integer function got(marked, frame, site)
      integer, intent(in) :: marked, frame, site
    end function
    elemental real function got_real(marked, frame, site)
      real, intent(in) :: marked
      integer, intent(in) :: frame, site
    end function
    elemental function got_text(text, frame, site)
      character(*), intent(in) :: text
      integer, intent(in) :: frame, site
      character(len(text)) :: got_text
    end function
  end interface
  interface put
    elemental integer function put(value, frame, site)
      integer, intent(in) :: value, frame, site
    end function
    elemental real function put_real(value, frame, site)
      real, intent(in) :: value
      integer, intent(in) :: frame, site
    end function
  end interface
  interface
    elemental integer function unmarked(marked)
      integer, intent(in) :: marked
    end function
    pure integer function enter(frame, site)
      integer, intent(in) :: frame, site
    end function
  end interface
end module
