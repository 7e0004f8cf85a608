# C[M,N] = A[M,K] * B[K,N], row-major. The strategies are a ladder: each file opens with what it adds to the last.
options:
  dtype: [f32, f16, bf16, i8, f64]
  math: [ieee, tf32]
  layout: [nn, nt, tn, tt]
  out_dtype: {values: [f32, f16, bf16, f64, i32, i8, u8], default: "dtype == i8 ? i32 : dtype"}
  batched: [false, true]
  leading_dimensions: [false, true]
  accumulate: [false, true]
snippets:
  epilogue: {default: "out = acc;", assigns: out}
dims:
  - M
  - N
  - K
  - {name: batch, when: batched, default: 1}
  - {name: lda, when: leading_dimensions, default: "layout == nn or layout == nt ? K : M"}
  - {name: ldb, when: leading_dimensions, default: "layout == nt or layout == tt ? K : N"}
  - {name: ldc, when: leading_dimensions, default: N}
  - {name: stride_a, when: batched, default: "lda * (layout == nn or layout == nt ? M : K)"}
  - {name: stride_b, when: batched, default: "ldb * (layout == nt or layout == tt ? N : K)"}
  - {name: stride_c, when: batched, default: ldc * M}

derive:
  in_bytes: "dtype == i8 ? 1 : dtype == f32 ? 4 : dtype == f64 ? 8 : 2"
  out_bytes: "out_dtype == i8 or out_dtype == u8 ? 1 : out_dtype == f16 or out_dtype == bf16 ? 2 : out_dtype == f64 ? 8 : 4"
  sum_bytes: max(in_bytes, 4)
  a_along_k: layout == nn or layout == nt
  b_along_k: layout == nt or layout == tt
  # Each operand as lines of contiguous elements.
  a_width: "a_along_k ? K : M"
  a_lines: "a_along_k ? M : K"
  b_width: "b_along_k ? K : N"
  b_lines: "b_along_k ? N : K"
  # Whatever divides these divides every offset at which a line starts or ends.
  a_grain: "a_width | (leading_dimensions ? lda : 0) | (batched ? stride_a : 0)"
  b_grain: "b_width | (leading_dimensions ? ldb : 0) | (batched ? stride_b : 0)"
  c_grain: "N | (leading_dimensions ? ldc : 0) | (batched ? stride_c : 0)"
  on_tensor_cores: dtype != f32 or math == tf32
  # Here `arch` is the one compiled for, so this steers the choice and is no guard on the GPU that runs the call.
  prefers_cores: "not on_tensor_cores or arch < (dtype == f16 or dtype == i8 ? 75 : 80)"
  workspace_limit: 60000000
  # The nanoseconds of what must come from DRAM, and go back to it.
  streaming: batch * (in_bytes * (M + N) * K + out_bytes * M * N) / bandwidth

requires:
  - {that: dtype == f32 or math != tf32, about: math, otherwise: "math: tf32 goes with dtype: f32"}
  - {that: math != tf32 or arch >= 80, about: math, otherwise: "tf32 does not exist; leave 'math' out for true f32, or use dtype: f16"}
  - that: dtype == i8 or (out_dtype != i32 and out_dtype != i8 and out_dtype != u8)
    about: out_dtype
    otherwise: "an integer output goes with dtype: i8; choose from: f32, f16, bf16"
  - {that: (dtype == f64) == (out_dtype == f64), about: out_dtype, otherwise: "f64 is both the input and the output type, or neither"}
  - that: &pitches_hold not leading_dimensions or (lda >= a_width and ldb >= b_width and ldc >= N)
    otherwise: a leading dimension is shorter than the rows that it separates
  - that: &outputs_apart not batched or batch <= 1 or stride_c >= (M - 1) * ldc + N
    otherwise: stride_c makes the matrices of C overlap
constraints: [*pitches_hold, *outputs_apart]

args:
  A: {type: dtype, size: "not batched and not leading_dimensions ? M * K : min(batch, M, K) ? (batch - 1) * stride_a + (a_lines - 1) * lda + a_width : 0"}
  B: {type: dtype, size: "not batched and not leading_dimensions ? K * N : min(batch, N, K) ? (batch - 1) * stride_b + (b_lines - 1) * ldb + b_width : 0"}
  C:
    type: out_dtype
    size: "not batched and not leading_dimensions ? M * N : min(batch, M, N) ? (batch - 1) * stride_c + (M - 1) * ldc + N : 0"
    role: out
    also_read: accumulate
