# One result from one range of memory. block_total.cuh explains the knobs. BLOCKS counts blocks for each SM.
when: spec_rank == 1 and op != argmin and op != argmax
tune:
  THREADS: [256, 512, 1024]
  VEC: [1, 2, 4, 8, 16]
  ITEMS: [1, 2, 4, 8]
  BLOCKS: [1, 2, 4, 8, 32]
  HINT: [0, 1, 2]
derive:
  words_a_total: "sizeof(dtype) == 8 ? 2 : 1"
  reference_parts: min(cdiv(spec_reduced, 256), 16384)  # for a spec's constraints
  # A block has at least 2048 elements, which keeps the scratch memory under 1% of the data.
  block_count: max(1, min(cdiv(spec_reduced, max(THREADS * ITEMS * VEC, 2048)), BLOCKS * sms))
  bytes_a_thread: ITEMS * VEC * max(spec_bytes, 1)
  bytes_in_flight: min(cdiv(block_count, sms) * THREADS, threads_per_sm) * bytes_a_thread
  # In nanoseconds: the traffic, more for narrow accesses or few bytes in flight, and the blocks' totals.
  traffic_ns: >-
    spec_traffic / bandwidth * (100 + 16 / min(VEC * spec_widest, 16) + 2**18 / bytes_in_flight + (HINT > 0)) / 100
    + 4 * block_count + THREADS * bytes_a_thread * sms / bandwidth / 16
constraints:
  - THREADS % 32 == 0 and ITEMS >= 1 and BLOCKS >= 1 and 0 <= HINT <= 2
  - pow2(VEC) and VEC * spec_narrowest <= 16
  - VEC == 1 or 16 <= VEC * spec_widest <= 32
  - VEC == 1 or ITEMS == 1 or bytes_a_thread <= min(256, 2**17 / THREADS)  # they stay in registers
align: {"...": "along_inner ? VEC : 1"}
relaxed: {VEC: 1, ITEMS: 4}
