// A sample's bin: floor((sample - LOWER) * BINS / (UPPER - LOWER)), exactly for integers and as f64 gives it for
// floats.
#pragma once
#include "common/convert.cuh"

constexpr u32 OUTSIDE = ~0u;

#if WHOLE_SAMPLES

template <bool IS_NARROW> struct Unsigned { using Type = u64; };
template <> struct Unsigned<true> { using Type = u32; };

constexpr u64 SPAN = i64(UPPER) - i64(LOWER);
constexpr bool ALL_INSIDE = sizeof(DTYPE) < 8 && LOWER <= TYPE_LOWEST && UPPER > TYPE_HIGHEST;

INLINE u32 bin_of(DTYPE sample) {
    // 32 bits will do when no sample outside the bounds wraps around into them.
    constexpr bool IS_NARROW = sizeof(DTYPE) < 8 && SPAN < 1ull << 32 &&
                               larger<i64>(UPPER - 1, TYPE_HIGHEST) - smaller<i64>(LOWER, TYPE_LOWEST) < 1ll << 32;
    using Offset = Unsigned<IS_NARROW>::Type;
    using Product = Unsigned<IS_NARROW && SPAN <= (1ull << 32) / BINS>::Type;
    Offset offset = Offset(sample) - Offset(i64(LOWER));
    if (!ALL_INSIDE && (offset >= Offset(SPAN) || (same_type<DTYPE, u64> && i64(sample) < 0))) return OUTSIDE;
    return SPAN % BINS ? u32(Product(offset) * BINS / Product(SPAN))
                       : u32(offset / Offset(larger<u64>(SPAN / BINS, 1)));
}

#else

constexpr bool ALL_INSIDE = false;
constexpr f64 FROM = LOWER, TO = UPPER, SCALE = BINS / (TO - FROM);

INLINE u32 bin_of(f64 sample) {
    return sample >= FROM && sample < TO ? smaller(int((sample - FROM) * BINS / (TO - FROM)), BINS - 1) : OUTSIDE;
}

__device__ __noinline__ u32 bin_near_edge(f32 sample) { return bin_of(f64(sample)); }

// Most GPUs run f64 at 1/64 of the rate of f32, so it settles only the samples that f32's rounding leaves in doubt.
template <class T> INLINE u32 bin_of(T stored) {
    constexpr f64 OFFSET = FROM < 0 ? -FROM : FROM, DOUBT = 0x1p-23 * (OFFSET * SCALE + 2 * BINS);
    f32 sample = widen(stored);
    if constexpr (DOUBT < 0.25 && SCALE > 1e-25 && SCALE < 1e25) {
        f32 place = (sample - f32(FROM)) * f32(SCALE);
        if (!(place > -1 && place < BINS + 1)) return OUTSIDE;
        if (fabsf(place - rintf(place)) > f32(DOUBT)) return place > 0 && place < BINS ? u32(place) : OUTSIDE;
    }
    return bin_near_edge(sample);
}

#endif
