C     Fixed form, with and without a module.
      MODULE M
      CONTAINS
      SUBROUTINE NEWER(A_RATHER_LONG_NAME, ANOTHER_RATHER_LONG_NAME)
      REAL A_RATHER_LONG_NAME, ANOTHER_RATHER_LONG_NAME(2)
!<
      DO 10 I = 1, 2                                                    SEQ00010
         IF (ANOTHER_RATHER_LONG_NAME(I) .GT. 3) GO TO 20
         ANOTHER_RATHER_LONG_NAME(I) = ANOTHER_RATHER_LONG_NAME(I) + A_R
     &ATHER_LONG_NAME
   10 CONTINUE
!>
   20 PRINT *, I, ANOTHER_RATHER_LONG_NAME
      END SUBROUTINE
      END MODULE
      SUBROUTINE OLD(N, A, LDA, NAME)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      CHARACTER*(*) NAME
      LOGICAL SAME
      EXTERNAL SAME
      INTRINSIC MAX
      PARAMETER (ONE = 1.0D0)
      DIMENSION A(LDA, *), W(3)
      COMMON /SUMS/ TOTAL, COUNT
      HALF(X) = X/2
      TOTAL = 0
!< internal
      DO 20 J = 1, N
         DO 20 I = 1, N
C           A comment between the statements.
            A(I, J) = HALF(ONE*I) +
     $                MAX(I, J)
            IF (SAME(NAME, 'skip')) GO TO 30
   20 CALL ADD(A(I, J))
!>
!< internal
      W(1) = TOTAL
      W R I T E (*, 40) W(1), 'a string that goes on over the end of    
     &the line'
      IF (N .GT. 1) RETURN
!>
   30 CONTINUE
      PRINT *, 'thirty'
   40 FORMAT (F8.2, 1X, 4HHOLL, A)
      END
      SUBROUTINE ADD(X)
      DOUBLE PRECISION X, TOTAL, COUNT
      COMMON /SUMS/ TOTAL, COUNT
!< internal
      TOTAL = TOTAL + X
!>
      END
      LOGICAL FUNCTION SAME(A, B)
      CHARACTER*(*) A, B
!< internal
      SAME = A .EQ. B
!>
      RETURN
      END
      RECURSIVE INTEGER FUNCTION DEPTH(N) RESULT(K)
      K = 0
!< internal
      IF (N .GT. 0) K = DEPTH(N - 1) + 1
!>
      END
      SUBROUTINE FIRST(N, V)
      INTEGER N, V(N), K
      V(1) = 1
      ENTRY SECOND(K)
!< internal
      PRINT *, 'entered'
!>
      END
      USE M
      DOUBLE PRECISION A(2, 2)
      INTEGER V(1), DEPTH
      REAL W(2) /1, 5/
      CALL NEWER(1., W)
      CALL OLD(2, A, 2, 'keep')
      CALL OLD(2, A, 2, 'skip')
      CALL FIRST(1, V)
      PRINT *, DEPTH(3)
!< internal
      DO 10 I = 1, 2
         IF (I .EQ. 2) GOTO 11
   10 PRINT *, A(I, 1)
!>
   11 END
