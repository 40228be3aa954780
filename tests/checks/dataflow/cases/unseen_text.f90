! select: uninitialised dead-store unused-variable unused-import intent-violation intent-out-unset missing-intent
subroutine missing_include(r)
  use kinds, only: wp
  real, intent(out) :: r
  real :: maybe_common, idle
  include 'absent.inc'
  maybe_common = maybe_common + 1
end subroutine missing_include
subroutine missing_module(r, x)
  use absent
  use types, only: handle
  use types, only: other != unused-import
  real, intent(in) :: r
  real :: x
  type(handle) :: preset, assigned, idle
  real :: never, given
  assigned = preset
  call work(given, r, x)
  from_module = from_module + given
  print *, never != uninitialised
end subroutine missing_module
subroutine opaque(r)
  real, intent(out) :: r
  real :: set_there, read_there
  read_there = 1
  frobnicate set_there with read_there into r
  print *, set_there
end subroutine opaque
