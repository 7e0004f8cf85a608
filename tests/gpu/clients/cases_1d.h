/* For each spec of test_families_1d.c: its buffers, how to call it, and what it computes, written for the CPU. Inputs
 * are mostly multiples of a power of two, so that sums are exact in any order. */
#ifndef TESTS_CASES_1D_H
#define TESTS_CASES_1D_H

#include <math.h>
#include <stdbool.h>

#include "all_tuned.h" /* the test writes it, to include every spec's */

enum { MOST_BUFFERS = 5 };

typedef enum type { U8 = 1, I8, U16, I32, U32, U64, F16, BF16, F32, F64 } type;

typedef struct operand {
    type of;
    double low, high, step; /* an output has no step */
    int64_t length;         /* 0 stands for n */
    double tolerance;       /* relative */
} operand;

typedef atrt_status runner(int64_t n, void *const *b, atrt_stream stream);

typedef struct example {
    const char *name;
    runner *run;
    void (*compute)(int64_t n, double *const *v); /* outputs start at 0 */
    operand operands[MOST_BUFFERS];
    bool runs_in_place;
} example;

/* The call with these arguments, and a statement for each i that leaves the results in v. */
#define EXAMPLE(name, start, statement, ...)                                                                           \
    static atrt_status run_##name(int64_t n, void *const *b, atrt_stream stream) {                                     \
        return name##_run(n, __VA_ARGS__, stream);                                                                     \
    }                                                                                                                  \
    static void compute_##name(int64_t n, double *const *v) {                                                          \
        double so_far = start;                                                                                         \
        if (!isnan(so_far)) v[1][0] = so_far;                                                                          \
        for (int64_t i = 0; i < n; i++) statement;                                                                     \
    }
#define MAP(name, statement, ...) EXAMPLE(name, NAN, statement, __VA_ARGS__)
#define REDUCE(name, start, next, ...) EXAMPLE(name, start, v[1][0] = so_far = (next), b[1], __VA_ARGS__)
#define INCLUSIVE(name, start, next) EXAMPLE(name, start, v[1][i] = so_far = (next), b[0], b[1])
#define EXCLUSIVE(name, start, next) EXAMPLE(name, start, (v[1][i] = so_far, so_far = (next)), b[0], b[1])
#define HISTOGRAM(name, bins, lower, upper) EXAMPLE(name, 0, tally(v[1], v[0][i], bins, lower, upper), b[0], b[1])

static void tally(double *counts, double sample, int bins, double lower, double upper) {
    if (sample >= lower && sample < upper) counts[(int)fmin((sample - lower) * bins / (upper - lower), bins - 1)]++;
}

static void mix(double *const *v, int64_t i) {
    v[2][i] += v[0][i] * v[1][i];
    v[3][i] = fmax(-128, fmin(127, nearbyint(v[0][i] * 2.5)));
    v[4][i] = v[0][i] + v[1][i];
}

MAP(mixed, mix(v, i), b[0], b[1], 2.5f, b[2], b[3], b[4])
MAP(triple, v[1][i] = fmod(3 * v[0][i] + 1, 256), b[0], b[1])
MAP(saxpy, v[1][i] += 0.5 * v[0][i], 0.5f, b[0], b[1])
MAP(logistic, v[1][i] = 1 / (1 + exp(-v[0][i])), b[0], b[1])
REDUCE(dot, 0, so_far + v[0][i] * v[2][i], b[0], b[2])
REDUCE(total, 0, so_far + v[0][i], b[0])
REDUCE(roots, 0, so_far + sqrt(v[0][i]), b[0])
REDUCE(peak, -INFINITY, fmax(so_far, fabs(v[0][i])), b[0])
REDUCE(least, INT32_MAX, fmin(so_far, v[0][i]), b[0])
EXCLUSIVE(offsets, 0, so_far + v[0][i])
INCLUSIVE(running, 0, so_far + v[0][i])
INCLUSIVE(wrapping, 0, fmod(so_far + v[0][i], 256))
INCLUSIVE(wrapping_tree, 0, fmod(so_far + v[0][i], 256))
EXCLUSIVE(record, INT32_MIN, fmax(so_far, v[0][i]))
INCLUSIVE(trough, INFINITY, fmin(so_far, v[0][i]))
HISTOGRAM(bytes, 256, 0, 256)
HISTOGRAM(words, 65536, 0, 65536)
HISTOGRAM(uneven, 77, -1000, 9001)
HISTOGRAM(reals, 1000, -0.3, 0.7)
HISTOGRAM(halves, 10, -4, 4)

#define NAMED(name) #name, run_##name, compute_##name
#define IN(type, lowest, highest, by)                                                                                  \
    { .of = type, .low = lowest, .high = highest, .step = by }
#define OUT(type, count, within)                                                                                       \
    { .of = type, .length = count, .tolerance = within }

static const example examples[] = {
    {NAMED(mixed),
     {IN(F16, -64, 64, 0.125), IN(U8, 0, 255, 1), IN(F64, -9, 9, 0.5), OUT(I8, 0, 0), OUT(BF16, 0, 0x1p-8)},
     false},
    {NAMED(triple), {IN(U8, 0, 255, 1), OUT(U8, 0, 0)}, true},
    {NAMED(saxpy), {IN(F32, -99, 99, 0.25), IN(F32, -99, 99, 0.25)}, false},
    {NAMED(logistic), {IN(F32, -1, 1, 1e-6), OUT(F32, 0, 1e-5)}, true},
    {NAMED(dot), {IN(F32, -4, 4, 1), OUT(F32, 1, 0), IN(F32, -2, 2, 0.5)}, false},
    {NAMED(total), {IN(U8, 0, 255, 1), OUT(U64, 1, 0)}, false},
    {NAMED(roots), {IN(F32, 0, 9, 1e-6), OUT(F32, 1, 1e-5)}, false},
    {NAMED(peak), {IN(F16, -1000, 900, 0.5), OUT(F16, 1, 0)}, false},
    {NAMED(least), {IN(I32, -2e9, 2e9, 1), OUT(I32, 1, 0)}, false},
    {NAMED(offsets), {IN(F32, -4, 4, 0.5), OUT(F32, 0, 0)}, true},
    {NAMED(running), {IN(F64, -1e6, 1e6, 0x1p-10), OUT(F64, 0, 0)}, true},
    {NAMED(wrapping), {IN(U8, 0, 255, 1), OUT(U8, 0, 0)}, true},
    {NAMED(wrapping_tree), {IN(U8, 0, 255, 1), OUT(U8, 0, 0)}, true},
    {NAMED(record), {IN(I32, -2e9, 2e9, 1), OUT(I32, 0, 0)}, true},
    {NAMED(trough), {IN(F16, -1000, 1000, 0.5), OUT(F16, 0, 0)}, true},
    {NAMED(bytes), {IN(U8, 0, 255, 1), OUT(U32, 256, 0)}, false},
    {NAMED(words), {IN(U16, 0, 65535, 1), OUT(U32, 65536, 0)}, false},
    {NAMED(uneven), {IN(I32, -2000, 10000, 1), OUT(U32, 77, 0)}, false},
    /* One sample in ten is the f32 nearest to an edge. */
    {NAMED(reals), {IN(F32, -0.5, 1, 1e-4), OUT(U32, 1000, 0)}, false},
    {NAMED(halves), {IN(F16, -5, 5, 0x1p-7), OUT(U32, 10, 0)}, false},
};

#endif
