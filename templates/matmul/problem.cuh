// How the strategies address the three matrices.
#pragma once
#include "arguments.cuh"
#include "common/ptx/early_launch.cuh"
#include "common/tile/runs.cuh"
#include "common/tile/schedulers.cuh"

// Whether an operand is contiguous along K in the caller's memory.
#if LAYOUT_NN || LAYOUT_NT
constexpr bool A_GIVEN_ALONG_K = true;
#else
constexpr bool A_GIVEN_ALONG_K = false;
#endif
#if LAYOUT_NT || LAYOUT_TT
constexpr bool B_GIVEN_ALONG_K = true;
#else
constexpr bool B_GIVEN_ALONG_K = false;
#endif

INLINE Extents extents_of(const Problem &p) { return {p.M, p.N, p.K, p.batch}; }

INLINE const In *a_at(const Problem &p, i64 matrix, i64 row, i64 k) {
    return p.A + matrix * p.stride_a + (A_GIVEN_ALONG_K ? row * p.lda + k : k * p.lda + row);
}

INLINE const In *b_at(const Problem &p, i64 matrix, i64 k, i64 column) {
    return p.B + matrix * p.stride_b + (B_GIVEN_ALONG_K ? column * p.ldb + k : k * p.ldb + column);
}

#if MATH_SPLIT
constexpr bool MAY_NEED_RUNS = true;
#else
constexpr bool MAY_NEED_RUNS = false;
#endif

// For the kernels on the CUDA cores, whose sums start at zero. `add(first, count)` adds a part of `depth` to them, in
// whole steps of which `ways` threads each take a share. parts/runs.yaml says when they are added in runs.
template <bool in_runs, int step, int ways, int count, class Add>
INLINE void sum_along_k(const Problem &p, i64 depth, Sum (&sums)[count], Add add) {
    if constexpr (in_runs) {
        int run = larger(int(6 * sqrtf(f32(smaller<i64>(p.K, 1 << 30)))) * ways / step, 1) * step;
        sum_in_runs(depth, run, sums, [&](i64 first, int terms) {
#pragma unroll
            for (Sum &sum : sums) sum = 0;
            add(first, terms);
        });
    } else {
        add(0, depth);
    }
}

// One matrix of C, as an Output of common/tile/epilogue.cuh.
struct MatrixOfC {
    using Sum = ::Sum;
    using Stored = Out;
    static constexpr bool reads = HAS_EPILOGUE || ACCUMULATE;
    const Problem &p;
    i64 matrix;

    INLINE i64 rows() const { return p.M; }
    INLINE i64 columns() const { return p.N; }
    INLINE i64 pitch() const { return p.ldc; }
    INLINE i64 plane() const { return matrix; }
    INLINE Out *at(i64 row, i64 column) const { return p.C + matrix * p.stride_c + row * p.ldc + column; }
    INLINE Finished finish(Sum sum, i64 row, i64 column, bool rehearsal = false) const {
        return run_epilogue(p, sum, matrix, row, column, at(row, column), rehearsal);
    }
    INLINE void store(i64 row, i64 column, Sum sum) const { *at(row, column) = narrow<Out>(finish(sum, row, column)); }
};
