use: [parts/cores, parts/split_k]
tune:
  SPLITS: [2, 4, 8, 16, 32, 64, 0]
derive:
  RUN: VEC
  workers: sms * RESIDENT
constraints:
  - SPLITS != 1
  - not STREAM_K or SLICES == 1
launch:
  - &plain
    entry: matmul_partial
    when: not in_runs
    # Stream-K is always a single wave. Started early, it has taken a third longer.
    early: "not (STREAM_K ? is_long : piles_up)"
    args: [problem, splitting]
    grid: "STREAM_K ? streams_of_k : shares"
    block: THREADS
    shared: SHARED
  - {<<: *plain, entry: matmul_partial_in_runs, when: in_runs}
cost: estimate + summing
