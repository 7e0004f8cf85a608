use: [wgmma_cluster, parts/quantised_wgmma]
source: wgmma_cluster.cu
constraints:
  # With so few rows, half of the shared memory holds stages enough, and the other half lets the next call start early.
  - RESIDENT == 2 or BM > 16 or not fits_twice