spec_args: {reserved: [acc, out, old, row, col, matrix]}

operations: 2 * batch * M * N * K
bytes: batch * (in_bytes * (M * K + K * N) + out_bytes * M * N)
sum_length: K
product_bits: "math == tf32 ? 11 : 0"
# Products of at most 4 then add up to at most 2**24, which f32 holds. An epilogue may round differently when inlined.
exact: K < 2**22 and not has_epilogue
baseline: {name: cuBLASLt, when: not (has_epilogue or accumulate or out_bytes == 1 or (dtype == i8 and out_dtype != i32))}
split:
  - {when: batched, dim: batch, positions: [matrix], lines: {of: C, pitch: ldc, width: N}, rereads: true}
  - {when: a_along_k, dim: M, positions: [row, M], rereads: true}
  - {never: "A is stored by columns, so a range of rows is not a range of memory; use layout nn or nt, or batched: true"}

x-problem: &problem [M, N, K, batch, lda, ldb, ldc, stride_a, stride_b, stride_c, A, B, C, ...]

reference:
  source: reference.cu
  entry: matmul_reference
  args: *problem
  grid: min(cdiv(batch * M * N, 256), 2**20)
  block: 256

plain: {strategy: naive, ROWS: 8}
default:
  - {strategy: mma, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, BK: 128 / in_bytes, STAGES: 3, ALIGNED: 1}
  - {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 8, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 4}
general:
  - {strategy: mma, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, BK: 64 / in_bytes, STAGES: 3, ALIGNED: 0}
  - {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 4, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 1}
  - {strategy: shared, TILE: 16}

# Split-K, for the strategies that have SPLITS, a `step` of K and a RUN of elements that they may store at once.
x-ranges: &ranges
  SPLIT: SPLITS > 1
  depth: "SPLIT ? max(cdiv(K, SPLITS * step), 1) * step : K"
  ranges: "SPLIT ? cdiv(K, depth) : 1"
  summing: "SPLIT ? 1800 + 2 * sum_bytes * ranges * batch * M * N / bandwidth : 0"
x-range-constraints: &range_constraints
  - SPLITS >= 1 and (not SPLIT or K >= SPLITS * step)
  - not SPLIT or sum_bytes * SPLITS * batch * M * N <= workspace_limit / 2
x-partials: &partials {type: "dtype == f64 ? f64 : f32", size: "SPLIT ? ranges * batch * M * N : 0"}
x-sum: &sum
  entry: matmul_sum
  when: SPLIT
  early: true
  args: [*problem, ranges, partials]
  grid: cdiv(batch * M * N, 128 * RUN)
  block: 128

# The CUDA cores, for tiled and split_k. register_tile.cuh explains the knobs.
x-core-knobs: &core_knobs
  BM: [16, 32, 64, 128, 256]
  BN: [32, 64, 128, 256]
  TM: [4, 8, 16]
  TN: [4, 8, 16]
  SLICES: [1, 2, 4, 8]
  BK: [8, 16]
  STAGES: [2, 3, 4]
  TRANSPOSE: [1, 0]
  ORDER: [0, 1]
  VEC: [4, 1]
x-core-derived: &core_derived
  THREADS: BM * BN / (TM * TN) * SLICES
  step: BK * SLICES
  stage: "4 * ((TRANSPOSE ? step * (BM + 4 * a_along_k) : BM * (step + 4)) + step * (BN + 4 * b_along_k))"
  SHARED: "max(STAGES * stage, SLICES > 1 ? 4 * SLICES * BM * BN : 0)"
  a_vec: "a_along_k and TRANSPOSE ? 1 : VEC"
  b_vec: "b_along_k ? 1 : VEC"
  # Sums, two sets of operands, and addresses.
  registers: "TM * TN + 2 * TN + (TRANSPOSE ? 2 : 5) * TM + (b_vec == 4 ? 32 : 48)"
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  tiles: cdiv(M, BM) * cdiv(N, BN) * batch
x-core-constraints: &core_constraints
  - (BM & (BM - 1)) + (BN & (BN - 1)) + (TM & (TM - 1)) + (TN & (TN - 1)) + (SLICES & (SLICES - 1)) + (BK & (BK - 1)) == 0
  - TM >= 4 and TN >= 4 and BK >= 8 and STAGES >= 2 and (VEC == 1 or VEC == 4)
  - BM >= 4 * TM and BN >= 8 * TN
  - TM * TN <= 128
  - 64 <= THREADS <= 512
  - TM * TN * BK <= 2048  # the main loop stays in the instruction cache
  - min(BM, BN) * step >= 4 * THREADS
  - TRANSPOSE or a_along_k
  - registers <= 255 and THREADS * registers <= 65536
  - a_grain % a_vec == 0
  - b_grain % b_vec == 0
  - c_grain % VEC == 0
  - K < 2**30 * step
