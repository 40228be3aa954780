      BLOCK DATA SETUP
      IMPLICIT DOUBLE PRECISION (X-Z)
      PARAMETER (N = 40)
      INTEGER FIRST, A(N), A_2, RUNS, LOOP(N)
      CHARACTER*4 NAMES(N), CODES(N)*2
      DIMENSION RUNS(0:N-1), X(8, 6)
      COMMON /ONE/ X, Y(N, 2), FIRST, A, A_2, RUNS, LOOP
      COMMON /TWO/ NAMES, CODES
      SAVE /ONE/
C     Two values, between two neighbours.
      DATA FIRST, A(1), A(2), A_2 /1, 7, 77, 2/
      DATA A(N) /9/, RUNS /3*1, 30*2, 5, 6*-1/
      DATA (X(2, J), J = 1, 6) /3*1.1D0, 3*2.5/
      DATA ((Y(I, J), I = 1, N), J = 1, 2) /50*0.5D0, 30*1D0/
      DATA (LOOP(I), I = N, 1, -1) /N*3/
      DATA NAMES /'FIRST', 39*'AB'/, CODES(5) /'Q'/
      END
      SUBROUTINE TABLE(K)
      CHARACTER*4 A(50)
      INTEGER T(30)
      DATA A(1), A(2) /'A B', 'CD'/
      IF (K .GT. 1) A(1) = 'EF'
      DO 10 J = 1, 2
   10 T = (/ (I * K + J, I = 1, 30) /)
      PRINT *, A(1), A(2), T
      END
      PROGRAM MAIN
      DOUBLE PRECISION X(48), Y(80)
      INTEGER REST(122)
      CHARACTER NAMES*160, CODES(40)*2
      COMMON /ONE/ X, Y, REST
      COMMON /TWO/ NAMES, CODES
      PRINT *, X, Y, REST
      PRINT *, NAMES, CODES(5)
      CALL TABLE(1)
      CALL TABLE(2)
      END
