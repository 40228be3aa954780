! An internal procedure reads variables through one statement function that uses another.
program p
  inner(k) = k*nscale
  louter(k) = inner(k) + 1
  nscale = 1
  !<
  nscale = 5
  call show()
  !>
contains
  subroutine show()
    print *, louter(2)
  end subroutine
end program
