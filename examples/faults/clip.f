      SUBROUTINE CLIP(X)
      REAL X
      IF (X .LT. 0.0) X = 0.0
      END
