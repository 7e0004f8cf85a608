// Each block counts in shared memory, and adds its counts to the result at the end.
//
// Layout: [bin][replica], and a lane counts in replica lane % REPLICAS. With 32 replicas each lane has a bank to
// itself, whatever the data. Bins that do not fit are cut into SLICES: neighbouring blocks read the same samples,
// mostly from L2, and each counts one slice.
// Tiling: the blocks stride over tiles of ITEMS rows of THREADS vectors of 16 bytes. A thread loads its next tile
// before it counts this one. The samples before the first aligned vector and after the last are counted singly, so the
// input may have any alignment.
#include "bins.cuh"
#include "common/async_copy.cuh"
#include "common/early_launch.cuh"
#include "common/streaming.cuh"
#include "merge.cuh"

constexpr int PER_VECTOR = 16 / sizeof(DTYPE), TILE = THREADS * ITEMS;
static_assert(SHARED == SLICE_BINS * REPLICAS * sizeof(u32));

struct Rows {
    Run<DTYPE, PER_VECTOR> at[ITEMS];

    INLINE void load(const DTYPE *from, i64 own, i64 vectors) {
#pragma unroll
        for (int row = 0; row < ITEMS; row++)
            if (own + row * THREADS < vectors) at[row].load<NO_HINT>(from + PER_VECTOR * (own + row * THREADS));
    }
};

// Left to itself, the compiler spends three instructions on the address.
INLINE void increment(u32 column, u32 bin) {
    asm volatile("{ .reg .u32 at; mad.lo.u32 at, %1, %2, %0; red.shared.add.u32 [at], 1; }" ::"r"(column), "r"(bin),
                 "n"(4 * REPLICAS)
                 : "memory");
}

// Unlike a fill, a kernel can let the counting start beside it.
extern "C" __global__ void histogram_clear(u32 *counts) {
    allow_next_launch();
    u32 bin = blockIdx.x * blockDim.x + threadIdx.x;
    if (bin < BINS) counts[bin] = 0;
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) histogram_shared(i64 n, const DTYPE *in, u32 *counts) {
    extern __shared__ u32 replicas[];
    u32 first_bin = blockIdx.x % SLICES * SLICE_BINS, group = blockIdx.x / SLICES;
    u32 column = shared_address(replicas + threadIdx.x % REPLICAS);
    auto count = [&](DTYPE sample) {
        u32 bin = bin_of(sample) - first_bin;
        if ((ALL_INSIDE && SLICES == 1) || bin < SLICE_BINS) increment(column, bin);
    };

    i64 head = smaller<i64>(n, -reinterpret_cast<u64>(in) % 16 / sizeof(DTYPE)), vectors = u64(n - head) / PER_VECTOR;
    i64 own = i64(group) * TILE + threadIdx.x, stride = i64(gridDim.x / SLICES) * TILE;
    Rows next;
    next.load(in + head, own, vectors);
    for (int i = threadIdx.x; i < SLICE_BINS * REPLICAS; i += THREADS) replicas[i] = 0;
    __syncthreads();

    for (; own < vectors; own += stride) {
        Rows rows = next;
        next.load(in + head, own + stride, vectors);
#pragma unroll
        for (int row = 0; row < ITEMS; row++) {
            if (own + row * THREADS >= vectors) break;
#pragma unroll
            for (int i = 0; i < PER_VECTOR; i++) count(rows.at[row].get(i));
        }
    }
    i64 single = threadIdx.x < head ? threadIdx.x : threadIdx.x + vectors * PER_VECTOR;
    if (group == 0 && single < n) count(in[single]);
    __syncthreads();

    await_previous_launch();
    for (u32 bin = threadIdx.x; bin < SLICE_BINS; bin += THREADS) {
        u32 total = 0;
        // Each lane starts at another replica, and so in another bank.
#pragma unroll
        for (int i = 0; i < REPLICAS; i++) total += replicas[bin * REPLICAS + (i + bin * REPLICAS / 32) % REPLICAS];
        if (total) atomicAdd(counts + first_bin + bin, total);
    }
}