# Costs are in nanoseconds: the busiest SM's instructions, the memory traffic, or the latency of the steps that cannot
# overlap, whichever is longest, and a little of the others.
x-core-model: &core_model
  load: cdiv(tiles * ranges, sms)
  warps: min(load, RESIDENT) * THREADS / 32
  steps: cdiv(depth, step)
  copies: "step * (BM / a_vec + BN / b_vec) / THREADS * (in_bytes < 4 ? 4 : 1)"
  issued: load * THREADS * (steps * (BK * (TM * TN + max(TM + TN, 3 * (TM + TN) - TM * TN / 2)) + 4 * copies + 24) + 4 * TM * TN + 150)
  arithmetic: issued / lanes * 1000 / clock_mhz * (2 * max(warps, 4) + 1) / (2 * warps)
  traffic: max(streaming, in_bytes * tiles * K * (min(BM, M) + BN) / (2 * bandwidth))
  latency: cdiv(load, RESIDENT) * (1 + steps / (STAGES - 1)) * 600
  estimate: max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 16 + 1500

# The tensor cores, for mma and wgmma, whose operands may be repacked first. See repack.cuh.
x-repack-derived: &repack_derived
  chunk: 16 / in_bytes
  pitch: cdiv(K, chunk) * chunk
  a_pitch: "REPACK ? pitch : lda"
  b_pitch: "REPACK ? pitch : ldb"
  a_stride: "REPACK ? M * pitch : stride_a"
  b_stride: "REPACK ? N * pitch : stride_b"
  RUN: "ALIGNED ? 2 : 1"
  repacking: "REPACK ? 2500 + 3 * in_bytes * batch * (M + N) * K / bandwidth : 0"
x-repack-constraints: &repack_constraints
  - 0 <= REPACK <= 1 and 0 <= ALIGNED <= 1
  - not ALIGNED or REPACK or (a_grain | b_grain) % chunk == 0
  - not ALIGNED or c_grain % max(16 / out_bytes, 4) == 0
  - not REPACK or (K >= 1 and in_bytes * batch * (M + N) * pitch <= workspace_limit / (1 + SPLIT))
x-repack-align: &repack_align
  A: "ALIGNED and not REPACK ? 16 : in_bytes"
  B: "ALIGNED and not REPACK ? 16 : in_bytes"
  C: "ALIGNED ? 16 : out_bytes"
x-repack-scratch: &repack_scratch
  packed_a: {type: dtype, size: "REPACK ? batch * M * pitch : 0"}
  packed_b: {type: dtype, size: "REPACK ? batch * N * pitch : 0"}
  partials: *partials
x-repack: &repack
  entry: matmul_repack
  when: REPACK
  args: [*problem, pitch, packed_a, packed_b]
  grid: cdiv(K, 64) * (cdiv(M, 32) + cdiv(N, 32)) * batch
  block: 256
x-repacked: &repacked
  [M, N, K, batch, a_pitch, b_pitch, ldc, a_stride, b_stride, stride_c, "REPACK ? packed_a : A", "REPACK ? packed_b : B", C, ...]

