// The 16-bit floats, and conversions between the type that is stored and the type that code computes in.
#pragma once
#include "common/base.cuh"

struct f16 {
    u16 bits;
};
struct bf16 {
    u16 bits;
};

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;
template <class T>
constexpr bool is_float = same_type<T, f16> || same_type<T, bf16> || same_type<T, f32> || same_type<T, f64>;

// 16-bit floats read as f32, and every other type as itself.
template <class T> INLINE T widen(T value) { return value; }
INLINE f32 widen(bf16 value) { return __uint_as_float(u32(value.bits) << 16); }
INLINE f32 widen(f16 value) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
}
template <class T> using Wide = decltype(widen(T{}));

// Rounds to nearest even. A value that an integer type cannot hold saturates, and a NaN becomes 0.
template <class To, class From> INLINE To narrow(From value) {
    if constexpr (same_type<To, From>) {
        return value;
    } else if constexpr (same_type<To, f16>) {
        f16 rounded;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(f32(value)));
        return rounded;
    } else if constexpr (same_type<To, bf16>) {
        bf16 rounded;
#if __CUDA_ARCH__ >= 800
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(f32(value)));
#else
        u32 bits = __float_as_uint(f32(value));
        rounded.bits = value != value ? 0x7fff : u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
        return rounded;
    } else if constexpr (is_float<To>) {
        return To(value);
    } else if constexpr (sizeof(To) >= 4) {
        // The hardware's conversions from a float saturate at these widths.
        if constexpr (is_float<From>) return To(rint(value));
        else return To(value);
    } else {
        constexpr int LOWEST = To(-1) < 0 ? -(1 << (8 * sizeof(To) - 1)) : 0,
                      HIGHEST = LOWEST + (1 << 8 * sizeof(To)) - 1;
        if constexpr (is_float<From>) return To(smaller(larger(int(rint(value)), LOWEST), HIGHEST));
        else return value > 0 ? To(u64(value) > HIGHEST ? HIGHEST : value) : To(i64(value) < LOWEST ? LOWEST : value);
    }
}

// A buffer as a spec's code sees it: `bias[col]` is a float even when bias is f16.
template <class T> struct Reader {
    const T *elements;
    INLINE Wide<T> operator[](i64 index) const { return widen(elements[index]); }
};
