! gfortran makes an implicit variable local to the construct in which it first appears.
subroutine callee_sum(n, k)
  integer work(n)
  work = 2
  k = sum(work)
end
subroutine callee_same(k)
  associate (z => 4)
    k = z
  end associate
end
function callee_half(x)
  real, allocatable :: w(:)
  w = [x, x]
  callee_half = w(1)/2
end
subroutine saves()
  save
  call callee_sum(2, k)
  print *, k
  if (callee_half(4.0) > 1) then
    m = 3
  end if
  print *, m
end
program main
  call callee_sum(3, k)
  call callee_same(l)
  call callee_inner(2)
  print *, k, l, j
  call saves()
contains
  subroutine callee_inner(n)
    integer work(n)
    work = 1
    j = sum(work)
  end subroutine
end
