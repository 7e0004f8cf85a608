source: filter.cu
flags: [-DTAPS=4]
args:
  weights: {type: f32, size: 4, symbol: taps}
  gain: {type: f64, value: -1.5, symbol: true}
  x: {type: f32, size: n}
  y: {type: f32, size: n, role: out}
tune: {BLOCK: [64, 256]}
scratch: {sums: {type: f32, size: n}}
launch:
  - {entry: "signal::convolve<BLOCK>", args: [n, x, sums], grid: cdiv(n, BLOCK), block: BLOCK, shared: 48 * 1024}
  - {entry: _Z7amplifyjPKfPf, args: [n, sums, y], grid: cdiv(n, 128), block: 128}
reference: {entry: plain, grid: cdiv(n, 256), block: 256}
shapes: [{n: 1000000}]
