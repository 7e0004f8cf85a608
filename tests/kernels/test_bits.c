/* matmul with fewer bits on the host runner: quantised weights, `math: split`, and fp8 with its conversions. */
#include <math.h>

#include "tests/kernels/cases.h"

#define FUSED "args: {bias: {type: f32, shape: [N]}}\nepilogue: out = acc + bias;\n"

static uint64_t bits_as(type_id type, double value) {
    uint64_t bits = 0;
    type_encode(type, value, &bits);
    return bits;
}

/* Users keep packed weights, so this pins their order: it walks one block as the manual describes it. */
static void unpack_block(const sample *s, const double *block, int group, double weights[16][128]) {
    type_id type = s->spec->args[0].type;
    int bits = option_is(s, "weights", "u4") ? 4 : 8, mask = (1 << bits) - 1, has_zeros = (int)option(s, "zero_points");
    const double *next = block, *sets = block + 128 * (size_t)bits;
    for (int turn = 0; turn < 4; turn++)
        for (int lane = 0; lane < 32; lane++)
            for (int i = 0; i < 8; i++, next += i % (16 / bits) ? 0 : 2)
                for (int half = 0; half < 2; half++) {
                    int column = lane / 4 + i % 2 * 8, k = 32 * turn + i / 2 * 8 + lane % 4 * 2 + half;
                    const double *scale = &sets[k / group * 16 * (1 + has_zeros) + lane / 4 * 2 + i % 2];
                    int code = (int)(bits_as(type, next[half]) >> i * bits % 16) & mask;
                    int zero = has_zeros ? (int)bits_as(type, scale[16]) & mask : 1 << (bits - 1);
                    weights[column][k] = stored(s, "A", (code - zero) * *scale);
                }
}

static void quantised(const sample *s) {
    int64_t m = dim(s, "M", 0), n = dim(s, "N", 0), k = dim(s, "K", 0), blocks = (k + 127) / 128;
    int group = option_is(s, "group", "channel") || option(s, "group") > 128 ? 128 : (int)option(s, "group");
    int64_t size = (option_is(s, "weights", "u4") ? 512 : 1024) + 128 / group * 16 * (1 + option(s, "zero_points"));
    double weights[16][128], *c = arg(s, "C");
    const double *a = arg(s, "A"), *bias = arg(s, "bias");
    for (int64_t i = 0; i < m * n; i++) c[i] = bias ? bias[i % n] : 0;
    for (int64_t first = 0; first < n; first += 16)
        for (int64_t block = 0; block < blocks; block++) {
            unpack_block(s, arg(s, "B") + ((first / 64 * blocks + block) * 4 + first / 16 % 4) * size, group, weights);
            for (int64_t i = 0; i < 16 * m; i++)
                for (int64_t d = 128 * block; first + i % 16 < n && d < k && d < 128 * (block + 1); d++)
                    c[i / 16 * n + first + i % 16] += a[i / 16 * k + d] * weights[i % 16][d % 128];
        }
}

static void product(const sample *s) {
    bool a_turned = option_is(s, "layout", "tn"), b_turned = option_is(s, "layout", "nt");
    int64_t m = dim(s, "M", 0), n = dim(s, "N", 0), k = dim(s, "K", 0);
    const double *bias = arg(s, "bias");
    for (int64_t matrix = 0; matrix < dim(s, "batch", 1); matrix++) {
        const double *a = arg(s, "A") + matrix * m * k, *b = arg(s, "B") + matrix * n * k;
        for (int64_t i = 0; i < m * n; i++) {
            int64_t row = i / n, col = i % n;
            double sum = bias ? bias[col] : 0;
            for (int64_t d = 0; d < k; d++)
                sum += a[a_turned ? d * m + row : row * k + d] * b[b_turned ? col * k + d : d * n + col];
            arg(s, "C")[matrix * m * n + i] = sum;
        }
    }
}

static double saturated(double value, double largest) { return fmax(-largest, fmin(value, largest)); }

