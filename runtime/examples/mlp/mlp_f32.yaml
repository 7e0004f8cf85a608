# mlp_f32_run(batch, x, weights, biases, y, stream)
source: mlp_f32.cu
args:
  x: {type: f32, size: batch * 16, align: 4}
  weights: {type: f32, size: 16 * 256 + 256 * 128 + 128 * 16, range: [-0.25, 0.25]}
  biases: {type: f32, size: 256 + 128 + 16}
  y: {type: f32, size: batch * 16, role: out, align: 4}
tune:
  THREADS: [256, 512]
  COLUMNS: [4, 2]
  ROWS: [16, 4, 1]
  UNROLL: [1, 2, 4]
constraints:
  - ROWS % UNROLL == 0
launch: {entry: mlp, grid: "min(cdiv(batch, ROWS), sms)", block: THREADS}
sum_length: 16 + 256 + 128
reference: {entry: mlp_plain, grid: "min(batch, 65536)", block: 256}
exact: false
cache: warm
shapes:
  - {batch: [1, 64, 4096]}
