# The CUDA cores, for tiled and split_k. register_tile.cuh explains the knobs. The strategy derives `load`, the blocks
# that the busiest SM runs, and the `steps` of each.
use: [parts/runs]
when: dtype != f64 and not quantised
# Where there are tensor cores for the type, they always win.
needs: prefers_cores
tune:
  BM: [16, 32, 64, 96, 128, 192, 256]
  BN: [32, 64, 128, 256]
  TM: [4, 8, 12, 16]
  TN: [4, 8, 16]
  SLICES: [1, 2, 4, 8]
  BK: [8, 16]
  STAGES: [2, 3, 4]
  TRANSPOSE: [1, 0]
  ORDER: [0, 1]
  VEC: [4, 1]
derive:
  THREADS: BM * BN / (TM * TN) * SLICES
  step: BK * SLICES
  thread_terms: cdiv(depth, SLICES)
  stage: "4 * ((TRANSPOSE ? step * (BM + 4 * a_along_k) : BM * (step + 4)) + step * (BN + 4 * b_along_k))"
  SHARED: "max(STAGES * stage, SLICES > 1 ? 4 * SLICES * BM * BN : 0)"
  a_vec: "a_along_k and TRANSPOSE ? 1 : VEC"
  b_vec: "b_along_k ? 1 : VEC"
  # Sums, two sets of operands, and addresses.
  registers: "TM * TN + 2 * TN + (TRANSPOSE ? 2 : 5) * TM + (b_vec == 4 ? 32 : 48)"
  RESIDENT: max(1, min(65536 / (max(THREADS, 32) * registers), shared_per_sm / (SHARED + 1024), threads_per_sm / max(THREADS, 32), 8))
  tiles: cdiv(M, BM) * cdiv(N, BN) * batch
  # Blocks that start early fill up the SMs that come free first. With a single wave, others are then left short.
  is_long: tiles * K > 2**28 / (BM * BN)
  piles_up: is_long and sms < tiles * ranges < sms * (RESIDENT + 1)

  # In nanoseconds: the busiest SM's instructions, the memory traffic, or the latency of the steps that cannot overlap,
  # whichever is longest, and a little of the others.
  warps: min(load, RESIDENT) * THREADS / 32
  copies: "step * (BM / a_vec + BN / b_vec) / THREADS * (in_bytes < 4 ? 4 : 1)"
  issued: load * THREADS * (steps * (BK * (TM * TN + max(TM + TN, 3 * (TM + TN) - TM * TN / 2)) + 4 * copies + 24) + 4 * TM * TN + 150)
  arithmetic: issued / lanes * 1000 / clock_mhz * (2 * max(warps, 4) + 1) / (2 * warps)
  traffic: max(streaming, in_bytes * tiles * K * (min(BM, M) + BN) / (2 * bandwidth))
  latency: cdiv(load, RESIDENT) * (1 + steps / (STAGES - 1)) * 600
  estimate: max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 16 + 1500
constraints:
  - TM >= 4 and TM % 4 == 0 and BM % TM == 0 and pow2(BM / TM, BN, TN, SLICES, BK)
  - TN >= 4 and BK >= 8 and STAGES >= 2 and (VEC == 1 or VEC == 4)
  - BM >= 4 * TM and BN >= 8 * TN
  - TM * TN <= 128
  - 64 <= THREADS <= 512
  - TM * TN * BK <= 2048  # the main loop stays in the instruction cache
  - min(BM & -BM, BN) * step >= 4 * THREADS
  - TRANSPOSE or a_along_k
  - registers <= 255 and THREADS * registers <= 65536
  - a_grain % a_vec == 0
  - b_grain % b_vec == 0
  - c_grain % VEC == 0
  - K < 2**30 * step
align: {A: in_bytes * a_vec, B: in_bytes * b_vec, C: out_bytes * VEC}
relaxed: {VEC: 1, TRANSPOSE: 1}
