// Loads and stores of data that is touched once, up to 16 bytes an instruction, with a cache hint.
#pragma once
#include "common/base.cuh"

// A knob's values. None uses the read-only path, since an output may be the same memory as an input.
enum CacheHint { NO_HINT, EVICT_FIRST, BYPASS_L1 };

#if __CUDA_ARCH__ >= 800
#define LOAD_BYPASSING_L1 "ld.global.L1::no_allocate.L2::256B"
#else
#define LOAD_BYPASSING_L1 "ld.global.L1::no_allocate"
#endif

#define LOAD_WORDS(instruction)                                                                                        \
    if constexpr (WORDS == 4)                                                                                          \
        asm volatile(instruction ".v4.u32 {%0, %1, %2, %3}, [%4];"                                                     \
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                                              \
                     : "l"(from)                                                                                       \
                     : "memory");                                                                                      \
    else if constexpr (WORDS == 2)                                                                                     \
        asm volatile(instruction ".v2.u32 {%0, %1}, [%2];" : "=r"(to[0]), "=r"(to[1]) : "l"(from) : "memory");         \
    else asm volatile(instruction ".u32 %0, [%1];" : "=r"(to[0]) : "l"(from) : "memory")

#define STORE_WORDS(instruction)                                                                                       \
    if constexpr (WORDS == 4)                                                                                          \
        asm volatile(instruction ".v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(from[0]), "r"(from[1]),              \
                     "r"(from[2]), "r"(from[3])                                                                        \
                     : "memory");                                                                                      \
    else if constexpr (WORDS == 2)                                                                                     \
        asm volatile(instruction ".v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(from[0]), "r"(from[1]) : "memory");          \
    else asm volatile(instruction ".u32 [%0], %1;" ::"l"(to), "r"(from[0]) : "memory")

template <int WORDS, int POLICY> INLINE void load_words(u32 *to, const u32 *from) {
    if constexpr (POLICY == EVICT_FIRST) {
        LOAD_WORDS("ld.global.cs");
    } else if constexpr (POLICY == BYPASS_L1) {
        LOAD_WORDS(LOAD_BYPASSING_L1);
    } else {
        LOAD_WORDS("ld.global");
    }
}

template <int WORDS, int POLICY> INLINE void store_words(u32 *to, const u32 *from) {
    if constexpr (POLICY == EVICT_FIRST) {
        STORE_WORDS("st.global.cs");
    } else {
        STORE_WORDS("st.global");
    }
}

// COUNT consecutive elements, whose address is a multiple of their size or of 16 bytes. They stay packed in words until
// they are used: as an array of narrow elements, each would take a register from the moment of the load.
template <class T, int COUNT> struct Run {
    static constexpr int BYTES = sizeof(T) * COUNT, WORDS = (BYTES + 3) / 4, STEP = WORDS < 4 ? WORDS : 4;
    u32 words[WORDS];

    template <int POLICY> INLINE void load(const T *from) {
        if constexpr (BYTES == 1) words[0] = *reinterpret_cast<const u8 *>(from);
        else if constexpr (BYTES == 2) words[0] = *reinterpret_cast<const u16 *>(from);
        else
#pragma unroll
            for (int i = 0; i < WORDS; i += STEP)
                load_words<STEP, POLICY>(words + i, reinterpret_cast<const u32 *>(from) + i);
    }

    template <int POLICY> INLINE void store(T *to) const {
        if constexpr (BYTES == 1) *reinterpret_cast<u8 *>(to) = u8(words[0]);
        else if constexpr (BYTES == 2) *reinterpret_cast<u16 *>(to) = u16(words[0]);
        else
#pragma unroll
            for (int i = 0; i < WORDS; i += STEP) store_words<STEP, POLICY>(reinterpret_cast<u32 *>(to) + i, words + i);
    }

    INLINE T get(int i) const {
        u32 parts[2] = {words[i * sizeof(T) / 4]};
        if constexpr (sizeof(T) == 1) parts[0] = __byte_perm(parts[0], 0, 0x4440 + i % 4);
        if constexpr (sizeof(T) == 2) parts[0] = __byte_perm(parts[0], 0, i % 2 ? 0x4432 : 0x4410);
        if constexpr (sizeof(T) == 8) parts[1] = words[2 * i + 1];
        T element;
        memcpy(&element, parts, sizeof element);
        return element;
    }

    INLINE void set(int i, T element) {
        u32 parts[2] = {}, &word = words[i * sizeof(T) / 4];
        memcpy(parts, &element, sizeof element);
        if constexpr (sizeof(T) == 1) word = __byte_perm(word, parts[0], 0x3210 + ((4 - i % 4) << 4 * (i % 4)));
        else if constexpr (sizeof(T) == 2) word = __byte_perm(word, parts[0], i % 2 ? 0x5410 : 0x3254);
        else word = parts[0];
        if constexpr (sizeof(T) == 8) words[2 * i + 1] = parts[1];
    }
};

INLINE void prefetch_to_l2(const void *address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
