# narrow rounds to nearest even and saturates. Generates quantise_run(n, x, scale, q, stream).
name: quantise
kernel: map
args:
  x: {type: f32}
  scale: {type: f32, value: 150}
  q: {type: i8, role: out}
body: q = narrow<i8>(x * scale);
shapes:
  - {n: [1048576, 100000000]}
