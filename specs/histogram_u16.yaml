# Generates histogram_u16_run(n, in, counts, stream).
name: histogram_u16
kernel: histogram
dtype: u16
bins: 4096
lower: 0
upper: 65536
shapes:
  - {n: 100000000}
