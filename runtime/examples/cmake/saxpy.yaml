# Generates saxpy_run(n, a, x, y, stream), which adds a * x to y.
source: saxpy.cu
args:
  a: {type: f32, value: 2.5}
  x: {type: f32, size: n}
  y: {type: f32, size: n, role: inout}
tune:
  BLOCK: [128, 256, 512]
  ITEMS: [1, 4]
launch: {entry: saxpy, grid: "cdiv(n, BLOCK * ITEMS)", block: BLOCK}
reference: {config: {BLOCK: 128, ITEMS: 1}}
shapes: [{n: 100003}]
