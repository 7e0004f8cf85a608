# mlp_i8_run(batch, x, x_scale, weights, scales, biases, y, stream)
source: mlp_i8.cu
args:
  x: {type: f32, size: batch * 16, align: 4}
  x_scale: {type: f32, value: 127}
  weights: {type: i8, size: 16 * 256 + 256 * 128 + 128 * 16, range: [-127, 127]}
  # In this range few activations saturate, which would hide a wrong sum from the check.
  scales: {type: f32, size: 256 + 128 + 16, range: [0.0005, 0.002]}
  biases: {type: f32, size: 256 + 128 + 16, range: [-8, 8]}
  y: {type: f32, size: batch * 16, role: out, align: 4}
tune:
  THREADS: [256, 512]
  ROWS: [16, 32, 48]
  BLOCKS: [1, 2]
launch: {entry: mlp, grid: "min(cdiv(batch, ROWS), sms * BLOCKS)", block: THREADS}
reference: {entry: mlp_plain, grid: "min(batch, 65536)", block: 256}
exact: false
cache: warm
shapes:
  - {batch: [1, 64, 4096]}
