! The bodies of the functions in tracing.f90. A frame is one call of a procedure.
module trace_state
  implicit none
  integer, parameter :: most = 2**20, half = 2**32, prime = 2_8**40 - 87
  integer :: frames = 1, parent(most), caller(most), route(most)
  integer :: writes = 0, write_frame(0:most), write_site(0:most)
  integer :: printed(0:8190)
  integer, parameter :: log = 9  ! a unit of its own, since a PRINT may be under way
contains
  ! Print the calls that lead from the main program to a frame.
  recursive subroutine print_calls(frame)
    integer, intent(in) :: frame
    if (frame <= 1) return
    call print_calls(parent(frame))
    write (log, '(i0, 1x)', advance='no') caller(frame)
  end subroutine

  ! Count the calls on the way to the deepest frame that holds both, or give -1 if none does.
  integer function shared_calls(one, other) result(count)
    integer, value :: one, other
    do while (one /= other)
      if (one > other) then
        one = parent(one)
      else
        other = parent(other)
      end if
    end do
    count = -1
    do while (one > 0)
      count = count + 1
      one = parent(one)
    end do
  end function
end module

integer function enter(frame, site)
  use trace_state
  integer, intent(in) :: frame, site
  frames = frames + 1
  if (frames > most) error stop 'too many calls'
  parent(frames) = frame
  caller(frames) = site
  route(frames) = mod(route(frame)*4099 + site, prime)
  enter = frames
end function

integer function put(value, frame, site)
  use trace_state
  integer, intent(in) :: value, frame, site
  writes = writes + 1
  if (writes > most) error stop 'too many writes'
  if (abs(value) > 10**6) error stop 'a value is large enough to overflow'
  write_frame(writes) = frame
  write_site(writes) = site
  put = writes*half + value
end function

! Every real is a small multiple of a quarter, so that no sum is rounded in any kind or order.
real function put_real(value, frame, site)
  real, intent(in) :: value
  integer, intent(in) :: frame, site
  integer, external :: put
  if (4*value /= aint(4*value)) error stop 'a real is not exact'
  put_real = put(int(4*value), frame, site) - 3*value
end function

! Give a value without logging the read.
integer function unmarked(marked)
  use trace_state
  integer, intent(in) :: marked
  integer :: number
  number = shifta(marked + half/2, 32)
  if (number < 0 .or. number > writes) error stop 'an undefined value is read'
  unmarked = marked - number*half
end function

real function got_real(marked, frame, site)
  real, intent(in) :: marked
  integer, intent(in) :: frame, site
  integer, external :: got
  if (marked /= marked) error stop 'an undefined real is read'
  got_real = got(floor(marked), frame, site) + (marked - floor(marked))
end function

function got_text(text, frame, site)
  use trace_state
  character(*), intent(in) :: text
  integer, intent(in) :: frame, site
  character(len(text)) :: got_text
  if (index(text, achar(1)) > 0) error stop 'an undefined string is read'
  got_text = text
  if (printed(mod(site, 8191)) /= -site) write (log, '(a, i0)') '-2/0/', site
  printed(mod(site, 8191)) = -site
end function

! Log "shared calls / the write's calls and site / the read's calls and site", mostly once.
integer function got(marked, frame, site)
  use trace_state
  integer, intent(in) :: marked, frame, site
  integer :: number, writer, shared, key
  integer, external :: unmarked
  number = shifta(marked + half/2, 32)
  got = unmarked(marked)
  writer = write_frame(number)
  shared = shared_calls(writer, frame)
  key = mod(route(max(writer, 1))*4111 + write_site(number), prime)
  key = mod(mod(key*1000003 + route(frame), prime)*65537 + site*16 + shared + 2, prime)
  if (printed(mod(key, 8191)) == key) return
  printed(mod(key, 8191)) = key
  write (log, '(i0, a)', advance='no') shared, '/'
  call print_calls(writer)
  write (log, '(i0, a)', advance='no') write_site(number), '/'
  call print_calls(frame)
  write (log, '(i0)') site
end function
