! select: uninitialised dead-store unused-variable unreachable
      subroutine shares(r)
      real r, a, b, c, d, lost, never
      real idle != unused-variable
      integer bits, pad
      common /pool/ c, d, pad
      equivalence (a, bits)
      a = 1.0
      r = bits + c
      d = 1.0 != dead-store
      d = 2.0
      call peek
      d = 3.0
      lost = r != dead-store
      b = never != uninitialised
      r = r + b
      end
      subroutine peek
      common /pool/ x(3)
      print *, x
      end
      subroutine keeps(r)
      save
      r = count
      count = r + 1
      end
      subroutine formula(r)
      real t
      f(t) = t * scale + shift
      scale = 2.0
      r = f(1.0) != uninitialised
      end
      subroutine typo(r)
      total = 1.0 != dead-store
      r = totl != uninitialised
      end
      function one(x)
      one = x
      return
      entry two(x)
      two = x
      end
      subroutine jumps(k, r)
      n = 0
   10 if (n .gt. 0) r = old
      old = k
      n = n + 1
      go to (10, 20), k
      m = 1
      call turn(*30)
      m = 2
      go to 30
      r = 0 != unreachable
   15 format (i3)
   20 m = 3
   30 r = r + m
      j = 0
      read (*, 15, end=40) j
   40 r = r + j
      end
      subroutine turn(*)
      return 1
      end
