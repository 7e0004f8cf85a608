# With no args and no body, the terms are the elements of one input. Generates sum_run(n, result, in, stream).
name: sum
kernel: reduce
dtype: f32
op: sum
shapes:
  - {n: [1048576, 100000000]}
