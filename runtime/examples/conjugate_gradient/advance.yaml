# All of an iteration but the product: advance_run(n, q, p, r, x, residual, stream).
name: advance
source: advance.cu
args:
  # Positive p and q keep p.q away from zero while tuning, as a positive definite matrix does in the solver.
  q: {type: f32, size: n, range: [0.5, 1]}
  p: {type: f32, size: n, range: [0.5, 1], role: inout}
  r: {type: f32, size: n, role: inout}
  x: {type: f32, size: n, role: inout}
  residual: {type: f32, size: 1, role: out, align: 4}
tune:
  THREADS: [1024, 512, 256]
  ITEMS: [4, 1, 2, 8]
launch: {entry: advance, grid: 1, block: THREADS}
reference: {entry: advance_plain, grid: 1, block: 1}
tolerance: 2e-5
exact: false
cache: warm
shapes:
  - {n: [32**2, 150**2]}
