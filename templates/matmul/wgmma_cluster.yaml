# The tiles are those of wgmma_fit.yaml, and SPLITS is the blocks of a cluster.
use: [parts/wgmma, common/tile/cluster_sum]
tune:
  SWAPPED: [1, 0]
  BM: [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160, 168, 176, 184, 192, 200, 208,
       224, 240, 256]
  BN: [32, 64, 96, 128, 192, 256]
  RESIDENT: [1, 2]
  SPLITS: [2, 3, 4, 5, 6, 8]
derive:
  resident: RESIDENT
  places: clusters * SPLITS * RESIDENT
  even_enough: 70
  steps: cdiv(K, step * SPLITS)
  summing: load * (230 + 18 * SPLITS + BM * BN / 12) + blocks * BM * BN / (4 * sms)
constraints:
  - 0 <= SWAPPED <= 1 and 1 <= RESIDENT <= 2
  - in_bytes == 2 or layout == nt or REPACK
  - STAGES >= 3
  - RESIDENT == 1 or fits_twice
  - (SPLITS - 1) * step < K <= 2**16 * step
launch:
  entry: matmul_wgmma_cluster
  early: not lies_unevenly
  args: [repacked, a_map, a_edge_map, b_map]
  grid: tiles * SPLITS
  cluster: SPLITS
  block: THREADS
  shared: SHARED
cost: starting + main_loop + summing + repacking
