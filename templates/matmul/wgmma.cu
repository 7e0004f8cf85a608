// Step 6. Hopper's tensor cores at their full rate: wgmma, fed by the copy engine.
//
// Tiling: a block computes BM x BN. Each of its CONSUMERS groups of four warps takes 64 rows, and one thread of a
// further warp issues every copy. Blocks are persistent, so the copies for a tile overlap the writing of the last.
// A cluster of CLUSTER_M x CLUSTER_N blocks takes neighbouring tiles and fetches their common operands once.
// Pipeline: a ring of STAGES buffers (wgmma_operand.cuh), each with a barrier for "full" and one for "free".
// Limits: sm_90 only. Operands start their rows on 16 bytes, or are repacked. tf32 and i8 must lie along K in shared
// memory; so for tf32 with B across K, the kernel is SWAPPED: it computes the transpose, and feeds B from registers.
#include "repack.cuh"
#include "sum_ranges.cuh"
#include "wgmma_operand.cuh"
#include "wgmma_output.cuh"

using AOperand = WgmmaOperand<BM, A_ALONG_K, CLUSTER_N>;
using BOperand = WgmmaOperand<BN, B_ALONG_K, CLUSTER_M>;

constexpr int CLUSTER = CLUSTER_M * CLUSTER_N, STAGE_BYTES = AOperand::BYTES + BOperand::BYTES;
constexpr int SLOTS_AT = STAGES * STAGE_BYTES, BARRIERS_AT = SLOTS_AT + 4 * CONSUMERS * SLOTS * SLOT_BYTES;
static_assert(SHARED == BARRIERS_AT + 16 * STAGES, "family.yaml agrees");

// A position in the ring.
struct Ring {
    u32 shared, stage = 0, lap = 0;

    INLINE u32 a() const { return shared + stage * STAGE_BYTES; }
    INLINE u32 b() const { return a() + AOperand::BYTES; }
    INLINE Barrier full() const { return {shared + BARRIERS_AT + 16 * stage}; }
    INLINE Barrier free() const { return {shared + BARRIERS_AT + 16 * stage + 8}; }
    INLINE void advance() {
        lap ^= stage == STAGES - 1;
        stage = stage == STAGES - 1 ? 0 : stage + 1;
    }
};

// Calls `visit` with each of this block's shares. One past the matrix's edge still takes part in the cluster's copies.
template <class Visit> INLINE void for_each_share(const Problem &p, i64 span, u32 count, Visit visit) {
    u32 rank = blockIdx.x % CLUSTER;
#pragma unroll 1
    for (u32 index = blockIdx.x / CLUSTER; index < count; index += gridDim.x / CLUSTER) {
        Share share = share_of<BM * CLUSTER_M, BN * CLUSTER_N, SPLIT>(p, index, span);
        share.row += rank % CLUSTER_M * BM;
        share.column += rank / CLUSTER_M * BN;
        visit(share);
    }
}

INLINE void produce(const Share &share, Ring &ring, const TensorMap &a_map, const TensorMap &b_map) {
    int down = blockIdx.x % CLUSTER_M, across = blockIdx.x % CLUSTER / CLUSTER_M;
    u16 same_row = (1 | 1 << CLUSTER_M) << down, same_column = 3 << across * CLUSTER_M;
#pragma unroll 1
    for (int k = int(share.first_k); k < int(share.first_k + share.depth); k += STEP, ring.advance()) {
        ring.free().await(ring.lap ^ 1);
        ring.full().arrive_expecting(STAGE_BYTES);
        AOperand::load(ring.a(), a_map, int(share.row), k, int(share.matrix), ring.full(), across, same_row);
        BOperand::load(ring.b(), b_map, int(share.column), k, int(share.matrix), ring.full(), down, same_column);
    }
}

// Each warp tells every block of the cluster that it has done with a stage.
INLINE void release(Barrier free) {
    if (CLUSTER == 1 && threadIdx.x % 32 == 0) free.arrive();
    if (CLUSTER > 1 && threadIdx.x % 32 < CLUSTER) free.arrive_at(threadIdx.x % 32);
}

#if SWAPPED
// The first of a lane's two columns. The order is free, and this one makes its 8-byte reads free of bank conflicts.
INLINE int swapped_column(int warp) {
    int group = threadIdx.x % 32 / 4;
    return warp / 2 * 32 + warp % 2 * 8 + group / 2 % 2 * 16 + group / 4 * 4 + group % 2 * 2;
}

