// The reference: the definition of a bin as it is written, and an atomic addition for each sample.
#include "common/convert.cuh"

template <class T> INLINE void count_sample(T sample, u32 *counts) {
    if constexpr (is_float<T>) {
        f64 value = widen(sample), lower = LOWER, upper = UPPER;
        if (!(value >= lower && value < upper)) return;
        atomicAdd(counts + smaller(int((value - lower) * BINS / (upper - lower)), BINS - 1), 1);
    } else {
        i64 value = i64(sample), lower = i64(LOWER), upper = i64(UPPER), span = upper - lower;
        if ((same_type<T, u64> && value < 0) || value < lower || value >= upper) return;
        atomicAdd(counts + (span % BINS ? (value - lower) * BINS / span : (value - lower) / (span / BINS)), 1);
    }
}

extern "C" __global__ void histogram_reference(i64 n, const DTYPE *in, u32 *counts) {
    for (i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += i64(gridDim.x) * blockDim.x)
        count_sample(in[i], counts);
}
