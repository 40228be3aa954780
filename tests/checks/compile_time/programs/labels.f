      MODULE M
      TYPE, BIND(C) :: BOX
        INTEGER V(30)
      END TYPE
      CONTAINS
      RECURSIVE TYPE(BOX) FUNCTION MK(K)
     &   BIND(C)
      MK%V = K
      END FUNCTION MK
      FUNCTION NOP(B) BIND(C)
      TYPE(BOX) B
      VALUE B
      NOP = B%V(1)
      END FUNCTION
      END MODULE
      USE M
      INTEGER A(40), S
      INTEGER :: TOT = SUM((/ (I, I = 1, 30) /))
      DO 10 J = 1, NOP(MK(2))
      WRITE (*, 20) J
   20 FORMAT (I4)
   10 CONTINUE
      WRITE (*, 20) 7
   30 IF (NOP(MK(J)) - 3) 40, 40, 50
   40 J = J + 1
      GO TO 30
   50 A = (/ 1, 2, 3, 4, J, (I, I = 1, 30), 5, 6, 7, 8, 9 /)
      PRINT *, A, TOT
      A(40:1:-1) = (/ 1, 2, 3, 4, J, (I, I = 1, 60, 2), 5, 6, 7, 8, 9 /)
      PRINT *, A
      K = 0
      DO 60 WHILE (NOP(MK(K)) .LT. 3)
   60 K = K + 1
      PRINT *, K
      END
