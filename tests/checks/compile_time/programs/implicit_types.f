      SUBROUTINE S(K)
      IMPLICIT INTEGER*8 (I)
      CHARACTER*3 C
      DIMENSION C(40), IA(40)
      DIMENSION E(30), F(30)
      EQUIVALENCE (E, F)
      SAVE C
      G(X) = X + F(1)
C     comment
   5  CONTINUE
      DATA C / 39 * 'A''B',
C     inner comment
     &   'Z' /, F / 30 * 1.1 /   
      IA = (/ (I*I, I = 1, 40) /)
      F(1) = G(1.0)
      PRINT *, C, IA, E
      RETURN
      ENTRY T(K)
      PRINT *, C(40), E(1)
      END
      BLOCK DATA B
      COMMON /Q/ L(30), M(0:4, 2:9), Z(25)
      LOGICAL L
      COMPLEX Z
      INTEGER M
      DATA L(3) /.TRUE./, M(0,3), M(4,9) /2*-4/, Z(2) /(1.,2.)/
      DATA M(:,5) /1,2,3,4,5/
      END
      COMMON /Q/ L(30), M(40), Z(25)
      LOGICAL L
      COMPLEX Z
      CALL T(1)
      CALL S(1)
      CALL S(1)
      PRINT *, L, M, Z
      END
