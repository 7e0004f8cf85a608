// The option `op` for references: floats in f64, integers in their own type. It shares no code with common/combine.cuh.
#pragma once
#include "common/convert.cuh"

template <class T, bool = is_float<T>> struct TotalOf {
    using Type = f64;
    static INLINE f64 highest() { return __longlong_as_double(0x7ffll << 52); }
    static INLINE f64 lowest() { return -highest(); }
    static INLINE f64 sum(f64 a, f64 b) { return a + b; }
};

template <class T> struct TotalOf<T, false> {
    using Type = T;
    static INLINE T lowest() { return T(-1) > T(1) ? T(0) : T(1ull << (8 * sizeof(T) - 1)); }
    static INLINE T highest() { return T(u64(lowest()) - 1); }
    static INLINE T sum(T a, T b) { return T(u64(a) + u64(b)); }
};

using Total = TotalOf<DTYPE>::Type;

#if OP_SUM
INLINE Total empty_total() { return 0; }
INLINE Total extend(Total total, Total term) { return TotalOf<DTYPE>::sum(total, term); }
#elif OP_MIN
INLINE Total empty_total() { return TotalOf<DTYPE>::highest(); }
INLINE Total extend(Total total, Total term) { return term < total ? term : total; }
#else
INLINE Total empty_total() { return TotalOf<DTYPE>::lowest(); }
INLINE Total extend(Total total, Total term) { return term > total ? term : total; }
#endif
