// Three passes: a total for each tile, a scan of those totals by one block, and a scan of each tile from its offset.
// No block waits for another, and floats give the same bits on every run.
//
// Tiling: a thread takes ITEMS * VEC consecutive elements. The threads' totals are scanned by Blelloch's tree in shared
// memory: a sweep up that builds the subtrees' totals, and a sweep down that hands each its prefix.
// Limit: the input is read twice.
#include "vectors.cuh"

constexpr int EACH = ITEMS * VEC, TOTALS_A_THREAD = 8;

// A word of padding in every 32 spreads the tree's strides over the banks.
INLINE int node(int index) { return index + index / 32; }

// Returns the total of the threads before this one.
INLINE Value scan_threads(Value own, Value &whole) {
    __shared__ Value tree[THREADS + WARPS];
    int thread = threadIdx.x;
    tree[node(thread)] = own;
    for (int stride = 1; stride < THREADS; stride *= 2) {
        __syncthreads();
        int right = 2 * stride * (thread + 1) - 1;
        if (right < THREADS) tree[node(right)] = combine(tree[node(right - stride)], tree[node(right)]);
    }
    __syncthreads();
    whole = tree[node(THREADS - 1)];
    __syncthreads();
    if (thread == 0) tree[node(THREADS - 1)] = identity();
    for (int stride = THREADS / 2; stride > 0; stride /= 2) {
        int right = 2 * stride * (thread + 1) - 1;
        if (right < THREADS) {
            Value left = tree[node(right - stride)], before = tree[node(right)];
            tree[node(right - stride)] = before;
            tree[node(right)] = combine(before, left);
        }
        __syncthreads();
    }
    return tree[node(thread)];
}

extern "C" __global__ void __launch_bounds__(THREADS) scan_totals(i64 n, const DTYPE *in, Value *totals) {
    __shared__ Value warp_totals[WARPS];
    int first = threadIdx.x * VEC;
    Vectors<THREADS * VEC, NO_HINT> own;
    own.load(in + i64(blockIdx.x) * TILE + first, elements_in_tile(n, blockIdx.x) - first);
    Value total = combine_block<WARPS>(own.total(), warp_totals);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// Replaces each tile's total by the total of the tiles before it.
extern "C" __global__ void __launch_bounds__(THREADS) scan_offsets(i64 tiles, Value *totals) {
    Value carried = identity();
    for (i64 start = 0; start < tiles; start += THREADS * TOTALS_A_THREAD) {
        i64 first = start + threadIdx.x * TOTALS_A_THREAD;
        Value within[TOTALS_A_THREAD], own = identity(), whole;
#pragma unroll
        for (int i = 0; i < TOTALS_A_THREAD; i++) {
            within[i] = own;
            own = combine(own, first + i < tiles ? totals[first + i] : identity());
        }
        Value before = scan_threads(own, whole);
#pragma unroll
        for (int i = 0; i < TOTALS_A_THREAD; i++)
            if (first + i < tiles) totals[first + i] = combine(carried, combine(before, within[i]));
        carried = combine(carried, whole);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    scan_tiles(i64 n, const DTYPE *in, const Value *offsets, DTYPE *out) {
    i64 first = i64(blockIdx.x) * TILE + threadIdx.x * EACH;
    int remaining = elements_in_tile(n, blockIdx.x) - int(threadIdx.x) * EACH;
    Vectors<VEC, NO_HINT> own;
    own.load(in + first, remaining);
    Value offset = gridDim.x > 1 ? offsets[blockIdx.x] : identity(), whole, before = scan_threads(own.total(), whole);
#pragma unroll
    for (int item = 0; item < ITEMS; item++) before = own.scan(item, before);
    own.store(out + first, remaining, offset);
}
