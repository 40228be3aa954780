C     Labelled loops and jumps, in fixed form.
      PROGRAM MAIN
      INTEGER A(20), B(6,6), I, J, T, U, LONGNAME1, LONGNAME2, LONGNAME3
      DATA A /20*1/, B /36*2/
      U = 4
      DO 10 I = 1, 20 !@ parallel private(t)
         IF (MOD(I,3) .EQ. 0) GO TO 10
         T = I
         A(I) = T
   10 CONTINUE
      DO 30 I = 1, 20 !@ flow u
         IF (MOD(I,3) .EQ. 0) GO TO 20
         U = I
   20    A(I) = A(I) + U
   30 CONTINUE
      DO 50 I = 1, 20 !@ parallel private(t)
         T = I
   40    T = T/2
         A(I) = A(I) + 1
         IF (T .GT. 0) GO TO 40
   50 CONTINUE
      DO 70 I = 1, 10 !@ output a
         T = I
   60    A(T) = I
         T = T + 1
         IF (T .LT. I + 2) GO TO 60
   70 CONTINUE
      DO 80 J = 2, 6 !@ flow b 1
      DO 80 I = 1, 6 !@ parallel
   80 B(I,J) = B(I,J-1) + I
      IF (A(1) .GT. 0) GO TO 90
      A(2) = 0
   90 DO 100 I = 1, 20 !@ parallel private(longname1, longname2, longname3)
         LONGNAME1 = I
         LONGNAME2 = LONGNAME1 + 1
         LONGNAME3 = LONGNAME2*2
  100 A(I) = A(I) + LONGNAME3
      DO 110 I = 1, 20 !@ leaves
         IF (A(I) .GT. 30) GO TO 120
         A(I) = 0
  110 CONTINUE
  120 PRINT *, A, B
      END
