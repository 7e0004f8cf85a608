# What the strategies on wgmma share; common/tile/wgmma_loop.cuh explains the tile, which is BM pixels by BN channels.
# The strategy has BM, BN, SWAPPED, ALTERNATE, CLUSTER_M, CLUSTER_N, STAGES and RESIDENT, and the EXTRA_BYTES of shared
# memory that its epilogue takes.
when: >-
  on_tensor_cores and groups == 1 and max(stride_rows, stride_cols) <= 8
  and max(window_rows, window_cols, padding_top, padding_left, padding_bottom, padding_right) <= 127
needs: arch == 90
arch_specific: true
tune:
  LINE: [128, 64]
  ALIGNED: [1, 0]
derive:
  step: LINE / in_bytes
  tall: "SWAPPED ? BN : BM"
  WIDE: "SWAPPED ? BM : BN"
  CONSUMERS: "ALTERNATE or tall == 256 ? 2 : max(tall / 64, 1)"
  sums: "tall * WIDE / 128 / (ALTERNATE ? 1 : CONSUMERS)"  # in a thread
  trades_registers: CONSUMERS > 1 and sums > 208 - 48 * CONSUMERS
  THREADS: "128 * CONSUMERS + (trades_registers ? 128 : 32)"
  stage_bytes: (BM + BN) * LINE + 16
  room: min(shared_per_sm / RESIDENT - 1024, shared_limit)
  SHARED: STAGES * stage_bytes + EXTRA_BYTES
  tiles: cdiv(pixels, BM * CLUSTER_M) * cdiv(K, BN * CLUSTER_N)
  all_steps: taps * cdiv(C, step)

  # For the cost, whose constants are fitted to an H200. The strategy derives `load`, the tiles that the busiest SM takes,
  # the `steps` of each, and the nanoseconds of its `arithmetic`. A step's `cycles` are those of the tensor cores, of
  # shared memory or of the copy engine.
  cycles: max(max(BM * BN / 32, (64 + WIDE) * tall / 64) * LINE / 128, 5 * BM / (2 * CLUSTER_N) + BN / CLUSTER_M) + 50
  traffic: max(streaming, tiles * all_steps * LINE * (BM * CLUSTER_M + BN * CLUSTER_N) / (3 * bandwidth))
  latency: cdiv(load, RESIDENT) * steps * (600 / STAGES)
  main_loop: 2150 + max(arithmetic, traffic, latency) + (arithmetic + traffic + latency) / 8
  # Blocks that start early fill up the SMs that come free first, so two may share one while another has none. That
  # costs a long call more than the early start gains. The strategy derives its `blocks`.
  piles_up: RESIDENT > 1 and sms < 2 * blocks < 3 * sms and arithmetic > 3500
constraints:
  - 0 <= SWAPPED <= 1 and 0 <= ALIGNED <= 1 and 1 <= RESIDENT <= 2
  - "64 <= tall <= 256 and tall % 64 == 0 and 8 <= WIDE <= 256 and WIDE % (SWAPPED ? 8 : 16) == 0"
  - "sums <= (CONSUMERS == 3 ? 96 : 192)"
  - "RESIDENT == 1 or sums <= (CONSUMERS == 1 ? 112 : 64 * (CONSUMERS == 2))"  # registers
  - dtype != i8 or WIDE % 16 == 0 or WIDE <= 24  # the widths that the instruction has
  - STAGES >= 3
  - C % chunk == 0
  # Short steps are for channels that would leave half of a long one empty. The stages must end on 1024 bytes.
  - LINE == 128 or (LINE == 64 and (BM + BN) % 16 == 0)
  - LINE == 128 or cdiv(C, step) % 2 == 1
  - not ALIGNED or K % max(16 / out_bytes, 4) == 0
  - min(H, W, C) >= 1 and max(pixels, H, W, K, tiles * 8) < 2**31 - 2**16 and all_steps <= 2**16 and H * W * C < 2**37
align: {x: 16, w: 16, y: "ALIGNED ? 16 : out_bytes"}
relaxed: {ALIGNED: 0}
tensor_maps:
  x_map:
    buffer: x
    element: in_bytes
    swizzle: LINE
    sizes: [C, W, H, N]
    strides: [C * in_bytes, W * C * in_bytes, H * W * C * in_bytes]
    steps: [1, stride_cols, stride_rows, 1]
    box: [step, BM / CLUSTER_N]
    lower_corner: [-padding_left, -padding_top]
    upper_corner: [padding_right + 1 - window_cols, padding_bottom + 1 - window_rows]
  w_map:
    buffer: w
    element: in_bytes
    swizzle: LINE
    sizes: [C, taps, K]
    strides: [C * in_bytes, terms * in_bytes]
    box: [step, 1, BN / CLUSTER_M]
