# q = A p, as the row p times the transpose of A: matvec_run(1, n, n, p, A, q, stream).
name: matvec
kernel: matmul
dtype: f32
layout: nt
strategies: [skinny]
tune:
  ROWS: [1]
  LANES: [16, 32]
# The solver reads the same matrix again and again, so one that fits in L2 stays there.
cache: warm
shapes:
  - {M: 1, N: 32**2, K: 32**2}
  - {M: 1, N: 150**2, K: 150**2}
