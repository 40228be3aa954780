C     A header comment.
      PROGRAM MAIN
      INTEGER I, CALLEEN
      REAL A(4)
      DO 10 I = 1, 3
        CALL CALLEES(A, 4)
        CALL CALLEET
        IF (I .EQ. 1) THEN
          PRINT *, 'A'
        ELSE IF (CALLEEN() .GT. 1) THEN
          PRINT *, 'B',
     &      I
   20     CONTINUE
        ELSE
          CALL CALLEES(A, 2)
        END IF
   10 CONTINUE
      PRINT *, A
      END
C     Does things.
      SUBROUTINE CALLEES(X, N)
      DIMENSION X(N)
      LOGICAL FIRST
      CHARACTER*4 TAG, TAGS(2)*2
      COMMON /C/ Q
      SAVE FIRST, SEED, /C/, TAG
      DATA FIRST /.TRUE./, TAGS /'AB', 'CD'/
      IF (FIRST) THEN
        SEED = 1.
        Q = 2
        TAG = TAGS(1)//TAGS(2)
        FIRST = .FALSE.
      END IF
      DO 10 I = 1, N
        SEED = SEED*Q
   10 X(I) = SEED
      PRINT *, TAG
      RETURN
      END
      SUBROUTINE CALLEET
      IMPLICIT REAL*8 (A-H), CHARACTER*3 (S)
      PRINT *, A, S
      A = A + 1
      S = 'NEW'
      DATA A /1/, S /'OLD'/
      END
      INTEGER FUNCTION CALLEEN()
      SAVE
      DATA K /0/
      K = K + 1
      DO 5 J = 1, 2
    5 CALLEEN = K
      END
