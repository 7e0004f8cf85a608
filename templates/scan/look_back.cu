// One pass, with decoupled look-back (Merrill and Garland, 2016). A block posts its tile's total, adds up the totals
// before it until it meets a complete prefix, and posts its own prefix.
//
// Tiling: a warp takes ITEMS consecutive rows of 32 vectors of VEC elements, and scans them in registers.
// Order: tiles are handed out by a counter, so a block waits only for blocks that are already running.
// Memory: a block that waits has no loads in flight. To keep DRAM busy, each block prefetches into L2 the tile that
// lies AHEAD KiB beyond its own. The last tile's block zeroes the scratch memory for the next call.
// Limit: where a look-back ends depends on timing, so the last bits of a float sum can differ from run to run.
#include "common/mailbox.cuh"
#include "vectors.cuh"

constexpr u32 TOTAL = 1, PREFIX = 2;

// Polling must not share a cache line with the counter.
struct Progress {
    u32 started, padding[31];
    Mailbox<Value> tiles[1];
};

INLINE void prefetch_tile(const DTYPE *in, i64 n, i64 tile) {
    constexpr int LINE = 128 / sizeof(DTYPE);
    if (tile * TILE >= n) return;
    const DTYPE *first = in + tile * TILE;
    int count = elements_in_tile(n, tile);
#if __CUDA_ARCH__ >= 900
    if constexpr (VEC * sizeof(DTYPE) == 16) {
        if (threadIdx.x == THREADS - 1 && count >= VEC)
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(count / VEC * 16));
        return;
    }
#endif
    for (int i = threadIdx.x * LINE; i < count; i += THREADS * LINE) prefetch_to_l2(first + i);
}

// The total of the tiles before `tile`, for a whole warp. It reads WINDOWS windows of 32 mailboxes at a time: tiles
// finish faster than one window in each trip to L2.
INLINE Value look_back(const Mailbox<Value> *tiles, int tile) {
    int lane = threadIdx.x;
    auto peek = [&](int index) { return index >= 0 ? tiles[index].peek() : Letter<Value>{PREFIX, identity()}; };
    Value total = identity();
    for (int nearest = tile - 1 - lane;; nearest -= 32 * WINDOWS) {
        Letter<Value> letters[WINDOWS];
#pragma unroll
        for (int window = 0; window < WINDOWS; window++) letters[window] = peek(nearest - 32 * window);
#pragma unroll
        for (int window = 0; window < WINDOWS; window++) {
            u32 prefixes, needed;
            for (;;) {
                prefixes = __ballot_sync(WHOLE_WARP, letters[window].tag == PREFIX);
                needed = prefixes ^ (prefixes - 1); // the lanes up to the first prefix, or all
                if (!(__ballot_sync(WHOLE_WARP, letters[window].tag == EMPTY) & needed)) break;
                if (PAUSE) __nanosleep(PAUSE);
#pragma unroll
                for (int later = window; later < WINDOWS; later++)
                    if (letters[later].tag != PREFIX) letters[later] = peek(nearest - 32 * later);
            }
            if (needed >> lane & 1) total = combine(total, letters[window].value);
            if (prefixes) return combine_warp(total);
        }
    }
}

// The total of the lanes up to and including this one.
INLINE Value scan_warp(Value own) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        Value other = Value(__shfl_up_sync(WHOLE_WARP, own, distance));
        if (threadIdx.x % 32 >= distance) own = combine(other, own);
    }
    return own;
}

// A block that has posted its prefix reads no more mail, so once all have, the mailboxes can be emptied.
INLINE void clean_up(Progress *progress) {
    Mailbox<Value> *tiles = progress->tiles;
    for (bool waiting = true; waiting;) {
        waiting = false;
#pragma unroll 16
        for (u32 i = threadIdx.x; i < gridDim.x; i += THREADS) waiting |= tiles[i].peek().tag != PREFIX;
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < gridDim.x; i += THREADS) tiles[i].clear();
    if (threadIdx.x == 0) progress->started = 0;
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    scan_look_back(i64 n, const DTYPE *in, DTYPE *out, Progress *progress) {
    constexpr int TILES_AHEAD = AHEAD * 1024 / (TILE * sizeof(DTYPE));
    __shared__ Value warp_totals[WARPS], warp_offsets[WARPS];
    __shared__ int ticket;
    Mailbox<Value> *tiles = progress->tiles;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;

    // The ticket will be close to the block's number, and whoever draws that number finds the data on its way.
    if (threadIdx.x == 0) prefetch_to_l2(tiles + blockIdx.x);
    if (blockIdx.x < TILES_AHEAD) prefetch_tile(in, n, blockIdx.x);
    prefetch_tile(in, n, i64(blockIdx.x) + TILES_AHEAD);
    if (threadIdx.x == 0) ticket = atomicAdd(&progress->started, 1);
    __syncthreads();

    int tile = ticket, place = (warp * ITEMS * 32 + lane) * VEC, remaining = elements_in_tile(n, tile) - place;
    i64 first = i64(tile) * TILE + place;
    Vectors<32 * VEC, HINT> own;
    own.load(in + first, remaining);
    Value warp_total = combine_warp(own.total());
    if (lane == 0) warp_totals[warp] = warp_total;
    __syncthreads();

    // Other blocks wait for the total, so it goes out before the rows are scanned.
    Value through_warp = identity();
    if (warp == 0) {
        through_warp = scan_warp(lane < WARPS ? warp_totals[lane] : identity());
        if (lane == 31) tiles[tile].post(TOTAL, through_warp);
    }
    Value carried = identity();
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        Value through = scan_warp(own.total(item)), before = Value(__shfl_up_sync(WHOLE_WARP, through, 1));
        own.scan(item, lane ? combine(carried, before) : carried);
        carried = combine(carried, Value(__shfl_sync(WHOLE_WARP, through, 31)));
    }
    if (warp == 0) {
        Value before = look_back(tiles, tile), through = combine(before, through_warp);
        if (lane == 31) tiles[tile].post(PREFIX, through);
        if (lane < WARPS) warp_offsets[(lane + 1) % WARPS] = lane + 1 < WARPS ? through : before;
    }
    __syncthreads();
    own.store(out + first, remaining, warp_offsets[warp]);
    if (tile == gridDim.x - 1) clean_up(progress);
}
