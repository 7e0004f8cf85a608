// Step 5. Tensor cores through mma.sync, on every GPU from sm_75. This is the path that Orin runs.
//
// Tiling: a block computes BM x BN and a warp WM x WN, in fragments of 16 x 16. SLICES groups of warps each take BK
// of every step of K, and with SPLIT several blocks each take a range of it.
// Pipeline: STAGES steps are in shared memory or on their way (mma_operand.cuh), with the copies spread between the
// multiplications, and registers hold the operands of two instructions' worth of K.
// Limits: sizes are powers of two. With ALIGNED, rows of all three matrices start on 16 bytes; otherwise operands are
// copied an element at a time, unless REPACK has aligned them.
#include "mma_operand.cuh"
#include "repack.cuh"
#include "sum_ranges.cuh"

using AOperand = MmaOperand<BM, A_ALONG_K, true>;
using BOperand = MmaOperand<BN, B_ALONG_K, false>;

constexpr int DOWN = WM / 16, ACROSS = WN / 16, TURNS = BK / INSTRUCTION_K, SLICE_THREADS = THREADS / SLICES;
constexpr int STAGE_BYTES = AOperand::BYTES + BOperand::BYTES;
static_assert(SLICE_THREADS == 32 * (BM / WM) * (BN / WN) && TURNS % 2 == 0, "warps cover the tile");
static_assert(SHARED == larger<int>(STAGES * STAGE_BYTES, (SLICES - 1) * BM * BN * sizeof(Sum)), "family.yaml agrees");

using Sums = Sum[DOWN * ACROSS][8];

struct Warp {
    u32 slice, row, column;
    u32 a[2][DOWN][4], b[2][ACROSS][4];

    INLINE Warp() : slice(SLICES > 1 ? threadIdx.x / SLICE_THREADS : 0) {
        u32 index = threadIdx.x % SLICE_THREADS / 32;
        row = index / (BN / WN) * WM;
        column = index % (BN / WN) * WN;
    }

    INLINE void load(u32 stage, int turn) {
        u32 k = slice * BK + turn * INSTRUCTION_K;
#pragma unroll
        for (int i = 0; i < DOWN; i++) AOperand::load(a[turn % 2][i], stage, row + 16 * i, k);
#pragma unroll
        for (int j = 0; j < ACROSS; j++) BOperand::load(b[turn % 2][j], stage + AOperand::BYTES, column + 16 * j, k);
    }

    // Back and forth, so that consecutive instructions share an operand.
    INLINE void multiply(Sums &sums, int turn) const {
#pragma unroll
        for (int half = 0; half < 2 * ACROSS; half++)
#pragma unroll
            for (int step = 0; step < DOWN; step++) {
                int i = half % 2 ? DOWN - 1 - step : step;
                mma(&sums[i * ACROSS + half / 2][half % 2 * 4], a[turn % 2][i], &b[turn % 2][half / 2][half % 2 * 2]);
            }
    }
};

INLINE void accumulate(const Problem &p, const Share &share, Warp &warp, u32 stages, Sums &sums) {
    AOperand a(p.A + share.matrix * p.stride_a, p.lda, share.row, p.M, share.first_k);
    BOperand b(p.B + share.matrix * p.stride_b, p.ldb, share.column, p.N, share.first_k);
    // The general kernel takes any K, and the aligned ones spare the second register.
#if ALIGNED
    int uncopied = int(share.depth);
    auto depth = [&] { return uncopied; };
#else
    i64 uncopied = share.depth;
    auto depth = [&] { return int(smaller<i64>(uncopied, STEP)); };
#endif
#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++, uncopied -= STEP) {
        if (stage == 0 || uncopied > 0) {
            a.copy<1>(stages + stage * STAGE_BYTES, depth(), 0);
            b.copy<1>(stages + stage * STAGE_BYTES + AOperand::BYTES, depth(), 0);
        }
        commit_copies();
    }
    u32 reading = stages, writing = stages + (STAGES - 1) * STAGE_BYTES;
    await_copies<STAGES - 2>();
    __syncthreads();
    warp.load(reading, 0);

    auto run_step = [&](bool copies) {
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            // The last operands of this stage are in registers by now, so the barrier frees it for the next copy.
            if (turn == TURNS - 1) {
                commit_copies();
                await_copies<STAGES - 2>();
                __syncthreads();
                writing = reading;
                reading = reading == stages + (STAGES - 1) * STAGE_BYTES ? stages : reading + STAGE_BYTES;
            }
            warp.load(reading, (turn + 1) % TURNS);
            if (copies && turn < TURNS - 1) {
                a.copy<TURNS - 1>(writing, depth(), turn);
                b.copy<TURNS - 1>(writing + AOperand::BYTES, depth(), turn);
            }
            warp.multiply(sums, turn);
        }
        uncopied -= STEP;
    };
#pragma unroll 1
    while (uncopied > 0) run_step(true);
#pragma unroll 1
    while (uncopied > -(STAGES - 1) * STEP) run_step(false);
}

// Leaves the totals with the first slice.
INLINE void add_slices(const Warp &warp, Sum *shared, Sums &sums) {
    constexpr int COUNT = DOWN * ACROSS * 8;
    Sum *own = shared + threadIdx.x % SLICE_THREADS;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (warp.slice > 0) own[((warp.slice - 1) * COUNT + i) * SLICE_THREADS] = sums[i / 8][i % 8];
    __syncthreads();
    if (warp.slice > 0) return;
#pragma unroll
    for (int i = 0; i < (SLICES - 1) * COUNT; i++) sums[i % COUNT / 8][i % 8] += own[i * SLICE_THREADS];
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_mma(PROBLEM_PARAMETERS, i64 span, Sum *partials) {
    extern __shared__ __align__(128) Sum shared[];
    const Problem p = GIVEN_PROBLEM;
    Share share = share_of<BM, BN, SPLIT>(p, blockIdx.x, span);
    Warp warp;
    Sums sums = {};
    if (SPLIT) allow_next_launch();
    if (REPACK) await_previous_launch();
    accumulate(p, share, warp, shared_address(shared), sums);
    if (SLICES > 1) add_slices(warp, shared, sums);
    if (warp.slice > 0) return;
#pragma unroll
    for (int i = 0; i < DOWN * ACROSS; i++)
        Output{p, share, partials}.store_fragment<ALIGNED>(share.row + warp.row + i / ACROSS * 16,
                                                           share.column + warp.column + i % ACROSS * 16, sums[i]);
}
