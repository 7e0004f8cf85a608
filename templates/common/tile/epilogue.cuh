// From a warp's sums to global memory. A family says where they go with an Output, which is a matrix with:
//
//   using Sum, Stored;                    the types before and after the epilogue
//   static constexpr bool reads;          whether the epilogue may read memory
//   i64 rows(), columns(), pitch();
//   Stored *at(i64 row, i64 column);
//   Stored finish(Sum, i64 row, i64 column, bool rehearsal);
//
// `finish` is the epilogue, and only gets places inside the matrix. The result of a rehearsal is dropped: it is there
// to start the epilogue's reads early (see EpilogueReader), and an epilogue may ignore the flag. For i8 and u8 it
// had better return f32, which is then rounded two at a time.
// With `aligned`, every row starts on 8 bytes and on two elements, and has a whole number of both 8 bytes and four
// elements.
#pragma once
#include "common/ptx/mma.cuh"
#include "common/tile/memory.cuh"

// Emits no instruction, but makes the compiler read the value by here.
template <class T> INLINE T needed_now(T value) {
    if constexpr (sizeof value == 8) asm volatile("" ::"l"(bits_of<u64>(value)));
    else if constexpr (sizeof value == 4) asm volatile("" ::"r"(bits_of<u32>(value)));
    else if constexpr (sizeof value == 2) asm volatile("" ::"h"(bits_of<u16>(value)));
    else asm volatile("" ::"h"(u16(value)));
    return value;
}

// A buffer as an epilogue sees it. Of a rehearsal only these reads remain, and the real call reuses their values.
template <class T> struct EpilogueReader : Reader<T> {
    bool rehearsal;
    INLINE Wide<T> operator[](i64 index) const {
        return widen(rehearsal ? needed_now(this->elements[index]) : this->elements[index]);
    }
};

// Narrows each value. From sm_86, one instruction rounds two floats to bytes and packs them, and it has several times
// the rate of the one that rounds a single float.
template <class To, class From, int count> INLINE Pack<To, count> narrow_each(const From (&values)[count]) {
    Pack<To, count> run;
#if __CUDA_ARCH__ >= 860
    if constexpr (sizeof(To) == 1 && !is_float<To> && same_type<From, f32> && count % 2 == 0) {
        constexpr int together = count % 4 ? 2 : 4;
#pragma unroll
        for (int first = 0; first < count; first += together) {
            u32 word = 0;
#pragma unroll
            for (int i = first + together - 2; i >= first; i -= 2) {
                int low, high;
                asm("cvt.rni.s32.f32 %0, %1;" : "=r"(low) : "f"(values[i]));
                asm("cvt.rni.s32.f32 %0, %1;" : "=r"(high) : "f"(values[i + 1]));
                if constexpr (To(-1) < 0)
                    asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
                else asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
            }
            memcpy(&run.at[first], &word, together);
        }
        return run;
    }
#endif
#pragma unroll
    for (int i = 0; i < count; i++) run.at[i] = narrow<To>(values[i]);
    return run;
}

// Unless it is known to be `inside`, an element past an edge takes the epilogue of the last one inside, with a sum of
// 0, so that it reads nothing out of bounds.
template <bool inside = false, class Output>
INLINE auto finish_one(const Output &output, i64 row, i64 column, typename Output::Sum sum, bool rehearsal = false) {
    bool is_sum = inside || !Output::reads || (row < output.rows() && column < output.columns());
    return output.finish(is_sum ? sum : 0, inside ? row : smaller(row, output.rows() - 1),
                         inside ? column : smaller(column, output.columns() - 1), rehearsal);
}

// `count` neighbours of one row.
template <int count, bool inside = false, class Output>
INLINE Pack<typename Output::Stored, count> finish_run(const Output &output, i64 row, i64 column,
                                                       const typename Output::Sum *sums, bool rehearsal = false) {
    decltype(finish_one(output, 0, 0, 0)) finished[count];
#pragma unroll
    for (int i = 0; i < count; i++) finished[i] = finish_one<inside>(output, row, column + i, sums[i], rehearsal);
    return narrow_each<typename Output::Stored>(finished);
}

// Stores what lies inside the matrix. An `aligned` run lies either inside or outside.
template <bool aligned, class Output, class T, int count>
INLINE void put_run(const Output &output, i64 row, i64 column, const Pack<T, count> &run) {
    T *to = reinterpret_cast<T *>(output.at(row, column));
    if (aligned && row < output.rows() && column < output.columns()) store_whole(to, run);
#pragma unroll
    for (int i = 0; i < count; i++)
        if (!aligned && row < output.rows() && column + i < output.columns()) to[i] = run.at[i];
}

template <int count, bool aligned, class Output>
INLINE void store_run(const Output &output, i64 row, i64 column, const typename Output::Sum *sums) {
    put_run<aligned>(output, row, column, finish_run<count>(output, row, column, sums));
}

// Sixteen results of a row, of which a lane has a pair in each half. Lanes trade first, so that the row is written at
// once.
template <class Output, class Pair>
INLINE void put_halves(const Output &output, i64 row, i64 column, Pair left, Pair right) {
    bool is_odd = threadIdx.x % 2;
    Pair traded = Pair(__shfl_xor_sync(~0u, u32(is_odd ? left : right), 1));
    Pack<Pair, 2> four = {{is_odd ? traded : left, is_odd ? right : traded}};
    put_run<true>(output, row, column + (is_odd ? 6 : 0), four);
}