INLINE void consume(int steps, int warp, Ring &ring, Sums &sums) {
    u32 column = swapped_column(warp), panel = column / 32 * BOperand::PANEL_BYTES;
#pragma unroll 1
    for (int step = 0; step < steps; step++, ring.advance()) {
        u32 words[TURNS][4];
        ring.full().await(ring.lap);
#pragma unroll
        for (u32 quarter = 0; quarter < 2 * TURNS; quarter++) {
            u32 k = 4 * quarter + threadIdx.x % 4, from = ring.b() + panel + k * 128 + (column % 32 * 4 ^ k % 8 * 16);
            Pack<u32, 2> pair = load_pack<2>(static_cast<const u32 *>(__cvta_shared_to_generic(from)));
            for (int i = 0; i < 2; i++) words[quarter / 2][quarter % 2 * 2 + i] = pair.at[i];
        }
        u64 a = AOperand::describe(ring.a(), 0);
        wgmma_begin();
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++)
            wgmma(sums, words[turn], a + turn * AOperand::TURN_STRIDE, step || turn);
        wgmma_commit();
        wgmma_await<0>();
        release(ring.free());
    }
}
#else
// One step stays in flight while the next is issued, so a stage is released a step late.
INLINE void consume(int steps, int warp, Ring &ring, Sums &sums) {
    Barrier previous = ring.free();
#pragma unroll 1
    for (int step = 0; step < steps; step++, ring.advance()) {
        u64 a = AOperand::describe(ring.a(), warp / 4 * 64), b = BOperand::describe(ring.b(), 0);
        ring.full().await(ring.lap);
        wgmma_begin();
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++)
            wgmma<!A_ALONG_K, !B_ALONG_K>(sums, a + turn * AOperand::TURN_STRIDE, b + turn * BOperand::TURN_STRIDE,
                                          step || turn);
        wgmma_commit();
        wgmma_await<1>();
        if (step > 0) release(previous);
        previous = ring.free();
    }
    wgmma_await<0>();
    release(previous);
}
#endif

INLINE void write_tile(const Output &output, const TensorMap &c_map, int warp, u32 shared, int &slot,
                       const Sums &sums) {
    const Share &share = output.share;
#if SWAPPED
    store_swapped(output, share.column + swapped_column(warp), sums);
#elif SLOTS
    store_staged(output, c_map, shared + SLOTS_AT + warp * SLOTS * SLOT_BYTES, slot, share.row + 16 * warp, sums);
#else
    if (share.row + 16 * warp >= output.p.M) return;
#pragma unroll
    for (int i = 0; i < WIDE / 16; i++)
        output.store_fragment<ALIGNED>(share.row + 16 * warp, share.column + 16 * i, &sums[8 * i]);
#endif
}

#if CLUSTER_M * CLUSTER_N > 1
#define IN_CLUSTERS __cluster_dims__(CLUSTER, 1, 1)
#else
#define IN_CLUSTERS
#endif

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(THREADS, RESIDENT)
    matmul_wgmma(PROBLEM_PARAMETERS, i64 span, u32 shares, Sum *partials, const __grid_constant__ TensorMap a_map,
                 const __grid_constant__ TensorMap b_map, const __grid_constant__ TensorMap c_map) {
    extern __shared__ __align__(1024) u8 shared[];
    const Problem p = GIVEN_PROBLEM;
    // The shuffle tells the compiler that a warp agrees on this.
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    Ring ring{shared_address(shared)};
    if (warp == 4 * CONSUMERS && is_elected()) {
        prefetch_map(a_map);
        prefetch_map(b_map);
    }
    // One thread for all: with a lane for each barrier, the compiler loops over the lanes with a fence in every turn.
    if (warp == 0 && is_elected()) {
#pragma unroll
        for (u32 stage = 0; stage < STAGES; stage++) {
            Ring{ring.shared, stage}.full().init(1);
            Ring{ring.shared, stage}.free().init(4 * CONSUMERS * CLUSTER);
        }
        publish_barriers();
    }
    __syncthreads();
    if (CLUSTER > 1) sync_cluster();
    if (SPLIT) allow_next_launch();

    // With a whole group of producers, its registers go to the consumers.
    constexpr bool TRADES = THREADS == 384;
    if (warp >= 4 * CONSUMERS) {
        if constexpr (TRADES) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (REPACK) await_previous_launch();
        if (warp == 4 * CONSUMERS && is_elected()) {
            for_each_share(p, span, shares, [&](const Share &share) { produce(share, ring, a_map, b_map); });
            // A block must outlive the arrivals that others send to it.
#pragma unroll 1
            for (int i = 0; CLUSTER > 1 && i < STAGES; i++, ring.advance()) ring.free().await(ring.lap ^ 1);
        }
    } else {
        if constexpr (TRADES) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        if (SLOTS && ALIGNED && warp == 0 && is_elected()) prefetch_map(c_map);
        int slot = 0;
        Sums sums;
        for_each_share(p, span, shares, [&](const Share &share) {
            consume(int(cdiv<u64>(share.depth, STEP)), warp, ring, sums);
            wgmma_settle(sums);
            write_tile({p, share, partials}, c_map, warp, ring.shared, slot, sums);
        });
        if (SLOTS && ALIGNED) await_stores<0>();
    }
}
