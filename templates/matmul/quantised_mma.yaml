use: [parts/split_k]
when: quantised
tune:
  BM: [8, 16, 32, 48, 64, 128]
  BN: [64, 128, 256]
  WM: [8, 16, 32, 48, 64]
  WN: [16, 32, 64]
  SLICES: [1, 2, 4]
  STAGES: [2, 3, 4, 6]
  SPLITS: [1, 2, 3, 4, 8, 0]
  ALIGNED: [1, 0]
derive:
  THREADS: 32 * (BM / WM) * (BN / WN) * SLICES
  step: 128 * SLICES
  stage_bytes: SLICES * (256 * BM + BN / 64 * panel_bytes)
  SHARED: max(STAGES * stage_bytes, (SLICES - 1) * BM * BN * 4)
  registers: WM * WN / 32 + WM + WN * weight_bits / 8 + 48 - 16 * (WM == 64)
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  RUN: 1 + ALIGNED
  tiles: cdiv(M, BM) * cdiv(N, BN)
  workers: sms * RESIDENT

  # For the cost: the cycles of a step on the tensor cores, in shared memory, and in widening the weights.
  multiplying: BM * BN * step / mma_rate
  reads: "(step * 2 * BM * (BN / WN + (ALIGNED ? 0 : 16)) + 2 * stage_bytes) / 128"
  widening: BM / WM * BN * step / 40
  cycles: max(multiplying, reads, widening) + (reads + widening) / 4 + 40
  warps: min(load, RESIDENT) * THREADS / 32
  arithmetic: load * (steps * cycles + BM * BN / 16) * 1000 / clock_mhz * (max(warps, 4) + 2) / warps
  traffic: max(streaming, load * sms * steps * stage_bytes / (2 * bandwidth))
  latency: cdiv(load, RESIDENT) * cdiv(steps, STAGES - 1) * 700
constraints:
  - 8 <= WM <= BM and WM % 8 == 0 and BM % WM == 0 and (WM == BM or WM >= 32)
  - BN % 64 == 0 and 16 <= WN <= 64 and pow2(WN, SLICES) and STAGES >= 2 and 0 <= ALIGNED <= 1
  - 64 <= THREADS <= 512
  - registers <= 255 and THREADS * registers <= 65536
  - SLICES == 1 or (BM * BN <= 8192 and not STREAM_K)
  - not ALIGNED or (K % 8 == 0 and N % 8 == 0)
  - K < 2**31 - 2**16
align: {A: "ALIGNED ? 16 : 2", B: 16, C: "ALIGNED ? 16 : out_bytes"}
relaxed: {ALIGNED: 0}
launch:
  entry: matmul_quantised_mma
  early: true
  args: [problem, splitting]
  grid: "STREAM_K ? streams_of_k : shares"
  block: THREADS
  shared: SHARED
cost: launching + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8 + summing
