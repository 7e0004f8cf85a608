# compare.py gives Kernel Tuner this space too, so the constraints must also read as Python.
name: convolution
source: convolution.cu
dims: [rows, cols]
args:
  image: {type: f32, size: (rows + 14) * (cols + 14)}
  weights: {type: f32, size: 225}
  out: {type: f32, size: rows * cols, role: out}
tune:
  BLOCK_X: [32, 64]
  BLOCK_Y: [4]
  TILE_X: [1, 2, 3, 4]
  TILE_Y: [1, 2, 3, 4]
  PADDING: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
constraints:
  - 3 <= TILE_X * TILE_Y <= 6  # larger tiles take up to 12 s to compile
launch:
  entry: convolution
  grid: ["cdiv(cols, BLOCK_X * TILE_X)", "cdiv(rows, BLOCK_Y * TILE_Y)"]
  block: [BLOCK_X, BLOCK_Y]
reference:
  source: reference.cu
  entry: convolution_plain
  grid: ["cdiv(cols, 256)", rows]
  block: 256
sum_length: 225
shapes:
  - {rows: 2048, cols: 2048}
