/* The matmul family on the host runner. */
#include "tests/kernels/cases.h"

#define FUSED                                                                                                          \
    "accumulate: true\nargs: {bias: {type: f32, size: N}, alpha: {type: f32, value: 0.5}}\n"                           \
    "epilogue: out = alpha * acc + old + bias[col];\n"

static void matmul(const sample *s) {
    bool a_turned = option_is(s, "layout", "tn") || option_is(s, "layout", "tt"),
         b_turned = option_is(s, "layout", "nt") || option_is(s, "layout", "tt");
    int64_t m = dim(s, "M", 0), n = dim(s, "N", 0), k = dim(s, "K", 0), lda = dim(s, "lda", a_turned ? m : k),
            ldb = dim(s, "ldb", b_turned ? k : n), ldc = dim(s, "ldc", n);
    const double *bias = arg(s, "bias");
    for (int64_t matrix = 0; matrix < dim(s, "batch", 1); matrix++) {
        double *a = arg(s, "A") + matrix * dim(s, "stride_a", 0), *b = arg(s, "B") + matrix * dim(s, "stride_b", 0),
               *c = arg(s, "C") + matrix * dim(s, "stride_c", 0);
        for (int64_t i = 0; i < m * n; i++) {
            int64_t row = i / n, col = i % n;
            double sum = 0, *out = &c[row * ldc + col];
            for (int64_t d = 0; d < k; d++)
                sum += a[a_turned ? d * lda + row : row * lda + d] * b[b_turned ? col * ldb + d : d * ldb + col];
            *out = bias ? sum / 2 + *out + bias[col] : sum;
        }
    }
}

/* An even shape comes first, so that aligned variants are drawn too. */
#define SHAPES "shapes: [{M: 80, N: 48, K: 272}, {M: 131, N: 37, K: 67}, {M: 3, N: 144, K: 1104}, {M: 1, N: 1, K: 1}]\n"
#define ODD "shapes: [{M: 67, N: 35, K: 301}, {M: 2, N: 131, K: 7}]\n"
#define DEEP "shapes: [{M: 48, N: 48, K: 1104}]\n"
#define STRIDED                                                                                                        \
    "batched: true\nleading_dimensions: true\n"                                                                        \
    "shapes: [{M: 40, N: 24, K: 528, batch: 2, lda: 544, ldb: 544, ldc: 40}, {M: 3, N: 5, K: 9, batch: 3, ldc: 6}]\n"
#define CASE(title, options, chosen)                                                                                   \
    .name = (title), .spec = "kernel: matmul\n" options, .reference = matmul, .variants = (chosen), .may_be_zero = "K"
#define PIPELINED "mma BM=64 BN=64 WM=32 WN=32 BK=32 STAGES=3 SLICES=1 SPLITS=1 ALIGNED=1 REPACK=0"
#define MUTANT(title, old, new)                                                                                        \
    CASE("mutant: " title, "dtype: f16\n" SHAPES, PIPELINED), .mutation = {.from = (old), .to = (new)}

static const kernel_case cases[] = {
    {CASE("f32", SHAPES, NULL)},
    {CASE("f16", "dtype: f16\nlayout: nt\n" SHAPES, NULL)},
    {CASE("f32, odd and turned", "layout: tt\n" ODD, "tiled, split_k")},
    {CASE("f32, fused and strided", "layout: tn\n" FUSED STRIDED, "reference, tiled, split_k, skinny")},
    {CASE("f64", "dtype: f64\n" SHAPES, "shared, mma")},
    {CASE("mma f16 nn", "dtype: f16\n" SHAPES, PIPELINED ", mma SLICES=2")},
    {CASE("mma f16 tn, odd", "dtype: f16\nout_dtype: f32\nlayout: tn\n" ODD, "mma")},
    {CASE("mma f16, split", "dtype: f16\nlayout: nt\n" FUSED DEEP, "mma SPLITS=2")},
    {CASE("mma bf16 tt, strided", "dtype: bf16\nlayout: tt\n" FUSED STRIDED, "mma")},
    {CASE("mma tf32", "math: tf32\n" SHAPES, "mma")},
    {CASE("mma i8 nn", "dtype: i8\n" SHAPES, "mma REPACK=0, mma REPACK=1, skinny")},
    {CASE("mma i8 nt, requantised", "dtype: i8\nout_dtype: i8\nlayout: nt\n" FUSED SHAPES,
          "mma WN=48 SPLITS=1 ALIGNED=1, mma ALIGNED=0")},
    {CASE("mma f16 for sm_75", "dtype: f16\n" SHAPES, "mma"), .arch = 75},
    {CASE("mma f64 for sm_90", "dtype: f64\nlayout: nt\n" SHAPES, "mma"), .arch = 90},
    {CASE("stream-K", FUSED SHAPES, "split_k SPLITS=0")},
    {CASE("mma, stream-K", "dtype: f16\n" FUSED SHAPES, "mma SPLITS=0 BM=32 BN=32, mma SPLITS=0 ALIGNED=0")},
    {CASE("mma, uneven tiles", "dtype: f16\nlayout: tn\n" SHAPES, "mma BM=48 BN=96 ALIGNED=1, mma BM=192 SPLITS=1")},
    {MUTANT("no barrier between steps", "__syncthreads();\n                writing = reading;", "writing = reading;")},
    {MUTANT("no wait for the first copies", "await_copies<Tile::stages - 2>();", "")},
    {MUTANT("a wait for one group too few", "commit_copies();\n                await_copies<Tile::stages - 2>",
            "commit_copies(); await_copies<Tile::stages - 1>")},
    {MUTANT("rows past the edge are read", "first + line < lines ? count - skipped : 0", "count - skipped")},
    {MUTANT("rows past the edge are written", "aligned && row < output.rows() &&", "aligned &&")},
    {MUTANT("fragments are read without the swizzle", "if constexpr (along_k) return offset(place, k * sizeof(In));",
            "if constexpr (along_k) return place * line_bytes + k * sizeof(In);")},
};

int main(int count, char **arguments) {
    (void)count;
    return run_kernel_cases(cases, COUNT(cases), arguments);
}
