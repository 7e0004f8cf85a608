# Turns a strategy on wgmma into its form for quantised weights; see common/tile/quantised_wgmma.cuh.
when: quantised
tune:
  SWAPPED: [1]
  BM: [8, 16, 24, 32, 48, 64, 96, 128, 160, 192, 224, 256]
  BN: [64, 128, 192, 256]
  ALIGNED: [1]
  REPACK: [0]
derive:
  step: 128
  a_line: 64
  stage_bytes: 256 * BM + cdiv(BN / 64 * panel_bytes, 1024) * 1024 + 16
  # Two boxes' worth of widened weights, and their codes and scales.
  loop_registers: "BN == 256 ? 64 : 32"
  # With few rows, the widening hardly overlaps the products.
  cycles: max(BM + 24, min(BM, 64) + 56) * BN / 16 + 180 / CONSUMERS
  from_l2: tiles * cdiv(K, step) * stage_bytes * 16 / (sms * clock_mhz)
constraints:
  - SWAPPED and ALIGNED and not (REPACK or ALTERNATE) and CLUSTER_M * CLUSTER_N == 1
tensor_maps:
  b_map: {buffer: B, element: 0, swizzle: 0, sizes: [1], strides: [], box: [1]}
