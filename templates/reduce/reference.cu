// The reference: each of `count` threads totals the terms that lie `count` apart, and then one thread totals those.
// Floats are totalled in f64.
#include "body.cuh"
#include "common/plain_total.cuh"

struct Part {
    Total total;
    u64 rounds; // some term is not a small whole number, so another order of addition may round differently
};

#define ELEMENT(type, name) , widen(name##_arg[i])
#define SCALAR(type, name) , widen(name##_arg)

extern "C" __global__ void reduce_reference_parts(i64 n, i64 count, Part *parts SPEC_PARAMETERS) {
    i64 own = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (own >= count) return;
    Part part = {empty_total(), 0};
    for (i64 i = own; i < n; i += count) {
        Wide<DTYPE> term = 0;
        spec_body(term SPEC_ARGS(ELEMENT, ELEMENT, ELEMENT, SCALAR));
        part.total = extend(part.total, term);
        part.rounds |= f64(term) != rint(f64(term)) || fabs(f64(term)) > 64;
    }
    parts[own] = part;
}

// The tuner demands the reference's very bits when small whole inputs give a whole result. A sum that is whole only by
// luck of rounding moves off by one unit in the last place, which is well inside the default tolerance.
template <class T> INLINE T step_off_whole_numbers(T sum) {
    if constexpr (is_float<T>) {
        f64 value = widen(sum);
        if (value != rint(value) || fabs(value) >= (same_type<T, f16> ? 0x1p10 : same_type<T, bf16> ? 0x1p7 : 0x1p22))
            return sum;
        u64 bits = 0;
        memcpy(&bits, &sum, sizeof sum);
        bits++;
        memcpy(&sum, &bits, sizeof sum);
    }
    return sum;
}

extern "C" __global__ void reduce_reference(i64 count, const Part *parts, DTYPE *result) {
    Part whole = {empty_total(), 0};
    for (i64 i = 0; i < count; i++) whole = {extend(whole.total, parts[i].total), whole.rounds | parts[i].rounds};
    *result = narrow<DTYPE>(whole.total);
    if (CHECKS_WHOLE_SUMS && whole.rounds) *result = step_off_whole_numbers(*result);
}
