# SPLITS is the blocks of a cluster.
use: [parts/wgmma, common/tile/cluster_sum]
tune:
  SWAPPED: [1, 0]
  BM: [8, 16, 24, 32, 40, 56, 64, 80, 96, 104, 112, 128, 160, 192, 200, 208, 224, 256]
  BN: [32, 64, 128, 256]
  RESIDENT: [1, 2]
  SPLITS: [2, 3, 4, 6, 8]
derive:
  blocks: tiles * SPLITS
  steps: cdiv(all_steps, SPLITS)
  arithmetic: load * steps * cycles * 1100 / clock_mhz
  summing: load * (300 + 100 * SPLITS + BM * BN / 27) + blocks * BM * BN / (5 * sms)
constraints:
  - all_steps >= SPLITS
launch:
  entry: conv_wgmma_cluster
  early: not piles_up
  args: [problem, x_map, w_map, ...]
  grid: blocks
  cluster: SPLITS
  block: THREADS
  shared: SHARED
cost: (main_loop + summing) * (4 - ALIGNED) / 3
