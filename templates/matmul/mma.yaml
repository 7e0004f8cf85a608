use: [parts/split_k, parts/repack]
when: on_tensor_cores and not quantised
needs: "arch >= (dtype == f16 or dtype == i8 ? 75 : 80)"
tune:
  BM: [16, 32, 48, 64, 96, 128, 192, 256]
  BN: [16, 32, 64, 96, 128, 192, 256]
  WM: [16, 32, 48, 64]
  WN: [16, 32, 48, 64]
  SLICES: [1, 2, 4, 8]
  BK: [8, 16, 32, 64, 128]
  STAGES: [2, 3, 4, 6]
derive:
  summing_bytes: SPLIT * sum_bytes * ranges * batch * M * N + handed_over + handed_over / 16
  THREADS: 32 * (BM / WM) * (BN / WN) * SLICES
  step: BK * SLICES
  SHARED: max(STAGES * (BM + BN) * step * in_bytes, (SLICES - 1) * BM * BN * sum_bytes)
  registers: WM * WN / 32 * sum_bytes / 4 + (WM + WN) * (2 + halved) / 4 + 48
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  tiles: cdiv(M, BM) * cdiv(N, BN) * batch
  workers: sms * RESIDENT
  blocks: shares  # for a spec's constraints

  # For the cost. The rate is bytes of K that an SM multiplies in a cycle, for each element of C, and `reads` is the
  # cycles of a step in shared memory.
  rate: "dtype == f64 ? 8 * mma_f64_rate : 4 * mma_rate / (2 + halved)"
  gathers: in_bytes == 1 and layout != nt and not REPACK
  reads: "step * in_bytes * (BM * BN / WM + BM * BN / WN + (BM + BN) * (ALIGNED or REPACK ? 2 : 2 * chunk)) / 128 * (gathers ? 6 : 1)"
  cycles: max(BM * BN * step * in_bytes / rate, reads) + reads / 4 + 20
  warps: min(load, RESIDENT) * THREADS / 32
  arithmetic: load * (steps * cycles + BM * BN / 16) * 1000 / clock_mhz * (2 * max(warps, 4) + 1) / (2 * warps)
  traffic: max(streaming, in_bytes * load * sms * steps * step * (min(BM, M) + BN) / (2 * bandwidth))
  latency: cdiv(load, RESIDENT) * cdiv(steps, STAGES - 1) * 500
constraints:
  - 16 <= WM <= BM and 16 <= WN <= BN and WM % 16 == 0 and WN % 16 == 0 and STAGES >= 2
  - BM % WM == 0 and BN % WN == 0 and pow2(BM / WM, BN / WN, SLICES, BK)
  - 64 <= THREADS <= 512
  - registers <= 240 and THREADS * registers <= 65536
  - 64 <= BK * in_bytes <= 128
  - max(BM, BN, step) <= THREADS * chunk
  - SLICES == 1 or (BM * BN <= 8192 and not STREAM_K)
  # Repacking is for what cannot be copied 16 bytes at a time, or read by ldmatrix.
  - not REPACK or not ALIGNED or halved or (in_bytes == 1 and layout != nt)
  - not halved or BK == 32
  - not ALIGNED or K < 2**31 - 2**16
relaxed: {ALIGNED: 0, REPACK: in_bytes <= 2 or halved}
launch:
  entry: matmul_mma
  early: true
  args: [repacked, splitting]
  grid: "STREAM_K ? streams_of_k : shares"
  block: THREADS
  shared: SHARED
cost: launching + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8 + summing + repacking
