! gfortran makes an implicit variable local to the BLOCK in which it first appears.
module m
contains
  subroutine run(n)
    save
    !<
    k = 2*n
    if (n > 5) return
    !>
    print *, k
  end subroutine
end module
program main
  use m
  call run(2)
end