strategies:
  naive:
    source: naive.cu
    tune:
      ROWS: [8]
    launch:
      entry: matmul_naive
      args: *problem
      grid: cdiv(M, ROWS) * cdiv(N, 32) * batch
      block: [32, ROWS]
    cost: 2000 + streaming + K * 40 + cdiv(batch * M * cdiv(N, 32), sms) * K * 4000 / clock_mhz

  shared:
    source: shared.cu
    tune:
      TILE: [16, 32]
    launch:
      entry: matmul_shared
      args: *problem
      grid: cdiv(M, TILE) * cdiv(N, TILE) * batch
      block: [TILE, TILE]
    cost: >-
      1500 + streaming + cdiv(K, TILE) * 600
      + cdiv(batch * cdiv(M, TILE) * cdiv(N, TILE), sms) * TILE * TILE / 16 * K * 1000 / clock_mhz

  tiled:
    when: &fits_cores dtype != f64
    # Where there are tensor cores for the type, they always win.
    needs: prefers_cores
    source: tiled.cu
    tune: *core_knobs
    derive:
      <<: [*core_derived, {ranges: 1, depth: K}, *core_model]
    constraints: *core_constraints
    align: &core_align {A: in_bytes * a_vec, B: in_bytes * b_vec, C: out_bytes * VEC}
    relaxed: {VEC: 1, TRANSPOSE: 1}
    launch:
      entry: matmul_tiled
      args: *problem
      grid: tiles
      block: THREADS
      shared: SHARED
    cost: estimate

  split_k:
    when: *fits_cores
    needs: prefers_cores
    source: split_k.cu
    tune:
      <<: *core_knobs
      SPLITS: [2, 4, 8, 16, 32, 64]
    derive:
      <<: [*core_derived, *ranges, *core_model]
      RUN: VEC
    constraints: [*core_constraints, *range_constraints, SPLITS >= 2]
    align: *core_align
    relaxed: {VEC: 1, TRANSPOSE: 1}
    scratch: {partials: *partials}
    launch:
      - entry: matmul_partial
        args: [*problem, depth, partials]
        grid: tiles * ranges
        block: THREADS
        shared: SHARED
      - *sum
    cost: estimate + summing

  skinny:
    source: skinny.cu
    tune:
      ROWS: [1, 2, 4]
      THREADS: [128, 256, 512, 1024]
      LANES: [2, 4, 8, 16, 32]
      UNROLL: [4, 8, 16]
      ALIGNED: [1, 0]
    derive:
      WIDTH: "ALIGNED ? 16 / in_bytes : 1"
      COLUMNS: "b_along_k ? THREADS / LANES : LANES * WIDTH"
      blocks: cdiv(M, ROWS) * cdiv(N, COLUMNS) * batch
      rounds: "cdiv(K, UNROLL * (b_along_k ? LANES * WIDTH : THREADS / LANES))"
    constraints:
      - THREADS % 32 == 0 and LANES >= 1 and 32 % LANES == 0 and ROWS >= 1 and UNROLL >= 1
      - "THREADS * (UNROLL * (4 + ROWS * (b_along_k ? 4 : 1)) + ROWS * WIDTH) <= 49152"  # registers
      - b_along_k or THREADS / 32 * ROWS * COLUMNS * sum_bytes <= 49152
      - M <= 4 * ROWS
      - b_grain % WIDTH == 0
      - not (a_along_k and b_along_k) or a_grain % WIDTH == 0
    align: {A: "in_bytes * (a_along_k and b_along_k ? WIDTH : 1)", B: in_bytes * WIDTH}
    relaxed: {ALIGNED: 0, LANES: 32}
    launch:
      entry: matmul_skinny
      args: *problem
      grid: blocks
      block: THREADS
    cost: >-
      1500 + cdiv(blocks, sms * max(1, 1024 / THREADS)) * rounds * 300
      + cdiv(blocks, sms) * sms * K * COLUMNS * (max(in_bytes, ROWS) + max(32 / (LANES * WIDTH), 4 - 4 * ALIGNED) / 2) / bandwidth

  mma:
    when: on_tensor_cores
    needs: "arch >= (dtype == f16 or dtype == i8 ? 75 : 80)"
    source: mma.cu
    tune:
      BM: [16, 32, 64, 128, 256]
      BN: [16, 32, 64, 128, 256]
      WM: [16, 32, 64]
      WN: [16, 32, 64]
      SLICES: [1, 2, 4, 8]
      BK: [8, 16, 32, 64, 128]
      STAGES: [2, 3, 4, 6]
      SPLITS: [1, 2, 4, 8, 16, 32]
      ALIGNED: [1, 0]
      REPACK: [0, 1]
    derive:
      THREADS: 32 * (BM / WM) * (BN / WN) * SLICES
      step: BK * SLICES
      SHARED: max(STAGES * (BM + BN) * step * in_bytes, (SLICES - 1) * BM * BN * sum_bytes)
      registers: WM * WN / 32 * sum_bytes / 4 + (WM + WN) / 2 + 48
      RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
      <<: [*ranges, *repack_derived]
      blocks: cdiv(M, BM) * cdiv(N, BN) * batch * ranges
      load: cdiv(blocks, sms)
      warps: min(load, RESIDENT) * THREADS / 32
      steps: cdiv(depth, step)
      # Bytes of K that an SM multiplies in a cycle, for each element of C; and the cycles of a step in shared memory.
      rate: "dtype == f64 ? (arch == 90 ? 1024 : arch == 80 or arch == 100 ? 512 : 16) : arch == 90 ? 2600 : arch == 80 or arch == 87 or arch == 100 ? 2048 : 1024"
      gathers: dtype == i8 and layout != nt and not REPACK
      reads: "step * in_bytes * (BM * BN / WM + BM * BN / WN + (BM + BN) * (ALIGNED or REPACK ? 2 : 2 * chunk)) / 128 * (gathers ? 6 : 1)"
      cycles: max(BM * BN * step * in_bytes / rate, reads) + reads / 4 + 20
      arithmetic: load * (steps * cycles + BM * BN / 16) * 1000 / clock_mhz * (2 * max(warps, 4) + 1) / (2 * warps)
      traffic: max(streaming, in_bytes * load * sms * depth * (min(BM, M) + BN) / (2 * bandwidth))
      latency: cdiv(load, RESIDENT) * cdiv(steps, STAGES - 1) * 500
    constraints:
      - (BM & (BM - 1)) + (BN & (BN - 1)) + (WM & (WM - 1)) + (WN & (WN - 1)) + (SLICES & (SLICES - 1)) + (BK & (BK - 1)) == 0
      - 16 <= WM <= BM and 16 <= WN <= BN and STAGES >= 2
      - 64 <= THREADS <= 512
      - registers <= 240 and THREADS * registers <= 65536
      - 64 <= BK * in_bytes <= 128
      - max(BM, BN, step) <= THREADS * chunk
      - SLICES == 1 or BM * BN <= 8192
      # Repacking is for what cannot be copied 16 bytes at a time, or read by ldmatrix.
      - not REPACK or not ALIGNED or (dtype == i8 and layout != nt)
      - *range_constraints
      - *repack_constraints
      - not ALIGNED or K < 2**31 - 2**16
    align: *repack_align
    relaxed: {ALIGNED: 0, REPACK: in_bytes <= 2}
    scratch: *repack_scratch
    launch:
      - *repack
      - entry: matmul_mma
        early: REPACK
        args: [*repacked, depth, partials]
        grid: blocks
        block: THREADS
        shared: SHARED
      - *sum
    cost: 1500 + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8 + summing + repacking

  wgmma:
    when: on_tensor_cores and dtype != f64
    needs: arch == 90
    arch_specific: true
    source: wgmma.cu
    tune:
      BM: [64, 128, 256]
      BN: [32, 64, 128, 256]
      STAGES: [3, 4, 6, 8, 12]
      CLUSTER_M: [1, 2]
      CLUSTER_N: [1, 2]
      STAGED: [1, 0]
      SPLITS: [1, 2, 4, 8, 16, 32]
      ALIGNED: [1, 0]
      REPACK: [0, 1]
    derive:
      step: 128 / in_bytes
      <<: [*ranges, *repack_derived]
      SWAPPED: dtype == f32 and layout == nn and not REPACK
      CONSUMERS: "(SWAPPED ? BN : BM) / 64"
      WIDE: "SWAPPED ? BM : BN"
      THREADS: "128 * CONSUMERS + (CONSUMERS == 2 and WIDE == 256 ? 128 : 32)"
      ring: STAGES * ((BM + BN) * 128 + 16)
      stored_bytes: "SPLIT ? sum_bytes : out_bytes"
      # Two blocks of 128 x 128 fit an SM only if both are held to it. One then multiplies during the other's epilogue.
      # Reading C as well would make them spill.
      paired: BM == 128 and BN == 128 and not (SWAPPED or accumulate) and 2 * (ring + 16384 * STAGED + 1024) <= shared_per_sm
      RESIDENT: 1 + paired
      room: "paired ? shared_per_sm / 2 - 1024 : shared_limit"
      SLOTS: "STAGED ? min(BN * stored_bytes / 128, (room - ring) / (8192 * max(CONSUMERS, 1))) : 0"
      SHARED: ring + 8192 * CONSUMERS * SLOTS
      a_lengthwise: a_along_k or REPACK
      b_lengthwise: b_along_k or REPACK
      cluster: CLUSTER_M * CLUSTER_N
      shares: cdiv(M, BM * CLUSTER_M) * cdiv(N, BN * CLUSTER_N) * batch * ranges
      resident: max(RESIDENT, min(shared_per_sm / (SHARED + 1024), 512 / (CONSUMERS + 1) / (WIDE / 2 + 56)))
      # A cluster lies within one group of SMs, and groups of four leave some SMs over.
      load: "cdiv(shares * cluster, cluster == 4 ? sms * 15 / 16 + 1 : sms)"
      steps: cdiv(depth, step)
      l2_gain: "(a_pitch | b_pitch) * in_bytes % 32 == 0 ? 5 : 2"  # rows that start within a sector cost far more
      cycles: max(BM * BN / 32, 64 * CONSUMERS + WIDE * CONSUMERS) + 30
      arithmetic: "load * (steps * cycles + BM * BN * stored_bytes / (ALIGNED ? 24 + 40 * STAGED : 4 + 12 * STAGED)) * 1100 / clock_mhz"
      traffic: max(streaming, load * sms * steps * 128 * (min(BM, M) / CLUSTER_N + BN / CLUSTER_M) / (l2_gain * bandwidth))
      latency: cdiv(load, resident) * cdiv(steps, STAGES) * 600
    constraints:
      - (BM & (BM - 1)) + (BN & (BN - 1)) == 0 and STAGES >= 2 and STAGES <= 32
      - 1 <= CLUSTER_M <= 2 and 1 <= CLUSTER_N <= 2
      - 1 <= CONSUMERS <= 2 and 32 <= WIDE <= 256
      - in_bytes == 2 or layout == nt or REPACK or SWAPPED
      - ALIGNED or REPACK
      - not (ALIGNED and REPACK) or (in_bytes != 2 and layout != nt)
      - not STAGED or (SLOTS >= 1 and not SWAPPED)
      - *range_constraints
      - *repack_constraints
      - K >= 1 and max(M, N, K, shares) < 2**31 - 2**16
      - not batched or min(a_stride, b_stride, stride_c) >= 1
      - not (batched or leading_dimensions) or max(a_stride, b_stride, stride_c, a_pitch, b_pitch, ldc) < 2**37
    align: *repack_align
    relaxed: {ALIGNED: 0, REPACK: 1}
    scratch: *repack_scratch
    tensor_maps:
      a_map:
        buffer: "REPACK ? packed_a : A"
        element: in_bytes
        swizzle: 128
        sizes: ["a_lengthwise ? K : M", "a_lengthwise ? M : K", batch]
        strides: [a_pitch * in_bytes, a_stride * in_bytes]
        box: [step, "(a_lengthwise ? BM : step) / CLUSTER_N"]
      b_map:
        buffer: "REPACK ? packed_b : B"
        element: in_bytes
        swizzle: "b_lengthwise ? 128 : min(128, BN * in_bytes)"
        sizes: ["b_lengthwise ? K : N", "b_lengthwise ? N : K", batch]
        strides: [b_pitch * in_bytes, b_stride * in_bytes]
        box: ["b_lengthwise ? step : min(step, BN)", "(b_lengthwise ? BN : step) / CLUSTER_M"]
      c_map:
        buffer: "SPLIT ? partials : C"
        element: "STAGED and ALIGNED ? stored_bytes : 0"
        swizzle: 128
        sizes: [N, M, ranges * batch]
        strides: ["(SPLIT ? N : ldc) * stored_bytes", "(SPLIT ? M * N : stride_c) * stored_bytes"]
        box: [128 / stored_bytes, 16]
    launch:
      - *repack
      - entry: matmul_wgmma
        early: REPACK
        args: [*repacked, depth, shares, partials, a_map, b_map, c_map]
        grid: min(shares, max(sms * resident / cluster, 1)) * cluster
        block: THREADS
        shared: SHARED
      - *sum
    cost: 1800 + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8 + (cluster - 1) * 200 + cluster / 4 * arithmetic / 8 + summing + repacking
