# mlp_f16_run(batch, x, weights, biases, y, stream)
source: mlp_f16.cu
args:
  x: {type: f32, size: batch * 16, align: 4}
  weights: {type: f16, size: 16 * 256 + 256 * 128 + 128 * 16, range: [-0.25, 0.25]}
  biases: {type: f32, size: 256 + 128 + 16}
  y: {type: f32, size: batch * 16, role: out, align: 4}
tune:
  THREADS: [256, 512]
  ROWS: [16, 32, 48]
  BLOCKS: [1, 2]
launch: {entry: mlp, grid: "min(cdiv(batch, ROWS), sms * BLOCKS)", block: THREADS}
# Another order of summing can round an activation to the next f16.
tolerance: {abs: 0.01}
reference: {entry: mlp_plain, grid: "min(batch, 65536)", block: 256}
exact: false
cache: warm
shapes:
  - {batch: [1, 64, 4096]}
