# The tensor cores want rows that start on 16 bytes. ALIGNED demands that of the caller's matrices, and REPACK first
# copies the operands to scratch memory; see repack.cuh. The main kernel takes `repacked` in place of `problem`.
# With `math: split`, the copies are always made, and hold the operands in halves; see halve.cuh.
tune:
  ALIGNED: [1, 0]
  REPACK: [0, 1]
derive:
  chunk: 16 / in_bytes
  pitch: "halved ? cdiv(K, 32) * 32 + 32 : cdiv(K, chunk) * chunk"
  packed_k: "halved ? pitch - 32 : K"
  packed_bytes: in_bytes * batch * (M + N) * pitch
  # The bytes of scratch memory that the strategy takes besides.
  summing_bytes: 0
  scanned_parts: min(cdiv(K, 256), 24)
  line_tiles: (cdiv(M, 32) + cdiv(N, 32)) * batch
  a_pitch: "REPACK ? pitch : lda"
  b_pitch: "REPACK ? pitch : ldb"
  a_stride: "REPACK ? M * pitch : stride_a"
  b_stride: "REPACK ? N * pitch : stride_b"
  # Whether the caller's operands are read 16 bytes at a time, and whether C can be written so.
  in_place: ALIGNED and not REPACK
  c_is_even: c_grain % max(16 / out_bytes, 4) == 0
  RUN: "ALIGNED ? 2 : 1"
  repacking: REPACK * (2500 + 2000 * halved + (3 + halved) * in_bytes * batch * (M + N) * K / bandwidth)
constraints:
  - 0 <= REPACK <= 1 and 0 <= ALIGNED <= 1
  - not in_place or (a_grain | b_grain) % chunk == 0
  - not ALIGNED or c_is_even
  - not REPACK or halved or (K >= 1 and packed_bytes <= workspace_limit / (1 + (SPLITS != 1)))
  # In a shorter sum, f32's own error is too small to match. The 2048 bytes are for aligning the buffers.
  - not halved or (REPACK and K >= 64 and packed_bytes + summing_bytes + 2048 <= 2 * batch * input_bytes)
align:
  A: "in_place ? 16 : in_bytes"
  B: "in_place ? 16 : in_bytes"
  C: "ALIGNED ? 16 : out_bytes"
scratch:
  packed_a: {type: dtype, size: REPACK * batch * M * pitch}
  packed_b: {type: dtype, size: REPACK * batch * N * pitch}
lists:
  repacked: [M, N, K, batch, a_pitch, b_pitch, ldc, a_stride, b_stride, stride_c, "REPACK ? packed_a : A", "REPACK ? packed_b : B", C, ...]
before:
  - entry: matmul_repack
    when: REPACK and not halved
    early: true
    args: [problem, pitch, packed_a, packed_b]
    grid: cdiv(K, 64) * line_tiles
    block: 256
  - entry: matmul_magnitudes
    when: halved
    early: true
    args: [problem, pitch, packed_a, packed_b, scanned_parts]
    grid: scanned_parts * line_tiles
    block: 256
  - entry: matmul_halve
    when: halved
    early: true
    args: [problem, pitch, packed_a, packed_b, scanned_parts]
    grid: cdiv(K, 128) * line_tiles
    block: 256
