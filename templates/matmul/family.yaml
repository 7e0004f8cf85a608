# C[M,N] = A[M,K] * B[K,N], row-major. The strategies are a ladder: each file opens with what it adds to the last.
dims: [M, N, K]
options:
  dtype: [f32]
  layout: [nn]
args:
  A: {type: dtype, size: M * K}
  B: {type: dtype, size: K * N}
  C: {type: dtype, size: M * N, role: out}
operations: 2 * M * N * K
bytes: 4 * (M * K + K * N + M * N)
sum_length: K
exact: K <= 2**22  # products of at most 4 then add up to at most 2**24, which f32 holds
baseline: cuBLASLt

reference:
  source: reference.cu
  entry: matmul_reference
  grid: min(cdiv(M * N, 256), 2**20)
  block: 256

plain: {strategy: naive, ROWS: 8}
default: {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 8, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 4}
general: {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 4, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 1}

# What tiled and split_k have in common. register_tile.cuh explains the knobs.
x-knobs: &knobs
  BM: [16, 32, 64, 128, 256]
  BN: [32, 64, 128, 256]
  TM: [4, 8, 16]
  TN: [4, 8, 16]
  SLICES: [1, 2, 4, 8]
  BK: [8, 16, 32]
  STAGES: [2, 3, 4]
  TRANSPOSE: [1, 0]
  ORDER: [0, 1]
  VEC: [4, 1]

x-derived: &derived
  THREADS: BM * BN / (TM * TN) * SLICES
  step: BK * SLICES
  stage: "4 * ((TRANSPOSE ? step * (BM + 4) : BM * (step + 4)) + step * BN)"
  SHARED: "max(STAGES * stage, SLICES > 1 ? 4 * SLICES * BM * BN : 0)"
  # Sums, two sets of operands, and addresses.
  registers: "TM * TN + 2 * TN + (TRANSPOSE ? 2 : 5) * TM + (VEC == 4 ? 32 : 48)"
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  tiles: cdiv(M, BM) * cdiv(N, BN)

x-constraints: &constraints
  - (BM & (BM - 1)) + (BN & (BN - 1)) + (TM & (TM - 1)) + (TN & (TN - 1)) + (SLICES & (SLICES - 1)) + (BK & (BK - 1)) == 0
  - TM >= 4 and TN >= 4 and BK >= 8 and STAGES >= 2 and (VEC == 1 or VEC == 4)
  - BM >= 4 * TM and BN >= 8 * TN
  - TM * TN <= 128
  - 64 <= THREADS <= 512
  - TM * TN * BK <= 2048  # the main loop stays in the instruction cache
  - min(BM, BN) * step >= 4 * THREADS
  - registers <= 255 and THREADS * registers <= 65536
  - N % VEC == 0
  - TRANSPOSE or K % VEC == 0
  - K < 2**30 * step

# The cost model, in nanoseconds: the busiest SM's instructions, or the memory traffic, plus the latency of the steps
# that cannot overlap. `blocks` and `depth` are each strategy's own.
x-model: &model
  load: cdiv(blocks, sms)
  warps: min(load, RESIDENT) * THREADS / 32
  steps: cdiv(depth, step)
  copies: "step * (BM / (TRANSPOSE ? 1 : VEC) + BN / VEC) / THREADS"
  issued: load * THREADS * (steps * (BK * (TM * TN + max((TM + TN) / 2, 3 * (TM + TN) - TM * TN)) + 4 * copies + 24) + 4 * TM * TN + 150)
  arithmetic: issued / lanes * 1000 / clock_mhz * (max(warps, 4) + 1) / warps
  traffic: 4 * blocks * depth * (BM + BN) / (2 * bandwidth)
  latency: cdiv(load, RESIDENT) * (1 + steps / (STAGES - 1)) * 600
  estimate: max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 16 + 1500

strategies:
  naive:
    source: naive.cu
    tune:
      ROWS: [8, 4, 16]
    launch:
      entry: matmul_naive
      grid: cdiv(M, ROWS) * cdiv(N, 32)
      block: [32, ROWS]
    cost: 2000 + K * 40 + M * N / lanes * K * 14 / sms * 1000 / clock_mhz

  shared:
    source: shared.cu
    tune:
      TILE: [16, 32]
    launch:
      entry: matmul_shared
      grid: cdiv(M, TILE) * cdiv(N, TILE)
      block: [TILE, TILE]
    cost: 1500 + cdiv(K, TILE) * 600 + M * N / lanes * K * 8 / sms * 1000 / clock_mhz

  tiled:
    source: tiled.cu
    tune: *knobs
    derive:
      <<: [*derived, {blocks: tiles, depth: K}, *model]
    constraints: *constraints
    align: &align {A: "TRANSPOSE ? 4 : 4 * VEC", B: 4 * VEC, C: 4 * VEC}
    relaxed: {VEC: 1, TRANSPOSE: 1}
    launch:
      entry: matmul_tiled
      grid: tiles
      block: THREADS
      shared: SHARED
    cost: estimate

  split_k:
    source: split_k.cu
    tune:
      <<: *knobs
      SPLITS: [2, 4, 8, 16, 32, 64]
    derive:
      <<:
        - *derived
        - depth: max(cdiv(K, SPLITS * step), 1) * step
          ranges: cdiv(K, depth)
          blocks: tiles * ranges
        - *model
    constraints:
      - *constraints
      - SPLITS >= 2
      - K >= SPLITS * step
      - 4 * SPLITS * M * N <= 48 * 2**20  # the workspace stays small
    align: *align
    relaxed: {VEC: 1, TRANSPOSE: 1}
    scratch:
      partials: {type: f32, size: ranges * M * N}
    launch:
      - entry: matmul_partial
        args: [M, N, K, depth, A, B, partials]
        grid: [tiles, ranges]
        block: THREADS
        shared: SHARED
      - entry: matmul_sum
        args: [M * N, ranges, partials, C]
        grid: cdiv(M * N, 128 * VEC)
        block: 128
    cost: estimate + 2500 + 8 * ranges * M * N / bandwidth
