// The types and helpers that every template uses. No template includes a toolkit header: a deployed Jetson has none.
#pragma once

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

#define INLINE __device__ __forceinline__

template <class T> INLINE constexpr T cdiv(T a, T b) { return (a + b - 1) / b; }
template <class T> INLINE constexpr T smaller(T a, T b) { return a < b ? a : b; }
template <class T> INLINE constexpr T larger(T a, T b) { return a > b ? a : b; }

// COUNT elements that move as one access.
template <class T, int COUNT> struct alignas(sizeof(T) * COUNT) Pack { T at[COUNT]; };

template <int COUNT, class T> INLINE Pack<T, COUNT> load_pack(const T *from) {
    return *reinterpret_cast<const Pack<T, COUNT> *>(from);
}

template <int COUNT, class T> INLINE void store_pack(T *to, const Pack<T, COUNT> &values) {
    *reinterpret_cast<Pack<T, COUNT> *>(to) = values;
}

// For global memory. The compiler splits a plain store of a pack whose elements were computed one by one.
template <int COUNT, class T> INLINE void store_whole(T *to, const Pack<T, COUNT> &pack) {
    u32 words[(sizeof pack + 15) / 16 * 4];
    memcpy(words, &pack, sizeof pack);
    u64 address = __cvta_generic_to_global(to);
    if constexpr (sizeof pack == 16)
        asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(words[0]), "r"(words[1]),
                     "r"(words[2]), "r"(words[3]));
    else if constexpr (sizeof pack == 8)
        asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(words[0]), "r"(words[1]));
    else if constexpr (sizeof pack == 4 && COUNT > 1)
        asm volatile("st.global.b32 [%0], %1;" ::"l"(address), "r"(words[0]));
    else store_pack(to, pack);
}
