! String results of a function and its ENTRY share storage.
character(4) function first()
  character(4) :: second
entry second()
  !<
  first = 'abcd'
  !>
end function
program p
  interface
    character(4) function second()
    end function
  end interface
  print *, second()
end program
