# wgmma.cu with a tile that fits the shape: one side is a multiple of 64, and the other of 16, or of 8 when SWAPPED.
# There are so many such tiles that the pipeline is no knob: it takes all the shared memory that RESIDENT blocks leave.
use: [parts/wgmma_persistent]
tune:
  SWAPPED: [1, 0]
  BM: [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160, 168, 176, 184, 192, 200, 208,
       224, 240, 256]
  BN: [32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256]
  CLUSTER_M: [1, 2]
  CLUSTER_N: [1, 2]
  RESIDENT: [1, 2]
  ALTERNATE: [0, 1]
  SPLITS: [1, 0]
derive:
  STAGED: "SWAPPED ? ALIGNED and stored_bytes == 2 and BM >= 96 : BN * stored_bytes >= 128"
  STAGES: min((room - STAGED * 8192 * CONSUMERS) / stage_bytes, 16)
constraints:
  - 0 <= SWAPPED <= 1 and 0 <= ALTERNATE <= 1 and 1 <= RESIDENT <= 2
  - in_bytes == 2 or layout == nt or REPACK
  - cluster <= 2 and STAGES >= 3
  - RESIDENT == 1 or fits_twice
  - not ALTERNATE or (RESIDENT == 1 and SPLITS == 1 and tall <= 128 and WIDE >= 64)
  - not STREAM_K or RESIDENT == 1
