# What the strategies on wgmma share; common/tile/wgmma_loop.cuh explains the tile. The strategy has BM, BN, SWAPPED,
# ALTERNATE, CLUSTER_M, CLUSTER_N, STAGES and RESIDENT, and the EXTRA_BYTES of shared memory that its epilogue takes.
use: [parts/repack]
when: on_tensor_cores and dtype != f64 and not quantised
needs: arch == 90
arch_specific: true
derive:
  step: 128 / in_bytes
  in_place: not REPACK
  tall: "SWAPPED ? BN : BM"
  WIDE: "SWAPPED ? BM : BN"
  CONSUMERS: "ALTERNATE or tall == 256 ? 2 : max(tall / 64, 1)"
  sums: "tall * WIDE / 128 / (ALTERNATE ? 1 : CONSUMERS)"  # in a thread
  # See common/tile/promoting_loop.cuh.
  promotes: halved or is_fp8
  # What the main loop holds beside the sums.
  loop_registers: promotes * WIDE / 2
  held: sums + loop_registers
  fits_twice: "held <= (CONSUMERS == 1 ? 112 : CONSUMERS == 2 ? 64 : 40 * quantised)"  # in an SM's registers
  # Beside a single producer warp, two consumers have 168 registers a thread and three have 128. For more, a whole group
  # of producers gives them its own.
  trades_registers: CONSUMERS > 1 and held > 208 - 48 * CONSUMERS
  THREADS: "128 * CONSUMERS + (trades_registers ? 128 : 32)"
  stage_bytes: (BM + BN) * 128 + 16
  room: min(shared_per_sm / RESIDENT - 1024, shared_limit)
  ring: STAGES * stage_bytes
  SHARED: ring + EXTRA_BYTES
  a_lengthwise: a_along_k or REPACK
  b_lengthwise: b_along_k or REPACK
  # The elements of a line in shared memory.
  a_line: "a_lengthwise ? step : min(step, BM & -BM)"
  b_line: "b_lengthwise ? step : min(step, BN & -BN)"
  tiles: cdiv(M, BM * CLUSTER_M) * cdiv(N, BN * CLUSTER_N) * batch

  # The nanoseconds of the main loop: the tensor cores, L2, DRAM or the latency of the stages, whichever is longest, and
  # a little of the others. The constants are fitted to calls back to back on an H200. The strategy derives `load`, the
  # tiles that the busiest SM takes, the `steps` of each, and the blocks that are `resident` on an SM.
  cycles: max(BM * BN / 32, (64 + WIDE) * tall / 64) * (2 + halved) * 15 / 32 + 90 + promotes * (WIDE + 60) * (CONSUMERS == 1)
  arithmetic: load * steps * (cycles * 1000 / clock_mhz)
  # Lines of 128 bytes that all blocks take in for a step. One that two blocks share counts a third for the second.
  # Those of 64 bytes cost more, and those that start within a sector far more.
  a_copies: 3 * cdiv(N, BN * CLUSTER_N) + cdiv(N, BN)
  b_copies: 3 * cdiv(M, BM * CLUSTER_M) + (1 + 2 * (b_line < step)) * cdiv(M, BM)
  straddling: 1 + ((a_pitch | b_pitch) * in_bytes % 32 != 0)
  from_l2: batch * cdiv(K, step) * (M * a_copies + N * b_copies) * straddling * 520 / (sms * clock_mhz)
  from_dram: streaming * min(400 * streaming * bandwidth / l2_bytes, 100) / 100
  latency: cdiv(load, resident) * steps * (800 / STAGES)
  main_loop: max(arithmetic, from_l2, from_dram, latency) + (arithmetic + from_l2 + from_dram + latency) / 8
  # The next call starts sooner when its blocks fit beside these, but two of its blocks may then land on one SM.
  blocks: tiles * max(SPLITS, 1) * CLUSTER_M * CLUSTER_N
  starting: launching + 300 + (resident > 1) * (blocks <= sms) * ((2 * blocks > sms) * arithmetic / 6 - 240)
  # Blocks that start early take the places that happen to be free. Unless two grids fit side by side, one that fills
  # only part of the GPU then lies unevenly on it, and draws up to 28% less from memory. The strategy derives the
  # `places` that its blocks can take, and the percentage of the GPU at which a grid is `even_enough`.
  filled: 100 * blocks / (sms * resident)
  is_partly_filled: 2 * blocks > places and filled < even_enough
  lies_unevenly: not (quantised or REPACK) and is_partly_filled and streaming > max(70 * filled, 2 * arithmetic / 3)
constraints:
  - "64 <= tall <= 256 and tall % 64 == 0 and 8 <= WIDE <= 256 and WIDE % (SWAPPED ? 8 : 16) == 0"
  - "held <= (CONSUMERS == 3 ? 96 : 192)"
  - not trades_registers or RESIDENT == 1
  - dtype != i8 or WIDE % 16 == 0 or WIDE <= 24  # the widths that the instruction has
  - 2 <= STAGES <= 32
  - 1 <= CLUSTER_M <= 2 and 1 <= CLUSTER_N <= 2 and BM % (8 * CLUSTER_N) == 0
  - min(a_line, b_line) * in_bytes >= 64
  - ALIGNED or REPACK or not c_is_even
  - not (promotes and ALTERNATE)
  - not (ALIGNED and REPACK) or halved or (in_bytes != 2 and layout != nt)
  - K >= 1 and max(M, N, K, tiles * max(SPLITS, 1)) < 2**31 - 2**16
  - not batched or stride_c >= 1
  - not (batched or leading_dimensions) or max(a_stride, b_stride, stride_c, a_pitch, b_pitch, ldc) < 2**37
relaxed: {ALIGNED: 0, REPACK: 1}
# A stride of 0 shares one matrix among the batch.
tensor_maps:
  a_map:
    buffer: "REPACK ? packed_a : A"
    element: in_bytes
    swizzle: a_line * in_bytes
    sizes: ["a_lengthwise ? packed_k : M", "a_lengthwise ? M : K", "a_stride ? batch : 1"]
    strides: [a_pitch * in_bytes, "(a_stride ? a_stride : a_pitch) * in_bytes"]
    box: [a_line, "(a_lengthwise ? BM : step) / CLUSTER_N"]
  # The rows of A that do not fill a tile.
  a_edge_map:
    buffer: "REPACK ? packed_a : A"
    element: "a_lengthwise and M % BM != 0 ? in_bytes : 0"
    swizzle: 128
    sizes: [packed_k, M, "a_stride ? batch : 1"]
    strides: [a_pitch * in_bytes, "(a_stride ? a_stride : a_pitch) * in_bytes"]
    box: [128 / in_bytes, M % BM]
  b_map:
    buffer: "REPACK ? packed_b : B"
    element: in_bytes
    swizzle: b_line * in_bytes
    sizes: ["b_lengthwise ? packed_k : N", "b_lengthwise ? N : K", "b_stride ? batch : 1"]
    strides: [b_pitch * in_bytes, "(b_stride ? b_stride : b_pitch) * in_bytes"]
    box: [b_line, "(b_lengthwise ? BN : step) / CLUSTER_M"]
