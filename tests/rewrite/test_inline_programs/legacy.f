      PROGRAM MAIN
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(4, 3)
      COMMON /STATE/ N, TOTAL
      EXTERNAL TWICE
      INTEGER CALLEE5
      F(X) = X + 1
      DATA A /12*1D0/
      N = 0
      TOTAL = 0
      T = 0.1D0
      DO 10 J = 1, 3
   10 CALL CALLEE1(3, A(2, J), 1)
      CALL CALLEE1(3, A(2, 1), 4)
      CALL CALLEE2(A(2, 2), 4, TWICE)
      CALL CALLEE3(N, *20, *30)
      PRINT *, 'FELL THROUGH'
   20 PRINT *, 'FIRST'
   30 CALL CALLEE4('Long text', T)
      IF (CALLEE5(4) .GT. 3) CALL CALLEE6
      PRINT *, A, N, TOTAL, F(T)
      CALL CALLEE7(T)
      CALL CALLEE7(A(1, 1))
      PRINT *, T, A(1, 1)
      CALL OTHER
      END
      SUBROUTINE OTHER
      DIMENSION HALF(2)
      DOUBLE PRECISION D(3), T
      SAVE
      D = 2
      T = 1
      HALF(1) = 3
      CALL CALLEE4('X', T)
      PRINT *, HALF(1), T
      CALL MORE(D)
      END
      SUBROUTINE MORE(D)
      DOUBLE PRECISION D(*)
      CALL CALLEE1(2, D(2), 1)
      PRINT *, D(3)
      END
      SUBROUTINE CALLEE1(M, X, INC)
      DOUBLE PRECISION X(1), SUM
      COMMON /STATE/ K, SUM
C     Single precision, by the default rules.
      T = 0.1
      IF (M) 30, 30, 10
   10 CALL SCALE(M, X(1), INC, T)
      GO TO (20, 30), INC
   20 K = K
     &    + 1
      SUM = SUM + X(1)
   30 RETURN
      END
      SUBROUTINE SCALE(M, X, INC, T)
      DOUBLE PRECISION X(*)
      DO 10 I = 1, M*INC, INC
   10 X(I) = X(I) + T
      END
      SUBROUTINE CALLEE2(A, LDA, G)
      DOUBLE PRECISION A(LDA, *), G
      DO 10 J = 1, 2
      DO 10 I = 1, 3
   10 A(I, J) = G(A(I, J)) + I
      END
      DOUBLE PRECISION FUNCTION TWICE(X)
      DOUBLE PRECISION X
      TWICE = 2*X
      END
      SUBROUTINE CALLEE3(N, *, *)
      IF (N .GT. 2) RETURN 2
      IF (N .GT. 1) RETURN 1
      END
      SUBROUTINE CALLEE4(C, T)
      CHARACTER*1 C
      DOUBLE PRECISION T
      PARAMETER (ONE = 1.0)
      T = T + HALF(ONE)
      WRITE (*, 10) C, T
   10 FORMAT (1X, A, ' is the first letter, and after it there comes',
     &        F8.3)
      END
      FUNCTION HALF(X)
      HALF = X/2
      END
      RECURSIVE INTEGER FUNCTION CALLEE5(N) RESULT(K)
      K = 0
      IF (N .GT. 0) K = CALLEE5(N - 1) + 1 != inline-recursive
      END
      SUBROUTINE CALLEE6
      DIMENSION M(2, 2), L(4)
      EQUIVALENCE (M(1, 1), L(1))
      L = 0
      M(1, 2) = 7
      PRINT *, L
      END
      SUBROUTINE CALLEE7(Y)
      DOUBLE PRECISION Y, X
      F(X) = X*W
      G(X, J) = F(X) + ABS(J)
      W = 1.5
      Y = G(Y, -2)
      END
