C     Adds a multiple of one vector to another.
      SUBROUTINE AXPY( N, ALPHA, X, Y, NAME, INFO )
C     .. Scalar Arguments ..
      CHARACTER*4        NAME
      INTEGER            N, INFO
      DOUBLE PRECISION   ALPHA
C     .. Array Arguments ..
      DOUBLE PRECISION   X( * ),
     $                   Y( * )
C     .. Local Scalars ..
      INTEGER            IX, I, IY,
     $                   KX, KY
      LOGICAL            UPPER
      INFO = 0
      PRINT *, NAME
      DO 10 I = 1, N
         Y( I ) = Y( I ) + ALPHA*X( I )
   10 CONTINUE
      END
      SUBROUTINE SWAP(I,J)
      IMPLICIT INTEGER (I-K)
      K=I
      I=J
      J=K
      END
      PROGRAM OLD
      DOUBLE PRECISION X(2), Y(2)
      DATA X/1D0, 2D0/, Y/3D0, 4D0/
      CALL AXPY( 2, 2D0, X, Y, 'AXPY', INFO )
      M = 5
      CALL SWAP(M, INFO)
      PRINT *, Y, INFO, M
      END
