C     Fixed form, labelled loops and lines that must be continued.
      MODULE LABELLED
      CONTAINS
      SUBROUTINE CASE_CONTINUE_ENDS_THE_TIME_LOOP
      INTEGER TEMPERATURE(12), HUMIDITY(12), PRESSURE(12), SALINITY(12)
      TEMPERATURE = 1
      HUMIDITY = 2
      PRESSURE = 3
      SALINITY = 4
      DO 20 K = 1, 3
         DO 10 I = 2, 12 != both
            TEMPERATURE(I) = TEMPERATURE(I) + HUMIDITY(I)*PRESSURE(I)
     &         + SALINITY(I)
   10    CONTINUE
         HUMIDITY(2) = TEMPERATURE(3)
   20 CONTINUE
      PRINT *, TEMPERATURE
      END SUBROUTINE

      SUBROUTINE CASE_ASSIGNMENT_ENDS_THE_LOOPS
      INTEGER A(12)
      A = 1
      DO 20 K = 1, 3
         DO 10 I = 1, 12 != both
   10    A(I) = A(I) + I
   20 A(1) = A(2)
      PRINT *, A
      END SUBROUTINE

      SUBROUTINE CASE_JUMP_TO_THE_END
      INTEGER A(12)
      A = 1
      DO 20 K = 1, 3
         DO 10 I = 1, 12 != both
            IF (I .EQ. 4) GO TO 10
            A(I) = A(I) + I
   10    CONTINUE
         IF (K .EQ. 2) GO TO 20
         A(1) = A(2)
   20 CONTINUE
      PRINT *, A
      END SUBROUTINE

      SUBROUTINE CASE_SHARED_END
      INTEGER A(12, 3)
      A = 1
      DO 10 K = 2, 3
      DO 10 I = 1, 12
   10 A(I, K) = A(I, K - 1) + I
      PRINT *, A
      END SUBROUTINE
      END MODULE
