# The sum, minimum or maximum of the terms that the spec's `body` assigns to `out`.
dims: [n]
options:
  dtype: [f32, f64, f16, bf16, i8, u8, i16, u16, i32, u32, i64, u64]
  op: [sum, min, max]
args:
  result: {type: dtype, size: 1, role: out}
spec_args:
  size: n
  reserved: [out]
  default:
    in: {type: dtype}
snippets:
  body: {default: out = in;, assigns: [out]}
sum_length: "op == sum ? n : 1"
split:
  dim: n
  multiple: 64
  total: {of: result, part: "dtype == f16 or dtype == bf16 ? f32 : dtype", entry: reduce_merge}

derive:
  IN_CHUNKS: in_chunks
  CHECKS_WHOLE_SUMS: op == sum and not has_tolerance
  words_a_total: "dtype == f64 or dtype == i64 or dtype == u64 ? 2 : 1"
  reference_parts: min(cdiv(n, 256), 16384)

reference:
  source: reference.cu
  scratch:
    reference_totals: {type: u64, size: 2 * reference_parts}
  launch:
    - entry: reduce_reference_parts
      args: [n, reference_parts, reference_totals, "..."]
      grid: cdiv(reference_parts, 64)
      block: 64
    - entry: reduce_reference
      args: [reference_parts, reference_totals, result]
      grid: 1
      block: 1

plain: {strategy: two_pass, THREADS: 256, VEC: 1, ITEMS: 1, BLOCKS: 8, HINT: 0}
default: {strategy: one_launch, THREADS: 512, VEC: 16 / spec_widest, ITEMS: 2, BLOCKS: 4, HINT: 0}
general: {strategy: one_launch, THREADS: 256, VEC: 1, ITEMS: 4, BLOCKS: 4, HINT: 0}

# block_total.cuh explains the knobs. BLOCKS counts blocks for each SM.
x-common: &common
  tune:
    THREADS: [256, 512, 1024]
    VEC: [1, 2, 4, 8, 16]
    ITEMS: [1, 2, 4, 8]
    BLOCKS: [1, 2, 4, 8, 32]
    HINT: [0, 1, 2]
  derive:
    # A block has at least 2048 elements, which keeps the scratch memory under 1% of the data.
    block_count: max(1, min(cdiv(n, max(THREADS * ITEMS * VEC, 2048)), BLOCKS * sms))
    bytes_a_thread: ITEMS * VEC * max(spec_bytes, 1)
    bytes_in_flight: min(cdiv(block_count, sms) * THREADS, threads_per_sm) * bytes_a_thread
    # In nanoseconds: the traffic, more for narrow accesses or few bytes in flight, and the blocks' totals.
    traffic_ns: >-
      n * spec_bytes / bandwidth * (100 + 16 / min(VEC * spec_widest, 16) + 2**18 / bytes_in_flight + (HINT > 0)) / 100
      + 4 * block_count + THREADS * bytes_a_thread * sms / bandwidth / 16
  constraints:
    - THREADS % 32 == 0 and ITEMS >= 1 and BLOCKS >= 1 and 0 <= HINT <= 2
    - VEC >= 1 and (VEC & (VEC - 1)) == 0 and VEC * spec_narrowest <= 16
    - VEC == 1 or 16 <= VEC * spec_widest <= 32
    - VEC == 1 or ITEMS == 1 or bytes_a_thread <= min(256, 2**17 / THREADS)  # they stay in registers
  align: {"...": VEC}
  relaxed: {VEC: 1, ITEMS: 4}

strategies:
  two_pass:
    <<: *common
    source: two_pass.cu
    scratch:
      block_totals: {type: u32, size: words_a_total * block_count}
    launch:
      - entry: reduce_blocks
        args: [n, block_totals, "..."]
        grid: block_count
        block: THREADS
      - entry: reduce_totals
        args: [block_count, block_totals, result]
        grid: 1
        block: THREADS
    cost: 5000 + traffic_ns

  one_launch:
    <<: *common
    source: one_launch.cu
    scratch:
      block_totals: {type: u64, size: words_a_total * block_count, stays_zero: 1}
    launch:
      entry: reduce_one_launch
      args: [n, block_totals, result, "..."]
      grid: block_count
      block: THREADS
    cost: 3000 + traffic_ns