// Four runs of eight bytes, of which each of four neighbouring lanes has a pair. Afterwards each lane has one whole
// run.
INLINE Pack<u32, 2> trade_pairs(const u16 (&pairs)[4]) {
    bool is_odd = threadIdx.x % 2, is_upper = threadIdx.x % 4 >= 2;
    u32 first = pairs[0] | u32(pairs[1]) << 16, last = pairs[2] | u32(pairs[3]) << 16;
    u32 far = __shfl_xor_sync(~0u, is_upper ? first : last, 2);
    u32 low = is_upper ? far : first, high = is_upper ? last : far;
    u32 kept = __byte_perm(low, high, is_odd ? 0x7632 : 0x5410);
    u32 near = __shfl_xor_sync(~0u, __byte_perm(low, high, is_odd ? 0x5410 : 0x7632), 1);
    return {{__byte_perm(kept, near, is_odd ? 0x1054 : 0x5410), __byte_perm(kept, near, is_odd ? 0x3276 : 0x7632)}};
}

// Four blocks of 8 x 8 results of one byte, `down` of them high.
template <int down, class Output>
INLINE void store_bytes(const Output &output, i64 first_row, i64 first_column, const typename Output::Sum *sums) {
    int lane = threadIdx.x % 32;
    u16 pairs[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        pairs[i] =
            bits_of<u16>(finish_run<2>(output, first_row + lane / 4 + i % down * 8,
                                       first_column + lane % 4 * 2 + i / down * 8, sums + i / down * 4 + i % down * 2));
    put_run<true>(output, first_row + lane / 4 + lane % down * 8, first_column + lane % 4 / down * 8,
                  trade_pairs(pairs));
}

// A warp's 16 x 16 sums as the tensor cores leave them: a lane has two neighbours in each of two rows, 8 apart, and
// then the same 8 columns on.
template <bool aligned, class Output>
INLINE void store_fragment(const Output &output, i64 first_row, i64 first_column, const typename Output::Sum *sums) {
    if constexpr (aligned && sizeof(typename Output::Stored) == 1)
        return store_bytes<2>(output, first_row, first_column, sums);
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int lower = 0; lower < 2; lower++) {
        i64 row = first_row + lane / 4 + 8 * lower, column = first_column + lane % 4 * 2;
        if constexpr (aligned && sizeof(typename Output::Stored) == 2) {
            u32 left = bits_of<u32>(finish_run<2>(output, row, column, sums + 2 * lower));
            u32 right = bits_of<u32>(finish_run<2>(output, row, column + 8, sums + 4 + 2 * lower));
            put_halves(output, row, column, left, right);
        } else {
            store_run<2, aligned>(output, row, column, sums + 2 * lower);
            store_run<2, aligned>(output, row, column + 8, sums + 4 + 2 * lower);
        }
    }
}

// `count` such fragments side by side. Bytes go two fragments at a time, which fills a row's sector of 32 bytes.
template <bool aligned, int count, class Output>
INLINE void store_fragments(const Output &output, i64 row, i64 first_column, const typename Output::Sum *sums) {
    constexpr int paired = aligned && sizeof(typename Output::Stored) == 1 ? count / 2 * 2 : 0;
    if constexpr (paired > 0) {
#pragma unroll
        for (int i = 0; i < paired; i++)
            store_bytes<1>(output, row + i % 2 * 8, first_column + i / 2 * 32, sums + i / 2 * 16 + i % 2 * 2);
    }
#pragma unroll
    for (int i = paired; i < count; i++) store_fragment<aligned>(output, row, first_column + 16 * i, sums + 8 * i);
}

// The 16-bit results for two neighbouring rows of one column, as a word.
template <class Output>
INLINE u32 finish_down(const Output &output, i64 row, i64 column, const typename Output::Sum *sums) {
    Pack<typename Output::Stored, 2> pair = {
        {finish_run<1>(output, row, column, sums).at[0], finish_run<1>(output, row + 1, column, sums + 1).at[0]}};
    return bits_of<u32>(pair);
}

// 8 rows by 16 columns of a product that was computed as its transpose: a lane has two neighbouring rows in each of
// two columns, 8 apart.
template <bool aligned, class Output>
INLINE void store_transposed(const Output &output, i64 first_row, i64 first_column, const typename Output::Sum *sums) {
    int lane = threadIdx.x % 32;
    i64 row = first_row + lane % 4 * 2, column = first_column + lane / 4;
    if constexpr (aligned && sizeof(typename Output::Stored) == 2) {
        u32 left = transpose_matrix(finish_down(output, row, column, sums));
        u32 right = transpose_matrix(finish_down(output, row, column + 8, sums + 2));
        put_halves(output, first_row + lane / 4, first_column + lane % 4 * 2, left, right);
    } else if constexpr (aligned && sizeof(typename Output::Stored) == 1) {
        // The two columns travel through the transposition as one 16-bit element.
        decltype(finish_one(output, 0, 0, 0)) four[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            four[i] = finish_one(output, row + i / 2, column + i % 2 * 8, sums[i % 2 * 2 + i / 2]);
        u32 pairs = __byte_perm(transpose_matrix(bits_of<u32>(narrow_each<typename Output::Stored>(four))), 0, 0x3120);
        put_halves(output, first_row + lane / 4, first_column + lane % 4 * 2, u16(pairs), u16(pairs >> 16));
    } else {
#pragma unroll
        for (int i = 0; i < 4; i++) store_run<1, false>(output, row + i % 2, column + i / 2 * 8, sums + i);
    }
}
