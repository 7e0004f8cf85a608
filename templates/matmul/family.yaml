# C[M,N] = A[M,K] * B[K,N], row-major. The strategies are a ladder: each .cu file opens with what it adds to the last.
use: [parts/weights]
options:
  dtype: [f32, f16, bf16, i8, f64, e4m3, e5m2]
  math: [ieee, tf32, split]
  layout: [nn, nt, tn, tt]
  out_dtype: {values: [f32, f16, bf16, f64, i32, i8, u8, e4m3, e5m2], default: "dtype == i8 ? i32 : dtype"}
  batched: [false, true]
  leading_dimensions: [false, true]
  accumulate: [false, true]
  weights: [none, u4, i8]
  group: {values: [channel], min: 16, max: 2**30, default: channel}
  zero_points: [false, true]
snippets:
  epilogue: {default: "out = acc;", assigns: out, factor_of: old}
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
  in_bytes: sizeof(dtype)
  out_bytes: sizeof(out_dtype)
  sum_bytes: max(in_bytes, 4)
  a_along_k: layout == nn or layout == nt
  b_along_k: layout == nt or layout == tt
  # Each operand as lines of contiguous elements.
  a_width: "a_along_k ? K : M"
  a_lines: "a_along_k ? M : K"
  plain_b_width: "b_along_k ? K : N"
  plain_b_lines: "b_along_k ? N : K"
  b_width: "quantised ? cdiv(K, 128) * panel_bytes / in_bytes : plain_b_width"
  b_lines: "quantised ? cdiv(N, 64) : plain_b_lines"
  input_bytes: in_bytes * (M * K + b_lines * b_width)
  # Whatever divides these divides every offset at which a line starts or ends.
  a_grain: "a_width | (leading_dimensions ? lda : 0) | (batched ? stride_a : 0)"
  b_grain: "b_width | (leading_dimensions ? ldb : 0) | (batched ? stride_b : 0)"
  c_grain: "N | (leading_dimensions ? ldc : 0) | (batched ? stride_c : 0)"
  # The matrices of C follow each other, or share rows as the heads of attention do.
  c_in_turn: batch <= 1 or stride_c >= (M - 1) * ldc + N
  c_side_by_side: stride_c >= N and ldc >= (batch - 1) * stride_c + N
  is_fp8: dtype == e4m3 or dtype == e5m2
  halved: math == split
  on_tensor_cores: dtype != f32 or math != ieee
  # Here `arch` is the one compiled for, so this steers the choice and is no guard on the GPU that runs the call.
  prefers_cores: "not on_tensor_cores or halved or arch < (dtype == f16 or dtype == i8 ? 75 : 80)"
  workspace_limit: 60000000
  # The nanoseconds of the shortest call. From sm_90 it starts while the one before is ending.
  launching: "arch >= 90 ? 900 : 1500"
  # The nanoseconds of what must come from DRAM, and go back to it.
  streaming: batch * (input_bytes + out_bytes * M * N) / bandwidth

requires:
  - {that: dtype == f32 or math != tf32, about: math, otherwise: "math: tf32 goes with dtype: f32"}
  - {that: math != tf32 or arch >= 80, about: math, otherwise: "tf32 does not exist; leave 'math' out for true f32, or use dtype: f16"}
  - {that: dtype == f32 or not halved, about: math, otherwise: "math: split goes with dtype: f32"}
  - {that: not is_fp8 or arch >= 89, about: dtype, otherwise: "fp8 products do not exist; use dtype: i8, or dtype: f16 with or without weights: i8"}
  - that: dtype == i8 or (out_dtype != i32 and out_dtype != i8 and out_dtype != u8)
    about: out_dtype
    otherwise: "an integer output goes with dtype: i8; choose from: f32, f16, bf16"
  - {that: (dtype == f64) == (out_dtype == f64), about: out_dtype, otherwise: "f64 is both the input and the output type, or neither"}
  - that: &pitches_hold not leading_dimensions or (lda >= a_width and ldb >= b_width and ldc >= N)
    otherwise: a leading dimension is shorter than the rows that it separates
  - that: &outputs_apart not batched or c_in_turn or c_side_by_side
    otherwise: stride_c makes the matrices of C overlap
  - that: &outputs_in_ranges not (batched and (in_chunks or across_gpus)) or c_in_turn
    otherwise: the matrices of C interleave, so a part of the batch is not a range of memory to copy
