# A block computes BM pixels by BN channels, and a warp WM by WN; see implicit_gemm.cuh. Each of SLICES groups of warps
# takes LINE bytes of every step of K, and SPLITS blocks share a tile. Operands are copied in PIECEs of that many bytes.
# With ALIGNED, results are stored several at a time.
#
# The strategy derives the `registers` of a thread, and the `multiplying` cycles of an SM for one step.
tune:
  BM: [16, 32, 48, 64, 96, 128, 192, 256]
  BN: [16, 32, 64, 96, 128, 256]
  WM: [16, 32, 48, 64]
  WN: [16, 32, 48, 64]
  SLICES: [1, 2, 4]
  LINE: [64, 128]
  STAGES: [2, 3, 4, 6]
  SPLITS: [1, 2, 4, 8, 16]
  PIECE: [16, 8, 4, 2, 1]
  ALIGNED: [1, 0]
derive:
  THREADS: 32 * (BM / WM) * (BN / WN) * SLICES
  step: LINE / in_bytes * SLICES
  SHARED: max(STAGES * (BM + BN) * LINE * SLICES, (SLICES - 1) * BM * BN * 4)
  passes: cdiv(BM * LINE * SLICES, 16 * max(THREADS, 32))
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  SPLIT: SPLITS > 1
  depth: "SPLIT ? cdiv(terms, SPLITS * step) * step : terms"
  ranges: "SPLIT ? cdiv(terms, max(depth, 1)) : 1"
  shares: cdiv(pixels, BM) * cdiv(group_outputs, BN) * groups * ranges
  # The most rows of the input that lie between two rows of the output.
  row_gap: window_rows + stride_rows + padding_top + padding_bottom

  # For the cost: the blocks of the busiest SM, the steps of each, and the cycles of a step in shared memory.
  load: cdiv(shares, sms)
  steps: cdiv(depth, step)
  reads: LINE * SLICES * (BM * BN / WM + BM * BN / WN + (BM + BN) * 32 / PIECE) / 128
  cycles: max(multiplying, reads) + reads / 4 + 30
  warps: min(load, RESIDENT) * THREADS / 32
  arithmetic: "load * (steps * cycles + BM * BN / (ALIGNED ? 16 : 4)) * 1000 / clock_mhz * (2 * max(warps, 4) + 1) / (2 * warps)"
  traffic: max(streaming, load * sms * steps * LINE * SLICES * (min(BM, pixels) + min(BN, group_outputs)) / (2 * bandwidth))
  latency: cdiv(load, RESIDENT) * cdiv(steps, STAGES - 1) * 500
  summing: SPLIT * (1500 + 8 * ranges * pixels * K / bandwidth)
constraints:
  - 16 <= WM <= BM and 16 <= WN <= BN and WM % 16 == 0 and WN % 16 == 0 and STAGES >= 2 and SPLITS >= 1
  - BM % WM == 0 and BN % WN == 0 and pow2(BM / WM, BN / WN, SLICES, LINE, PIECE)
  - 64 <= THREADS <= 512 and 64 <= LINE <= 128 and 2 * THREADS >= LINE * SLICES
  - registers <= 256 and THREADS * registers <= 65536
  - SLICES == 1 or BM * BN <= 8192
  - in_bytes <= PIECE <= 16 and (PIECE >= 4 or PIECE == in_bytes) and 0 <= ALIGNED <= 1
  # Smaller pieces are not copied asynchronously, so more stages would only take longer to compile.
  - PIECE >= 4 or STAGES == 2
  - group_inputs >= 1 and group_inputs * in_bytes % PIECE == 0
  - not ALIGNED or group_outputs % max(8 / out_bytes, 4) == 0
  - not SPLIT or (terms >= SPLITS * step and 4 * SPLITS * pixels * K <= 30000000)
  - max(pixels, terms, shares, K, H, W) < 2**31 - 2**24
  - (BM / max(Q, 1) + 3) * row_gap * (W + window_cols + padding_left + padding_right) * C < 2**31
align: {x: PIECE, w: PIECE, y: "ALIGNED ? 8 : out_bytes"}
relaxed: {STAGES: 2, PIECE: in_bytes, ALIGNED: 0}
scratch:
  partials: {type: f32, size: SPLIT * ranges * pixels * K}
launch:
  - entry: conv_gemm
    early: true
    args: [problem, depth, partials, ...]
    grid: shares
    block: THREADS
    shared: SHARED
  - entry: conv_sum
    when: SPLIT
    early: true
    args: [problem, ranges, partials]
    grid: cdiv(pixels * K, 128 * (1 + ALIGNED))
    block: 128
cost: >-
  (1500 + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8 + summing)
  * (6 + 16 / PIECE + 2 * (1 - ALIGNED)) / 7
