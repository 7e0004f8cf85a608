# For a strategy on cluster_sum.cuh, in which the SPLITS blocks of a cluster share a tile. The strategy has BM, BN,
# SWAPPED and RESIDENT, the `room` in shared memory and the `stage_bytes`, and the `tiles` and `blocks` of a call.
derive:
  ALTERNATE: 0
  CLUSTER_M: 1
  CLUSTER_N: 1
  # A small inbox has memory of its own, and a large one takes the stages'.
  inbox: "4 * BM * BN + 7 * (SWAPPED ? 512 : 1024)"
  EXTRA_BYTES: "16 + (inbox <= room / 4 ? inbox : 0)"
  STAGES: min((room - EXTRA_BYTES) / stage_bytes, 16)

  # For the cost: the tiles that the busiest SM works on. A cluster lies within one group of SMs, so larger ones leave
  # more SMs over. The groups are taken to be two of 18, one of 8, and the rest of 16.
  clusters: "SPLITS == 2 ? sms / 2 : max(2 * (18 / SPLITS) + 8 / SPLITS + (sms / 16 - 3) * (16 / SPLITS), 1)"
  load: "RESIDENT == 1 ? cdiv(tiles, clusters) : cdiv(blocks, max(sms - 4 * (SPLITS > 2), 1))"
constraints:
  - 2 <= SPLITS <= 8 and inbox <= STAGES * (stage_bytes - 16)
