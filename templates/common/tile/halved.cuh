// f32 products from three f16 products. Each row of A and column of B is scaled by a power of two, so that its largest
// finite element lies just under 2**15, and each element is then the sum of two f16, `high` and `low`. The product of
// two lows is under f32's last place, and is left out.
//
// Sixteen highs and then their sixteen lows take the place of 16 elements of f32, so tiles and loaders of f32 move
// them. Tensor cores truncate their sums. So every few products start from zero, the small ones first, and the CUDA
// cores add the result to the total.
#pragma once
#include "common/tile/mma_loop.cuh"
#include "common/tile/runs.cuh"

// value * 2**exponent, for an exponent of at most 254.
INLINE f32 times_power_of_two(f32 value, int exponent) {
    int whole = larger(exponent, -252), half = whole >> 1;
    return value * __uint_as_float((127 + half) << 23) * __uint_as_float((127 + whole - half) << 23);
}

// The bits of |value|, which compare as the values do, or 0 if it is not finite.
INLINE u32 finite_magnitude(f32 value) {
    u32 bits = __float_as_uint(value) & 0x7fffffff;
    return bits < 0x7f800000 ? bits : 0;
}

// What a line whose largest magnitude is this gets divided by, as a power of two.
INLINE int line_exponent(u32 magnitude) { return int(magnitude >> 23) - 127 - 14; }

// An infinity or a NaN goes into the low half, which meets only the other factor's high half. That has the factor's
// sign, and is 0 only if the factor is, so the result is infinite or NaN exactly where it is in f32.
INLINE void halve(f32 value, int exponent, f16 &high, f16 &low) {
    u32 bits = __float_as_uint(value);
    u16 sign = bits >> 16 & 0x8000;
    f32 scaled = times_power_of_two(value, -exponent);
    high = narrow<f16>(scaled);
    if ((bits & 0x7f800000) == 0x7f800000) high.bits = sign | 0x3c00;
    if (value != 0 && high.bits == sign) high.bits = sign | 1;
    low = narrow<f16>(scaled - widen(high));
}

// One operand's lines, each of which ends with its exponent. Places past the edge take the last line's.
struct LineExponents {
    const f32 *matrix;
    i64 pitch, lines;

    INLINE int operator[](i64 line) const { return __float_as_int(matrix[smaller(line + 1, lines) * pitch - 1]); }
};

// Undoes the scaling of a warp's sums for 16 lines of `tall` by `width` lines of `wide`, in the tensor cores' order.
template <int width>
INLINE void unscale(f32 *sums, const LineExponents &tall, i64 first_tall, const LineExponents &wide, i64 first_wide) {
    int lane = threadIdx.x % 32, own[] = {tall[first_tall + lane / 4], tall[first_tall + lane / 4 + 8]};
#pragma unroll
    for (int first = 0; first < width; first += 32) {
        int fetched = wide[first_wide + first + lane];
#pragma unroll
        for (int i = 0; i < 16; i++) {
            if (first + 2 * i >= width) continue;
            int other = __shfl_sync(~0u, fetched, i / 4 * 8 + lane % 4 * 2 + i % 2);
            sums[first / 2 + i] = times_power_of_two(sums[first / 2 + i], own[i / 2 % 2] + other);
        }
    }
}

// For sum_in_runs. A plain f32 product with few results has to divide K to fill the GPU, which makes it more accurate.
// Shorter runs match that, and cost a few percent.
INLINE int run_of_terms(i64 results) { return results < 1 << 20 ? 1024 : 8192; }

// For mma_loop on an MmaTile of f32. Even turns load highs, and odd turns load lows and multiply.
template <class Tile> struct HalvedFragments {
    static_assert(Tile::turns % 4 == 0, "one pair of turns loads while the other multiplies");
    MmaFragments<Tile> pairs[2];

    INLINE void load(u32 stage, int turn) { pairs[turn / 2 % 2].load(stage, turn); }

    INLINE void multiply(typename Tile::Sums &sums, int turn) const {
        const MmaFragments<Tile> &pair = pairs[turn / 2 % 2];
        if (turn % 2 == 0) return;
#pragma unroll
        for (int index = 0; index < 2 * Tile::down * Tile::across; index++) {
            int i = index / (2 * Tile::across), j = index / 2 % Tile::across, word = index % 2 * 2;
            f32 part[4] = {};
            mma<f16>(part, pair.a[1][i], &pair.b[0][j][word]);
            mma<f16>(part, pair.a[0][i], &pair.b[1][j][word]);
            mma<f16>(part, pair.a[0][i], &pair.b[0][j][word]);
#pragma unroll
            for (int k = 0; k < 4; k++) sums[4 * index + k] += part[k];
        }
    }
};

// For a PromotingLoop on a WgmmaTile of f32. `Instruction` is the one for f16.
template <class Instruction> struct HalvedProducts {
    template <class Tile> static INLINE void issue(typename Instruction::Sums &part, u64 tall, u64 wide) {
        constexpr int turns[][2] = {{1, 0}, {0, 1}, {3, 2}, {2, 3}, {0, 0}, {2, 2}};
#pragma unroll
        for (int i = 0; i < 6; i++)
            Instruction::template from_shared<false, false>(part, tall + turns[i][0] * Tile::Tall::turn_stride,
                                                            wide + turns[i][1] * Tile::Wide::turn_stride, i > 0);
    }
};
