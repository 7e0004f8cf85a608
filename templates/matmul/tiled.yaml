use: [parts/cores]
derive:
  ranges: 1
  depth: K
  load: cdiv(tiles * ranges, sms)
  steps: cdiv(depth, step)
launch:
  - &plain
    entry: matmul_tiled
    when: not in_runs
    early: not piles_up
    args: problem
    grid: tiles
    block: THREADS
    shared: SHARED
  - {<<: *plain, entry: matmul_tiled_in_runs, when: in_runs}
cost: estimate
