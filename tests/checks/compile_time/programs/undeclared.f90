! Each variable is first named where a BLOCK will be.
subroutine s
  isum = sum([(i, i = 1, 30)])
  if (sum([(i, i = 1, 30)]) < 0) then
    k = 1
  else if (maxval([(i, i = 1, 30)]) > 0) then
    if (.true.) k = minval([(i, i = 2, 30)])
    m = k + sum([(i, i = 1, 30)])
  end if
  print *, isum, k, m
end
call s
end
