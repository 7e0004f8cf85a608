# edges_run(rows, cols, 1, in, out, stream), from host memory to host memory.
name: edges
kernel: stencil
residence: host
dtype: u8
boundary: clamp
# The bus sets the pace, so the search keeps to one tile, and goes over `streams`, `chunks` and `memory`.
strategies: [registers]
tune: {VEC: [4, 8], ROWS: 4, WARPS: 4, LANES: 32}
# A straight step from black to white gives 255.
body: |
  float gx = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  float gy = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  out = 0.25f * sqrtf(gx * gx + gy * gy);
shapes:
  - {rows: 1080, cols: 1920}
  - {rows: 8192, cols: 8192}
