# Runs the spec's `body` on each element of its buffers.
dims: [n]
spec_args: {size: n, outputs: true}
snippets:
  body: {assigns: ["..."]}
sum_length: 1
split: {dim: n, multiple: 64}

reference:
  source: reference.cu
  entry: map_reference
  grid: min(cdiv(n, 256), 2**20)
  block: 256

plain: {strategy: naive, THREADS: 256}
default: {strategy: vector, THREADS: 256, VEC: 16 / spec_widest, ITEMS: 1, BLOCKS: 0, HINT: 0}
general: {strategy: vector, THREADS: 256, VEC: 1, ITEMS: 4, BLOCKS: 8, HINT: 0}

x-vector: &vector
  source: vector.cu
  tune:
    THREADS: [256, 128, 512]
    VEC: [1, 2, 4, 8, 16]
    ITEMS: [1, 2, 4]
    BLOCKS: [0, 8, 32]
    HINT: [0, 1, 2]
  derive:
    tile_count: cdiv(n, THREADS * ITEMS * VEC)
    block_count: "BLOCKS ? min(tile_count, BLOCKS * sms) : tile_count"
    bytes_a_thread: ITEMS * VEC * max(spec_bytes, 1)
  constraints:
    - THREADS % 32 == 0 and ITEMS >= 1 and BLOCKS >= 0 and 0 <= HINT <= 2
    - VEC >= 1 and (VEC & (VEC - 1)) == 0 and VEC * spec_narrowest <= 16
    - VEC == 1 or 8 <= VEC * spec_widest <= 32
    - VEC == 1 or ITEMS == 1 or bytes_a_thread <= 384  # they stay in registers
  align: {"...": VEC}
  relaxed: {VEC: 1, ITEMS: 4}
  launch:
    entry: map_vector
    grid: block_count
    block: THREADS
  # In nanoseconds: the traffic, more for narrow accesses or few bytes in flight, and a share for the last wave's tile.
  cost: >-
    2000 + n * spec_bytes / bandwidth * (100 + 16 / min(VEC * spec_widest, 16) + 128 / bytes_a_thread + (BLOCKS > 0) + (HINT > 0)) / 100
    + max(THREADS, 256) * bytes_a_thread * sms / bandwidth / 8

strategies:
  naive:
    source: naive.cu
    tune:
      THREADS: [256, 512]
    launch:
      entry: map_naive
      grid: cdiv(n, THREADS)
      block: THREADS
    cost: 2500 + n * spec_bytes / bandwidth * 3 / 2

  vector: *vector

  # Approximate division, roots and transcendentals. A spec asks for it by giving a tolerance, which it must then meet.
  # Only a GPU can tell whether it does, so its cost keeps it out of estimates.
  fast_math:
    <<: *vector
    when: has_tolerance
    flags: [--use_fast_math, -DFAST_MATH]
    cost: 3000 + n * spec_bytes / bandwidth * (140 + 16 / min(VEC * spec_widest, 16) + 128 / bytes_a_thread) / 100
