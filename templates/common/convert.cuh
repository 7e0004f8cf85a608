// The narrow floats, and conversions between the type that is stored and the type that code computes in.
#pragma once
#include "common/base.cuh"

struct f16 {
    u16 bits;
};
struct bf16 {
    u16 bits;
};
// It has no infinity, and only its largest magnitude is a NaN.
struct e4m3 {
    u8 bits;
};
// The upper half of an f16.
struct e5m2 {
    u8 bits;
};

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;
template <class T> constexpr bool is_fp8 = same_type<T, e4m3> || same_type<T, e5m2>;
template <class T>
constexpr bool is_float =
    is_fp8<T> || same_type<T, f16> || same_type<T, bf16> || same_type<T, f32> || same_type<T, f64>;

// Narrow floats read as f32, and every other type as itself.
template <class T> INLINE T widen(T value) { return value; }
INLINE f32 widen(bf16 value) { return __uint_as_float(u32(value.bits) << 16); }
INLINE f32 widen(f16 value) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
}
INLINE f32 widen(e5m2 value) { return widen(f16{u16(value.bits << 8)}); }
INLINE f32 widen(e4m3 value) {
#if __CUDA_ARCH__ >= 890
    u32 pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16(value.bits)));
    return widen(f16{u16(pair)});
#else
    u32 magnitude = value.bits & 0x7f;
    return 256 * widen(f16{u16((value.bits & 0x80) << 8 | (magnitude == 0x7f ? 0x7fff : magnitude << 7))});
#endif
}
template <class T> using Wide = decltype(widen(T{}));

// Rounds to nearest even. What is too large, an infinity included, becomes the largest finite value.
template <class To> INLINE To narrow_to_fp8(f32 value) {
#if __CUDA_ARCH__ >= 890
    u16 pair;
    if constexpr (same_type<To, e4m3>) asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
    else asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
    return {u8(pair)};
#else
    constexpr bool is_e4m3 = same_type<To, e4m3>;
    constexpr int fraction = is_e4m3 ? 3 : 2, bias = is_e4m3 ? 7 : 15, dropped = 23 - fraction;
    if (value != value) return {0x7f};
    f32 magnitude = fminf(fabsf(value), is_e4m3 ? 448.0f : 57344.0f);
    u32 bits = __float_as_uint(magnitude);
    u32 rounded = ((bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped) - ((127 - bias) << fraction);
    if (bits >> 23 <= 127 - bias) rounded = u32(rintf(magnitude * (1 << (bias - 1 + fraction))));
    return {u8(rounded | (__float_as_uint(value) >> 24 & 0x80))};
#endif
}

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
    } else if constexpr (is_fp8<To>) {
        return narrow_to_fp8<To>(f32(value));
    } else if constexpr (is_float<To>) {
        return To(value);
    } else if constexpr (sizeof(To) >= 4) {
        // The hardware's conversions from a float saturate at these widths.
        if constexpr (is_float<From>) return To(rint(value));
        else return To(value);
    } else if constexpr (sizeof(To) == 1 && same_type<From, f32>) {
        int whole;
        if constexpr (To(-1) < 0) asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(whole) : "f"(value));
        else asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(whole) : "f"(value));
        return To(whole);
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
