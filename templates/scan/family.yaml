# Running sums, minima or maxima. With `exclusive`, out[i] leaves in[i] out.
dims: [n]
options:
  dtype: [f32, f64, f16, bf16, i8, u8, i16, u16, i32, u32, i64, u64]
  op: [sum, min, max]
  exclusive: [false, true]
args:
  in: {type: dtype, size: n}
  out: {type: dtype, size: n, role: out}
sum_length: "op == sum ? n : 1"
exact: 1  # the small integers have random signs, so their sums stay far below 2**24

derive:
  width: "dtype == i8 or dtype == u8 ? 1 : dtype == f32 or dtype == i32 or dtype == u32 ? 4 : dtype == f64 or dtype == i64 or dtype == u64 ? 8 : 2"
  words: cdiv(width, 4)
  stretch: max(cdiv(n, 32768), 64)

split: {never: each element depends on all those before it}

reference:
  source: reference.cu
  scratch:
    totals: {type: u64, size: "cdiv(n, stretch)"}
  launch:
    - entry: scan_reference_totals
      args: [n, stretch, in, totals]
      grid: cdiv(n, 64 * stretch)
      block: 64
    - entry: scan_reference
      args: [n, stretch, in, totals, out]
      grid: cdiv(n, 64 * stretch)
      block: 64

plain: {strategy: blelloch, THREADS: 256, VEC: 1, ITEMS: 4}
default: {strategy: look_back, THREADS: 256, VEC: 16 / width, ITEMS: "min(8, 2 * width)", WINDOWS: 2, PAUSE: 0, AHEAD: 0, HINT: 0}
general: {strategy: blelloch, THREADS: 256, VEC: 1, ITEMS: 4}

x-constraints: &constraints
  - THREADS >= 32 and (THREADS & (THREADS - 1)) == 0 and ITEMS >= 1
  - VEC == 1 or VEC * width == 16
  - 800 * words <= tile * width  # scratch memory stays under 1% of the data

strategies:
  blelloch:
    source: blelloch.cu
    tune:
      THREADS: [256, 128, 512]
      VEC: [1, 2, 4, 8, 16]
      ITEMS: [1, 2, 4]
    derive:
      tile: THREADS * ITEMS * VEC
      tiles: cdiv(n, tile)
    constraints: *constraints
    align: &align {in: VEC * width, out: VEC * width}
    relaxed: {VEC: 1, ITEMS: 4, THREADS: 256}
    scratch:
      totals: {type: u32, size: words * tiles}
    launch:
      - {entry: scan_totals, args: [n, in, totals], grid: tiles, block: THREADS, when: tiles > 1}
      - {entry: scan_offsets, args: [tiles, totals], grid: 1, block: THREADS, when: tiles > 1}
      - {entry: scan_tiles, args: [n, in, totals, out], grid: tiles, block: THREADS}
    cost: "(tiles > 1 ? 7500 : 2500) + 3 * n * width / bandwidth * (110 + 64 / (ITEMS * VEC)) / 100"

  look_back:
    source: look_back.cu
    tune:
      THREADS: [256, 128, 512]
      VEC: [1, 2, 4, 8, 16]
      ITEMS: [2, 4, 8, 16]
      WINDOWS: [2, 1, 4]
      PAUSE: [0, 200]  # nanoseconds between polls
      AHEAD: [0, 2048, 8192]
      HINT: [0, 1]
    derive:
      tile: THREADS * ITEMS * VEC
      tiles: cdiv(n, tile)
      held: ITEMS * VEC * words  # registers
      RESIDENT: max(1, min(65536 / (THREADS * (held + 32 + 16 * (width < 4) + 8 * (words - 1) * WINDOWS)), threads_per_sm / THREADS))
    constraints:
      - *constraints
      - 1 <= WINDOWS <= 8 and PAUSE >= 0 and AHEAD >= 0 and 0 <= HINT <= 2
      - 16 <= held <= 64
      - AHEAD * 1024 <= l2_bytes / 4
    align: *align
    relaxed: {VEC: 1, ITEMS: 16}
    scratch:
      progress: {type: u64, size: 16 + words * tiles, stays_zero: 1}
    launch:
      entry: scan_look_back
      args: [n, in, out, progress]
      grid: tiles
      block: THREADS
    # In nanoseconds: the traffic, more for narrow accesses and small tiles, and a share for the last wave's tile.
    cost: >-
      4000 + 2 * n * width / bandwidth * (100 + 16 / (VEC * width) + 2**17 / (tile * width) + (AHEAD > 0) + (HINT > 0) + (RESIDENT < 3) * 10) / 100
      + tile * width * sms / bandwidth / 2
