source: mutants.cu
dims: [M, N, K]
args:
  A: {type: f32, size: M * K}
  B: {type: f32, size: K * N}
  C: {type: f32, size: M * N, role: out}
tune: {MUTANT: [0, 1, 2, 3, 4]}
launch:
  - {fill: C}
  - {entry: multiply, grid: [min(cdiv(K, 4096), 1024), N, M], block: 256}
reference: {config: {MUTANT: 0}}
shapes:
  - {M: 1, N: 1, K: 100000000}
  - {M: 8, N: 8, K: 1000000}