/* Small integers times powers of four cover subnormal values, ties and saturation. */
static void convert(const sample *s) {
    for (int64_t i = 0; i < dim(s, "n", 0); i++) {
        double value = ldexp(arg(s, "x")[i], 2 * (int)arg(s, "power")[i] - 4);
        arg(s, "y")[i] = saturated(value, 448);
        arg(s, "z")[i] = saturated(value, 57344);
        arg(s, "sum")[i] = arg(s, "u")[i] / 1024 + arg(s, "v")[i];
    }
}

#define WEIGHTS(title, options, chosen)                                                                                \
    .name = (title), .spec = "kernel: matmul\nlayout: nt\n" options, .reference = quantised, .variants = (chosen),     \
    .may_be_zero = "K"
/* Integers up to 255 fill more of a code's bits than small ones do, and their sums are no longer exact. */
#define WIDE_SPREAD .spread = 255, .tolerance = 0.01
#define PRODUCT(title, options, chosen)                                                                                \
    .name = (title), .spec = "kernel: matmul\n" options, .reference = product, .variants = (chosen)
#define CONVERSION(title, gpu)                                                                                         \
    .name = (title), .reference = convert, .variants = "reference", .arch = (gpu), .spread = 19,                       \
    .spec = "kernel: map\nshapes: [{n: 4001}]\nbody: y = z = ldexpf(x, 2 * power - 4); sum = u / 1024 + v;\n"          \
            "args: {x: {type: f32}, power: {type: i8}, u: {type: e4m3}, v: {type: e5m2}, y: {type: e4m3, role: out},"  \
            " z: {type: e5m2, role: out}, sum: {type: f32, role: out}}\n"

static const kernel_case cases[] = {
    {WEIGHTS(
         "u4 by groups of 32 with zero points",
         "dtype: f16\nout_dtype: f32\nweights: u4\ngroup: 32\nzero_points: true\nshapes: [{M: 37, N: 136, K: 416}]\n",
         "reference, quantised_mma BM=64 WM=32 BN=128 SPLITS=0"),
     WIDE_SPREAD},
    {WEIGHTS("u4 in bf16, fused", "dtype: bf16\nweights: u4\ngroup: 16\n" FUSED "shapes: [{M: 11, N: 72, K: 400}]\n",
             "quantised_mma BM=16 SLICES=2 SPLITS=1 ALIGNED=1")},
    {WEIGHTS("u4 to bytes", "dtype: f16\nout_dtype: e5m2\nweights: u4\nshapes: [{M: 11, N: 72, K: 128}]\n",
             "quantised_mma BM=16 SPLITS=1 ALIGNED=1")},
    {WEIGHTS("i8 by channel, odd", "dtype: f16\nout_dtype: f32\nweights: i8\nshapes: [{M: 3, N: 67, K: 531}]\n",
             "reference, quantised_mma BM=8 SPLITS=2"),
     WIDE_SPREAD},
    /* Integers of 13 bits need both halves. */
    {PRODUCT("split, turned and batched",
             "math: split\nlayout: tn\nbatched: true\nshapes: [{M: 35, N: 19, K: 601, batch: 2}]\n",
             "mma BM=32 BN=32 SPLITS=2"),
     .spread = 8191, .tolerance = 0.002},
    {PRODUCT("split, fused", "math: split\n" FUSED "shapes: [{M: 24, N: 36, K: 2100}]\n",
             "mma BM=32 BN=96 WN=48 SPLITS=1")},
    {PRODUCT("split, in runs on the CUDA cores", "math: split\nshapes: [{M: 3, N: 36, K: 1100}]\n",
             "naive, shared TILE=16, split_k SPLITS=2 BM=32 BN=64 SLICES=1, skinny THREADS=128 LANES=32 UNROLL=4")},
    {PRODUCT("e4m3", "dtype: e4m3\nout_dtype: bf16\nlayout: nt\n" FUSED "shapes: [{M: 40, N: 24, K: 272}]\n", "mma"),
     .arch = 89},
    {PRODUCT("e5m2, odd", "dtype: e5m2\nout_dtype: f32\nshapes: [{M: 19, N: 37, K: 131}]\n", "mma"), .arch = 89},
    {CONVERSION("fp8 conversions by hand", 87)},
    {CONVERSION("fp8 conversions by instruction", 89)},
};

int main(int count, char **arguments) {
    (void)count;
    return run_kernel_cases(cases, COUNT(cases), arguments);
}