constraints: [*pitches_hold, *outputs_apart, *outputs_in_ranges]

args:
  A: {type: dtype, shape: [batch, a_lines, a_width], strides: [stride_a, lda, 1]}
  B: {type: dtype, shape: [batch, b_lines, b_width], strides: [stride_b, "quantised ? b_width : ldb", 1]}
  C: {type: out_dtype, shape: [batch, M, N], strides: [stride_c, ldc, 1], role: out, also_read: accumulate}
place: [batch, M, N]
spec_args:
  reserved: [acc, out, old, row, col, matrix]
packing:
  when: quantised
  into: B
  align: 16
  dims: [N, K]
  constraint: by_channel or K % group == 0
  inputs:
    codes: {type: u8, size: "N * cdiv(K * weight_bits, 8)"}
    scales: {type: dtype, size: N * group_count}
    zeros: {type: u8, size: "N * cdiv(group_count * weight_bits, 8)", when: zero_points}
  launch: {entry: matmul_pack, args: [N, K, codes, scales, zeros, B], grid: "4 * cdiv(N, 64) * cdiv(K, 128)", block: 128}

operations: 2 * batch * M * N * K
bytes: batch * (input_bytes + out_bytes * M * N)
sum_length: K
# The products of fp8 are exact, but the tensor cores cut them to about 13 bits of the largest as they add them.
product_bits: 11 * (math == tf32) + 10 * is_fp8
# The sums then stay within 2**24, which f32 holds exactly. An epilogue may round differently when inlined.
exact: K < 2**22 >> quantised * weight_bits and not has_epilogue
baseline: {name: cuBLASLt, when: not (quantised or has_epilogue or accumulate or out_bytes == 1 or (dtype == i8 and out_dtype != i32))}
split:
  - {when: batched, dim: batch, positions: [matrix, index.batch], lines: {of: C, pitch: ldc, width: N}, rereads: true}
  - {when: a_along_k, dim: M, positions: [row, M], rereads: true}
  - {never: "A is stored by columns, so a range of rows is not a range of memory; use layout nn or nt, or batched: true"}

lists:
  problem: [M, N, K, batch, lda, ldb, ldc, stride_a, stride_b, stride_c, A, B, C, ...]

reference:
  source: reference.cu
  entry: matmul_reference
  args: problem
  grid: min(cdiv(batch * M * N, 256), 2**20)
  block: 256

# The costs are closest for the narrow types.
patience: "in_bytes <= 2 ? 48 : 64"
plain: {strategy: naive, ROWS: 8}
default:
  - {strategy: quantised_mma, BM: 16, BN: 64, WM: 16, WN: 32, SLICES: 2, STAGES: 3, ALIGNED: 1}
  - {strategy: mma, when: not halved, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, BK: 128 / in_bytes, STAGES: 3, ALIGNED: 1}
  - {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 8, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 4}
general:
  - {strategy: quantised_mma, BM: 32, BN: 64, WM: 32, WN: 16, SLICES: 1, STAGES: 3, ALIGNED: 0}
  - {strategy: mma, when: not halved, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, BK: 64 / in_bytes, STAGES: 3, ALIGNED: 0}
  - {strategy: tiled, BM: 64, BN: 64, TM: 8, TN: 4, SLICES: 1, BK: 16, STAGES: 3, TRANSPOSE: 1, VEC: 1}
  - {strategy: shared, TILE: 16}

strategies: [naive, shared, tiled, split_k, skinny, mma, wgmma, wgmma_fit, wgmma_cluster,
             quantised_mma, quantised_wgmma, quantised_cluster]
