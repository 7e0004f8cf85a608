// A value that one block leaves for others in the same launch. Each 64-bit word holds a tag beside 32 bits of the
// value, so a reader that sees the tag has the value too, and neither side needs a fence. Zeroed memory is an empty
// mailbox.
#pragma once
#include "common/base.cuh"

constexpr u32 EMPTY = 0;

template <class T> struct Letter {
    u32 tag;
    T value;
};

template <class T> struct Mailbox {
    static constexpr int WORDS = sizeof(T) > 4 ? 2 : 1;
    u64 words[WORDS];

    // A mailbox never gets the same tag twice in a launch.
    INLINE void post(u32 tag, T value) {
        u32 parts[WORDS] = {};
        memcpy(parts, &value, sizeof value);
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(words + i), "l"(u64(tag) << 32 | parts[i])
                         : "memory");
    }

    // One that is half written reads as empty.
    INLINE Letter<T> peek() const {
        u32 parts[WORDS], tags[WORDS];
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            u64 word;
            asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(words + i) : "memory");
            parts[i] = u32(word);
            tags[i] = u32(word >> 32);
        }
        Letter<T> letter = {tags[0] == tags[WORDS - 1] ? tags[0] : EMPTY};
        memcpy(&letter.value, parts, sizeof(T));
        return letter;
    }

    INLINE void clear() { *this = {}; }
};
