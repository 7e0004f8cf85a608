# The pipeline takes all the shared memory that RESIDENT blocks leave. With STAGED, results go through SLOTS buffers of
# shared memory for each warp.
use: [parts/wgmma]
tune:
  SWAPPED: [1, 0]
  BM: [8, 16, 24, 32, 48, 56, 64, 80, 96, 104, 112, 128, 160, 192, 200, 208, 224, 256]
  BN: [32, 64, 96, 128, 192, 256]
  CLUSTER_M: [1, 2]
  CLUSTER_N: [1, 2]
  RESIDENT: [1, 2]
  ALTERNATE: [0, 1]
derive:
  STAGED: "SWAPPED ? ALIGNED and out_bytes == 2 and BM >= 96 : BN * out_bytes >= 128"
  STAGES: min((room - STAGED * 8192 * CONSUMERS) / stage_bytes, 16)
  SLOTS: "STAGED ? min(cdiv(WIDE * out_bytes, 128), (room - STAGES * stage_bytes) / (8192 * CONSUMERS)) : 0"
  EXTRA_BYTES: 8192 * CONSUMERS * SLOTS
  cluster: CLUSTER_M * CLUSTER_N
  workers: max(sms * RESIDENT / cluster, 1)

  blocks: tiles * cluster
  load: cdiv(blocks, sms)
  steps: all_steps
  storing: "BM * BN * out_bytes / (ALIGNED ? 10 + 6 * STAGED : 4 + 6 * STAGED)"
  overlaps: load > 1 and (ALTERNATE or RESIDENT > 1)
  arithmetic: "(load * steps * cycles + storing * (overlaps ? 1 : load)) * 1100 / clock_mhz"
constraints:
  - 1 <= CLUSTER_M and 1 <= CLUSTER_N and cluster <= 2 and BM % (8 * CLUSTER_N) == 0
  - 0 <= ALTERNATE <= 1 and (not ALTERNATE or (RESIDENT == 1 and WIDE >= 64 and sums <= 160))
tensor_maps:
  y_map:
    buffer: y
    element: "STAGED and ALIGNED ? out_bytes : 0"
    swizzle: 128
    sizes: [K, pixels, 1]
    strides: [K * out_bytes, K * out_bytes]
    box: [128 / out_bytes, 16]
launch:
  entry: conv_wgmma
  early: not piles_up
  args: [problem, tiles, x_map, w_map, y_map, ...]
  grid: min(tiles, workers) * cluster
  cluster: cluster
  block: THREADS
  shared: SHARED
cost: (main_loop + (cluster - 1) * 400) * (4 - ALIGNED) / 3
