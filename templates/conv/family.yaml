# A layer of a convolutional network. x is [N, H, W, C], w is [K, filter rows, filter columns, C / groups], and y is
# [N, P, Q, K]. For each group, that is a product of a matrix with a row for each output pixel, and the transpose of w.
use: [common/window/options]
options:
  dtype: [f32, f16, bf16, i8]
  math: [ieee, tf32]
  out_dtype: {values: [f32, f16, bf16, i32, i8, u8], default: "dtype == i8 ? i32 : dtype"}
  filter: {min: 1, max: 1024, example: 3, names: [filter_rows, filter_cols]}
  groups: {values: [depthwise], min: 1, max: 65536, default: 1}
snippets:
  epilogue: {default: "out = acc;", assigns: out}
# A word such as depthwise is less than any number.
dims:
  - {name: N, awkward: [1, 2, 3, 1]}
  - {name: H, awkward: [1, 10 + filter_rows * dilation_rows, 7, 2, filter_rows * dilation_rows, 18]}
  - {name: W, awkward: [1, 8 + filter_cols * dilation_cols, 2, 37, filter_cols * dilation_cols, 5]}
  - {name: C, awkward: ["max(groups, 1)", "17 * max(groups, 1)", "3 * max(groups, 1)", "72 * max(groups, 1)"]}
  - {name: K, when: groups != depthwise, default: C, is_size: true, awkward: [groups, 19 * groups, 67 * groups, 3 * groups]}
place: [N, P, Q, {name: K, when: groups != depthwise}, {name: C, when: groups == depthwise}]

derive:
  window_rows: (filter_rows - 1) * dilation_rows + 1
  window_cols: (filter_cols - 1) * dilation_cols + 1
  P: "spare_rows >= 0 ? spare_rows / stride_rows + 1 : 0"
  Q: "spare_cols >= 0 ? spare_cols / stride_cols + 1 : 0"
  taps: filter_rows * filter_cols
  group_count: "groups == depthwise ? C : groups"
  group_inputs: "groups == depthwise ? 1 : C / groups"
  group_outputs: "groups == depthwise ? 1 : K / groups"
  terms: taps * group_inputs
  on_tensor_cores: dtype != f32 or math == tf32
  tensor_arch: "dtype == f16 or dtype == i8 ? 75 : 80"
  groups_divide: groups == depthwise or (C % groups == 0 and K % groups == 0)
  # The nanoseconds of what must come from DRAM, and go back to it.
  streaming: (in_bytes * (min(N * H * W, pixels * taps) * C + K * terms) + out_bytes * pixels * K) / bandwidth

requires:
  - {that: dtype == f32 or math != tf32, about: math, otherwise: "math: tf32 goes with dtype: f32"}
  - {that: math != tf32 or arch >= 80, about: math, otherwise: "tf32 does not exist; leave 'math' out for true f32, or use dtype: f16"}
  - {that: groups_divide, otherwise: "'groups' must divide both the input channels C and the output channels K"}
constraints: groups_divide

args:
  x: {type: dtype, shape: [N, H, W, C]}
  w: {type: dtype, size: K * terms}
  y: {type: out_dtype, size: pixels * K, role: out}
spec_args: {reserved: [acc, out]}

operations: 2 * pixels * K * terms
sum_length: terms
product_bits: "math == tf32 ? 11 : 0"
# Products of at most 4 then add up to at most 2**24, which f32 holds. An epilogue may round differently when inlined.
exact: terms < 2**22 and not has_epilogue
baseline:
  name: cuDNN
  when: dtype != i8 and out_dtype == dtype and padding_top == padding_bottom and padding_left == padding_right
split: {dim: N, positions: [index.N, N], rereads: true}

lists:
  problem: [N, H, W, C, P, Q, K, x, y, ..., w]

reference:
  source: reference.cu
  entry: conv_reference
  args: problem
  grid: min(cdiv(pixels * K, 256), 2**20)
  block: 256

# In searches of ResNet's layers, 24 trials more found 0.1% in the mean.
patience: 40
plain: {strategy: naive}
default:
  - {strategy: depthwise, when: taps <= 9, VEC: 4, ROWS: 1, COLS: 2}
  - {strategy: mma, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, LINE: 64, STAGES: 4}
  - {strategy: tiled, BM: 64, BN: 64, WM: 32, WN: 32, SLICES: 1, LINE: 64, STAGES: 3}
general: {strategy: naive}

strategies: [naive, depthwise, tiled, mma, stem, wgmma, wgmma_cluster]
