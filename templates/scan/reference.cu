// The reference: running totals, one element after another, and for floats in f64. A thread takes a stretch of
// `length` elements.
#include "common/plain_total.cuh"

extern "C" __global__ void scan_reference_totals(i64 n, i64 length, const DTYPE *in, Total *totals) {
    i64 stretch = i64(blockIdx.x) * blockDim.x + threadIdx.x, first = stretch * length;
    if (first >= n) return;
    Total total = empty_total();
    for (i64 i = first; i < n && i < first + length; i++) total = extend(total, widen(in[i]));
    totals[stretch] = total;
}

extern "C" __global__ void scan_reference(i64 n, i64 length, const DTYPE *in, const Total *totals, DTYPE *out) {
    i64 stretch = i64(blockIdx.x) * blockDim.x + threadIdx.x, first = stretch * length;
    if (first >= n) return;
    Total before = empty_total();
    for (i64 i = 0; i < stretch; i++) before = extend(before, totals[i]);
    for (i64 i = first; i < n && i < first + length; i++) {
        Total after = extend(before, widen(in[i]));
        out[i] = narrow<DTYPE>(EXCLUSIVE ? before : after);
        before = after;
    }
}
