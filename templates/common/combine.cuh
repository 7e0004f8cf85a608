// The option `op` on values of the option `dtype`, within a thread, a warp and a block. 16-bit floats combine as f32.
// Integer sums wrap, and min and max pass over a NaN.
#pragma once
#include "common/convert.cuh"

using Value = Wide<DTYPE>;

constexpr u32 WHOLE_WARP = ~0u;

template <class T = Value> INLINE T identity() {
#if OP_SUM
    return 0;
#else
    T highest, lowest;
    if constexpr (is_float<T>) {
        highest = T(__int_as_float(0x7f800000));
        lowest = -highest;
    } else {
        highest = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < T(1))));
        lowest = T(~highest);
    }
#if OP_MIN
    return (void)lowest, highest;
#else
    return lowest;
#endif
#endif
}

template <class T> INLINE T combine(T a, T b) {
#if OP_SUM
    if constexpr (is_float<T>) return a + b;
    else return T(u64(a) + u64(b));
#elif OP_MIN
    if constexpr (is_float<T>) return fmin(a, b);
    else return smaller(a, b);
#else
    if constexpr (is_float<T>) return fmax(a, b);
    else return larger(a, b);
#endif
}

// Every lane gets the same bits.
INLINE Value combine_warp(Value own) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        own = combine(own, Value(__shfl_xor_sync(WHOLE_WARP, own, distance)));
    return own;
}

// The first warp gets the result. `totals` is shared memory for a value a warp, which a barrier must free before reuse.
template <int WARP_COUNT> INLINE Value combine_block(Value own, Value *totals) {
    own = combine_warp(own);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = own;
    __syncthreads();
    return threadIdx.x < 32 ? combine_warp(threadIdx.x < WARP_COUNT ? totals[threadIdx.x] : identity()) : own;
}
