// One operand of mma.cu on its way from global memory, through shared memory, into a warp's registers.
//
// Layout: a stage holds the operand as it lies in global memory, in lines along its contiguous axis. The 16-byte
// chunks of a line are permuted by an XOR with the line's number, so that the lanes of one read use distinct banks.
// Edges: whatever lies outside the matrix or the range of K is staged as zeros.
#pragma once
#include "common/async_copy.cuh"
#include "mma_instruction.cuh"

constexpr int STEP = BK * SLICES, CHUNK = 16 / sizeof(In), INSTRUCTION_K = 32 / sizeof(In);

template <int EXTENT, bool ALONG_K, bool IS_A> class MmaOperand {
    static constexpr int LINES = ALONG_K ? EXTENT : STEP, LINE_BYTES = (ALONG_K ? STEP : EXTENT) * sizeof(In);
    static constexpr int CHUNKS = LINE_BYTES / 16, LINE_STRIDE = THREADS / CHUNKS, PASSES = cdiv(LINES, LINE_STRIDE);
    // ldmatrix takes 16 bytes from each of 8 lines, and plain loads take 32 bytes from each of 4.
    static constexpr bool BY_MATRIX = sizeof(In) == 2 || (ALONG_K && sizeof(In) < 8);
    static_assert(CHUNKS >= 1 && LINE_STRIDE >= 1, "a block copies at least one line at a time");

    const In *from;
    i64 pitch;
    int line, along, inside;

    static INLINE u32 offset(u32 line, u32 byte) {
        constexpr u32 SHARING = larger(8 / CHUNKS, 1), MASK = smaller(CHUNKS, 8) - 1;
        u32 turn = (BY_MATRIX ? line / SHARING : line / SHARING * 2) & MASK;
        return line * LINE_BYTES + (byte ^ turn * 16);
    }
    static INLINE u32 element(u32 place, u32 k) {
        return ALONG_K ? offset(place, k * sizeof(In)) : offset(k, place * sizeof(In));
    }
    template <class T> static INLINE T read(u32 address) {
        return *static_cast<const T *>(__cvta_shared_to_generic(address));
    }

    // A chunk of which `count` elements exist. Without ALIGNED it may start anywhere.
    static INLINE void copy_chunk(u32 to, const In *source, int count) {
        if constexpr (ALIGNED || REPACK) {
            copy_async_or_zero<16>(to, source, count > 0);
        } else if constexpr (sizeof(In) >= 4) {
#pragma unroll
            for (int i = 0; i < CHUNK; i++) copy_async_or_zero<sizeof(In)>(to + i * sizeof(In), source + i, i < count);
        } else {
            Pack<In, CHUNK> values = {};
#pragma unroll
            for (int i = 0; i < CHUNK; i++)
                if (i < count) values.at[i] = source[i];
            store_pack(static_cast<In *>(__cvta_shared_to_generic(to)), values);
        }
    }

  public:
    static constexpr int BYTES = LINES * LINE_BYTES;

    // The tile starts at `place` of the `extent` rows or columns of `matrix`, and at `first_k`.
    INLINE MmaOperand(const In *matrix, i64 pitch, i64 place, i64 extent, i64 first_k)
        : pitch(pitch), line(threadIdx.x / CHUNKS), along(threadIdx.x % CHUNKS * CHUNK),
          inside(int(smaller<i64>(EXTENT, extent - place))) {
        from = matrix + (line + (ALONG_K ? place : first_k)) * pitch + along + (ALONG_K ? first_k : place);
    }

    // Copies share `part` of `PARTS` of the current step, of which `depth` is left. The last part moves on.
    template <int PARTS> INLINE void copy(u32 stage, int depth, int part) {
        int lines = ALONG_K ? inside : depth, count = (ALONG_K ? depth : inside) - along;
#pragma unroll
        for (int pass = part * PASSES / PARTS; pass < (part + 1) * PASSES / PARTS; pass++) {
            int first = pass * LINE_STRIDE;
            u32 to = LINE_STRIDE % 8 ? offset(first + line, along * sizeof(In))
                                     : first * LINE_BYTES + offset(line, along * sizeof(In));
            if (LINE_STRIDE <= LINES || line < LINES)
                copy_chunk(stage + to, from + first * pitch, first + line < lines ? count : 0);
        }
        if (part == PARTS - 1) from += ALONG_K ? STEP : STEP * pitch;
    }

    // Sixteen rows of A, or two halves of eight columns of B, over one instruction's K.
    static INLINE void load(u32 *words, u32 stage, u32 place, u32 k) {
        u32 lane = threadIdx.x % 32;
        auto place_of = [&](u32 word) { return place + 8 * (IS_A ? word % 2 : word / 2); };
        auto k_of = [&](u32 word) { return k + CHUNK * (IS_A ? word / 2 : word % 2); };
        if constexpr (BY_MATRIX) {
            u32 own_place = place_of(lane / 8) + (ALONG_K ? lane % 8 : 0),
                own_k = k_of(lane / 8) + (ALONG_K ? 0 : lane % 8);
            load_matrices<!ALONG_K>(words, stage + element(own_place, own_k));
        } else if constexpr (sizeof(In) == 8) {
#pragma unroll
            for (int half = 0; half < 2; half++) {
                f64 value = read<f64>(stage + element(place + 8 * half + lane / 4, k + lane % 4));
                words[2 * half] = __double2loint(value);
                words[2 * half + 1] = __double2hiint(value);
            }
        } else {
#pragma unroll
            for (int word = 0; word < 4; word++) {
                u32 own_place = place_of(word) + lane / 4, own_k = k_of(word) + lane % 4 * (CHUNK / 4);
                words[word] = sizeof(In) == 4 ? read<u32>(stage + element(own_place, own_k)) : 0;
                for (int i = 0; sizeof(In) == 1 && i < 4; i++)
                    words[word] |= u32(read<u8>(stage + element(own_place, own_k + i))) << 8 * i;
            }
        }
    }
};
