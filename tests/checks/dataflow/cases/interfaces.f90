module foreign
  implicit none
  interface
    subroutine takes(v)
      real, intent(in) :: v
    end subroutine takes
    subroutine takes_buffer(v)
      real, intent(in) :: v(*)
    end subroutine takes_buffer
    subroutine gives(v)
      real, intent(out) :: v
    end subroutine gives
    subroutine updates(v)
      real, intent(inout) :: v
    end subroutine updates
    subroutine silent(v)
      real :: v
    end subroutine silent
  end interface
contains
  subroutine to_gives(v)
    real :: v
    call gives(v)
  end subroutine to_gives
  subroutine to_updates(v)
    real :: v
    call updates(v)
  end subroutine to_updates
  subroutine to_takes(v)
    real :: v
    call takes(v)
  end subroutine to_takes
  subroutine callers(given)
    real, intent(in) :: given
    real :: never, buffer(2), updated, unsaid, lost
    call to_gives(given) != intent-violation
    call to_updates(given) != intent-violation
    call to_takes(given)
    call silent(given)
    call takes(never) != uninitialised
    call to_takes(never) != uninitialised
    call takes_buffer(buffer)
    call updates(updated)
    call silent(unsaid)
    lost = 1 != dead-store
    call gives(lost)
  end subroutine callers
end module foreign
