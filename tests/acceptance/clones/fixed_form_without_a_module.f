! expect: at most 1
! Implicit types, and no module to put the routine in.
      PROGRAM MAIN
      DATA L, M, N /31, 8, 19/
      K = L - M
      L = IEOR(K, 5)
      DO I = 1, 3
         M = M +
     &       I*K
      END DO
      K = MAX(L, M) - K
      M = MOD(M, 17) + K
      L = IABS(L) + M/3
      PRINT *, L
      K = M - N
      M = IEOR(K, 6)
      DO I = 1, 3
         N = N +
     &       I*K
      END DO
      K = MAX(M, N) - K
      N = MOD(N, 17) + K
      M = IABS(M) + N/3
      PRINT *, M, K
      K = N - L
      N = IEOR(K, 7)
      DO I = 1, 3
         L = L +
     &       I*K
      END DO
      K = MAX(N, L) - K
      L = MOD(L, 17) + K
      N = IABS(N) + L/3
      PRINT *, L, M, N
      K = L - N
      L = IEOR(K, 8)
      DO I = 1, 3
         N = N +
     &       I*K
      END DO
      K = MAX(L, N) - K
      N = MOD(N, 17) + K
      L = IABS(L) + N/3
      PRINT *, L, M, N, I
      END
