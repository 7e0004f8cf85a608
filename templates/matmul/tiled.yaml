use: [parts/cores]
derive:
  ranges: 1
  depth: K
  load: cdiv(tiles * ranges, sms)
  steps: cdiv(depth, step)
launch:
  entry: matmul_tiled
  early: not piles_up
  args: problem
  grid: tiles
  block: THREADS
  shared: SHARED
cost: estimate
