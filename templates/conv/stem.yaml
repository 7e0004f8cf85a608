when: on_tensor_cores and groups == 1 and taps <= 128
needs: arch >= tensor_arch
tune:
  PIXEL: [4, 8, 16]
  BN: [64, 32, 16, 48, 96]
  DOWN: [2, 1, 4]
  WARPS: [4, 8]
  BLOCKS: [2, 1, 3, 4]  # for each SM
  ALIGNED: [1, 0]
derive:
  THREADS: 32 * WARPS
  patch: ((WARPS * DOWN - 1) * stride_rows + window_rows) * (15 * stride_cols + window_cols)
  steps: cdiv(taps * PIXEL, 32)
  SHARED: steps * BN * 32 + patch * PIXEL
  registers: DOWN * BN / 2 + cdiv(patch, THREADS) * PIXEL / in_bytes + 4 * DOWN + 3 * cdiv(patch, THREADS) + BN / 4 + 48
  tiles: N * cdiv(P, WARPS * DOWN) * cdiv(Q, 16)
  workers: min(tiles, cdiv(sms * BLOCKS, cdiv(K, BN)))
  cycles: WARPS * (steps * (DOWN * BN * 256 / mma_rate + 2 * DOWN + BN / 4) + 2 * DOWN * BN) + patch
constraints:
  - pow2(PIXEL) and 4 <= PIXEL / in_bytes <= 8 and PIXEL <= 16 and steps <= 32
  - BN >= 16 and BN % 16 == 0 and DOWN >= 1 and WARPS >= 1 and BLOCKS >= 1 and 0 <= ALIGNED <= 1
  - registers <= 240 and BLOCKS * THREADS * registers <= 65536 and BLOCKS * (SHARED + 1024) <= shared_per_sm
  - C * in_bytes <= PIXEL
  - not ALIGNED or K % max(8 / out_bytes, 4) == 0
  - max(pixels, H, K * terms) < 2**30 and (WARPS * DOWN * stride_rows + window_rows) * (W + 16 * stride_cols + window_cols) < 2**27
align: {y: "ALIGNED ? 8 : out_bytes"}
relaxed: {ALIGNED: 0}
launch:
  entry: conv_stem
  early: true
  args: [problem, ...]
  grid: workers * cdiv(K, BN)
  block: THREADS
  shared: SHARED
cost: >-
  2500 + streaming + cdiv(tiles * cdiv(K, BN), sms) * cycles * (5 - 2 * ALIGNED) * (WARPS * BLOCKS + 4) / (WARPS * BLOCKS)
  * 250 / clock_mhz
