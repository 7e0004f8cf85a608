// For a very small M, where the work is to read B once at the speed of memory.
//
// Tiling: a block takes ROWS rows and COLUMNS columns over all of K. LANES threads lie along B's contiguous axis and
// read WIDTH elements each; a thread has UNROLL such reads in flight. A is small and comes from the cache.
// Limit: each ROWS rows read all of B again.
#include "problem.cuh"

using Run = Pack<In, WIDTH>;
constexpr int GROUPS = THREADS / LANES, WARPS = THREADS / 32;
// The columns that a thread has sums for, and how far along K a block moves with each read.
constexpr int OWN = B_GIVEN_ALONG_K ? 1 : WIDTH, K_STRIDE = B_GIVEN_ALONG_K ? LANES * WIDTH : GROUPS;
static_assert(COLUMNS == (B_GIVEN_ALONG_K ? GROUPS : LANES * WIDTH), "skinny.yaml agrees");

// As many values of A as one read of B meets.
constexpr int DEEP = WIDTH / OWN;
INLINE Pack<In, DEEP> load_a(const Problem &p, i64 matrix, i64 row, i64 k) {
    if constexpr (A_GIVEN_ALONG_K) return load_pack<DEEP>(a_at(p, matrix, row, k));
    Pack<In, DEEP> values;
    for (int i = 0; i < DEEP; i++) values.at[i] = *a_at(p, matrix, row, k + i);
    return values;
}

template <int READS>
INLINE void accumulate(const Problem &p, const Share &share, i64 column, i64 k, Sum (&sums)[ROWS][OWN]) {
    Run b[READS];
    Pack<In, DEEP> a[READS][ROWS];
#pragma unroll
    for (int read = 0; read < READS; read++)
        b[read] = load_pack<WIDTH>(b_at(p, share.matrix, k + read * K_STRIDE, column));
#pragma unroll
    for (int i = 0; i < READS * ROWS; i++)
        a[i / ROWS][i % ROWS] =
            load_a(p, share.matrix, smaller(share.row + i % ROWS, p.M - 1), k + i / ROWS * K_STRIDE);
#pragma unroll
    for (int read = 0; read < READS; read++)
#pragma unroll
        for (int i = 0; i < ROWS * WIDTH; i++)
            sums[i / WIDTH][i % OWN] += widen(a[read][i / WIDTH].at[i % DEEP]) * widen(b[read].at[i % WIDTH]);
}

template <bool in_runs> INLINE void multiply(const Problem &p) {
    Share share = share_of<ROWS, COLUMNS, BATCHED, false>(extents_of(p), blockIdx.x);
    int along = threadIdx.x % LANES * WIDTH, across = threadIdx.x / LANES,
        own_column = B_GIVEN_ALONG_K ? across : along;
    i64 column = smaller(share.column + own_column, p.N - OWN), k = B_GIVEN_ALONG_K ? along : across;
    Sum sums[ROWS][OWN] = {};
    start_after_previous_launch();
    sum_along_k<in_runs, UNROLL * K_STRIDE, K_STRIDE / DEEP>(p, p.K, flattened(sums), [&](i64 first, i64 depth) {
        i64 end = first + depth;
        for (; k + (UNROLL - 1) * K_STRIDE < end; k += UNROLL * K_STRIDE) accumulate<UNROLL>(p, share, column, k, sums);
#pragma unroll 4
        for (; k < end; k += K_STRIDE) accumulate<1>(p, share, column, k, sums);
    });

    // The threads of a column meet by shuffles within a warp, and in shared memory across warps.
    constexpr int PARTS = B_GIVEN_ALONG_K ? 1 : WARPS, NEAREST = B_GIVEN_ALONG_K ? 1 : LANES,
                  SPAN = B_GIVEN_ALONG_K ? LANES : 32;
    __shared__ Sum parts[PARTS][ROWS * COLUMNS];
#pragma unroll
    for (int i = 0; i < ROWS * OWN; i++) {
        Sum sum = sums[i / OWN][i % OWN];
        for (int distance = NEAREST; distance < SPAN; distance *= 2) sum += __shfl_xor_sync(~0u, sum, distance);
        if (threadIdx.x % SPAN < NEAREST)
            parts[threadIdx.x / 32 % PARTS][i / OWN * COLUMNS + own_column + i % OWN] = sum;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < ROWS * COLUMNS; i += THREADS) {
        Sum sum = 0;
#pragma unroll
        for (int part = 0; part < PARTS; part++) sum += parts[part][i];
        i64 row = share.row + i / COLUMNS, at = share.column + i % COLUMNS;
        if (row < p.M && at < p.N) MatrixOfC{p, share.matrix}.store(row, at, sum);
    }
}

// Left to aim for many resident blocks, ptxas saves registers by keeping only two or three reads in flight.
extern "C" __global__ void __launch_bounds__(THREADS, 1) matmul_skinny(PROBLEM_PARAMETERS) {
    multiply<false>(GIVEN_PROBLEM);
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) matmul_skinny_in_runs(PROBLEM_PARAMETERS) {
#if MATH_SPLIT
    multiply<true>(GIVEN_PROBLEM);
#endif
}
