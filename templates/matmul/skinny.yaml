use: [parts/runs]
when: not quantised
tune:
  ROWS: [1, 2, 4]
  THREADS: [128, 256, 512, 1024]
  LANES: [2, 4, 8, 16, 32]
  UNROLL: [4, 8, 16]
  ALIGNED: [1, 0]
derive:
  WIDTH: "ALIGNED ? 16 / in_bytes : 1"
  COLUMNS: "b_along_k ? THREADS / LANES : LANES * WIDTH"
  blocks: cdiv(M, ROWS) * cdiv(N, COLUMNS) * batch
  rounds: "cdiv(K, UNROLL * (b_along_k ? LANES * WIDTH : THREADS / LANES))"
  thread_terms: "cdiv(K, b_along_k ? LANES : THREADS / LANES)"
constraints:
  - THREADS % 32 == 0 and LANES >= 1 and 32 % LANES == 0 and ROWS >= 1 and UNROLL >= 1
  - "THREADS * (UNROLL * (4 + ROWS * (b_along_k ? 4 : 1)) + ROWS * WIDTH) <= 49152"  # registers
  - b_along_k or THREADS / 32 * ROWS * COLUMNS * sum_bytes <= 49152
  - M <= 4 * ROWS
  - b_grain % WIDTH == 0
  - not (a_along_k and b_along_k) or a_grain % WIDTH == 0
align: {A: "in_bytes * (a_along_k and b_along_k ? WIDTH : 1)", B: in_bytes * WIDTH}
relaxed: {ALIGNED: 0, LANES: 32}
launch:
  - &plain
    entry: matmul_skinny
    when: not in_runs
    early: true
    args: problem
    grid: blocks
    block: THREADS
  - {<<: *plain, entry: matmul_skinny_in_runs, when: in_runs}
cost: >-
  launching + cdiv(blocks, sms * max(1, 1024 / THREADS)) * rounds * 300
  + cdiv(blocks, sms) * sms * K * COLUMNS * (max(in_bytes, ROWS) + max(32 / (LANES * WIDTH), 4 - 4 * ALIGNED) / 2) / bandwidth
