! select: argument-mismatch common-mismatch
      SUBROUTINE SCALE(A)
      DOUBLE PRECISION A, B
      COMMON /STEP/ B
      A = B * A
      END
      SUBROUTINE TEMPLATE
      SOME_REAL G, H
      COMMON /STEP/ G
      CALL SCALE(H)
      END
      SUBROUTINE PLAIN
      CALL SCALE(H) != argument-mismatch
      END
