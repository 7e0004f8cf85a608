// For a network's first layer, whose three or so channels are too few to copy a tap at a time.
//
// A block keeps BN filters in shared memory, and works through tiles of WARPS * DOWN rows by 16 columns. It stages the
// patch of the image that a tile needs once, with each pixel padded to PIXEL bytes, and reads the fragments of every
// window straight from there. The next patch is on its way meanwhile.
//
// The order of K is free, as long as both operands agree. Here it counts the words of the padded pixels, tap after tap,
// and a lane takes two neighbouring words of each step's eight.
#include "common/window/channels.cuh"
#include "conv/prefetcher.cuh"

constexpr int TILE_ROWS = WARPS * DOWN, ACROSS = BN / 16;
constexpr int PATCH_ROWS = (TILE_ROWS - 1) * STRIDE_ROWS + (FILTER_ROWS - 1) * DILATION_ROWS + 1;
constexpr int PATCH_COLS = 15 * STRIDE_COLS + (FILTER_COLS - 1) * DILATION_COLS + 1;
constexpr int PIXEL_WORDS = PIXEL / 4, WORD_LENGTH = 4 / sizeof(In), PIXEL_LENGTH = PIXEL / sizeof(In);
constexpr int STEPS = cdiv(TAPS * PIXEL_WORDS, 8), ROUNDS = cdiv(PATCH_ROWS * PATCH_COLS, THREADS);

using Pixel = Pack<In, PIXEL_LENGTH>;
using Fragment = Pack<u32, 4>;
static_assert(SHARED == STEPS * ACROSS * 32 * sizeof(Fragment) + PATCH_ROWS * PATCH_COLS * PIXEL, "stem.yaml agrees");

// As [step][fragment][lane], ready for mma.
INLINE void stage_filters(const Problem &p, const In *w, int first_filter, Fragment *fragments) {
    constexpr int length = 4 * WORD_LENGTH, together = 32 / length;
    const u32 channels = p.C, lane = threadIdx.x % 32;
#pragma unroll 1
    for (u32 first = threadIdx.x / 32; first < STEPS * ACROSS; first += together * WARPS) {
        Channels<1> own[together][length];
#pragma unroll
        for (int i = 0; i < together * length; i++) {
            u32 index = first + i / length * WARPS, half = i % length / (length / 2);
            u32 filter = first_filter + index % ACROSS * 16 + half * 8 + lane / 4;
            u32 place = (index / ACROSS * 4 + lane % 4) * (length / 2) + i % (length / 2);
            u32 tap = place / PIXEL_LENGTH, channel = place % PIXEL_LENGTH;
            own[i / length][i % length].load_or(w + ((filter * TAPS + tap) * channels + channel),
                                                (filter < u32(p.K)) & (tap < TAPS) & (channel < channels), In{});
        }
#pragma unroll
        for (int i = 0; i < together; i++)
            if (first + i * WARPS < STEPS * ACROSS)
                fragments[(first + i * WARPS) * 32 + lane] = bits_of<Fragment>(packed(own[i]));
    }
}

struct TilePlace {
    u32 image, row, col;
};

INLINE void load_patch(const Problem &p, TilePlace tile, Channels<1> (&pixels)[ROUNDS][PIXEL_LENGTH]) {
    const int top = window_top<int>(tile.row), left = window_left<int>(tile.col), channels = int(p.C);
    const In *first = p.x + ((tile.image * p.H + top) * p.W + left) * p.C;
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        u32 index = threadIdx.x + round * THREADS;
        int down = index / PATCH_COLS, right = index % PATCH_COLS;
        bool exists = (down < PATCH_ROWS) & (u32(top + down) < u32(p.H)) & (u32(left + right) < u32(p.W));
        const In *from = first + (down * int(p.W) + right) * channels;
#pragma unroll
        for (int i = 0; i < PIXEL_LENGTH; i++) pixels[round][i].load_or(from + i, exists & (i < channels), In{});
    }
}

// Where a word of K lies, from the start of a window.
INLINE u32 word_offset(u32 word) {
    u32 tap = smaller<u32>(word / PIXEL_WORDS, TAPS - 1);
    return (tap / FILTER_COLS * DILATION_ROWS * PATCH_COLS + tap % FILTER_COLS * DILATION_COLS) * PIXEL_WORDS +
           word % PIXEL_WORDS;
}

// Words past the last tap are zeros, because an infinity would spoil a product with their zero weights.
INLINE Pack<u32, 2> load_words(const u32 *window, int word, bool may_pass_end) {
    // Two loads, because mma wants the words in registers that are not neighbours.
    const volatile u32 *first = window + word_offset(word);
    Pack<u32, 2> pair = {{*first, PIXEL_WORDS > 1 ? first[1] : window[word_offset(word + 1)]}};
#pragma unroll
    for (int i = 0; i < 2; i++)
        if (may_pass_end && word + i >= TAPS * PIXEL_WORDS) pair.at[i] = 0;
    return pair;
}

INLINE void multiply(const u32 *patch, const Fragment *fragments, Sum (&sums)[DOWN][ACROSS * 8]) {
    const int lane = threadIdx.x % 32;
    const u32 *first =
        patch + (threadIdx.x / 32 * DOWN * STRIDE_ROWS * PATCH_COLS + lane / 4 * STRIDE_COLS) * PIXEL_WORDS;
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        u32 a[DOWN][4];
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++) {
            const u32 *window = first + (i / 2 * STRIDE_ROWS * PATCH_COLS + i % 2 * 8 * STRIDE_COLS) * PIXEL_WORDS;
            Pack<u32, 2> pair = load_words(window, step * 8 + lane % 4 * 2, step == STEPS - 1);
            a[i / 2][i % 2] = pair.at[0];
            a[i / 2][i % 2 + 2] = pair.at[1];
        }
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            const Fragment b = fragments[(step * ACROSS + j) * 32 + lane];
#pragma unroll
            for (int i = 0; i < 2 * DOWN; i++) mma<In>(&sums[i / 2][8 * j + i % 2 * 4], a[i / 2], &b.at[i % 2 * 2]);
        }
    }
}

INLINE void store_rows(const Problem &p, TilePlace tile, u32 first_filter, const Sum (&sums)[DOWN][ACROSS * 8]) {
    const u32 cols = p.Q, first_row = tile.row + threadIdx.x / 32 * DOWN;
    auto store = [&](int i, const auto &output) {
        u32 pixel = (tile.image * u32(p.P) + first_row + i) * cols + tile.col;
        store_fragments<ALIGNED, ACROSS>(output, pixel, first_filter, sums[i]);
    };
    if (first_row + DOWN <= p.P && tile.col + 16 <= cols && first_filter + BN <= p.K) {
#pragma unroll
        for (int i = 0; i < DOWN; i++) store(i, InnerPixels{{p}});
    } else {
#pragma unroll
        for (int i = 0; i < DOWN; i++)
            if (first_row + i < p.P) store(i, Pixels{p, 0, (tile.image * p.P + first_row + i + 1) * cols});
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) conv_stem(CONV_PARAMETERS PREFETCH_PARAMETERS) {
    extern __shared__ __align__(16) Fragment fragments[];
    Pixel *patch = reinterpret_cast<Pixel *>(fragments + STEPS * ACROSS * 32);
    const Problem p = GIVEN_PROBLEM;
    const Divisor filter_tiles(cdiv<u32>(K, BN)), across(cdiv<u32>(Q, 16)), down(cdiv<u32>(P, TILE_ROWS));
    u32 index = blockIdx.x, workers = gridDim.x / filter_tiles.value, first_filter = filter_tiles.take_from(index) * BN;
    auto place_of = [&](u32 number) {
        u32 col = across.take_from(number) * 16, row = down.take_from(number) * TILE_ROWS;
        return TilePlace{number, row, col};
    };
    TilePlace next = place_of(index);
    Channels<1> pixels[ROUNDS][PIXEL_LENGTH];
    start_after_previous_launch();
    load_patch(p, next, pixels);
    GIVEN_PREFETCHER(THREADS).fetch_tile<1, BN>(Pixels{p}, 0, first_filter);
    stage_filters(p, w, first_filter, fragments);

    while (next.image < N) {
        const TilePlace tile = next;
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            if (threadIdx.x + round * THREADS < PATCH_ROWS * PATCH_COLS)
                patch[threadIdx.x + round * THREADS] = packed(pixels[round]);
        __syncthreads();
        next = place_of(index += workers);
        if (next.image < N) load_patch(p, next, pixels);
        Sum sums[DOWN][ACROSS * 8] = {};
        multiply(reinterpret_cast<const u32 *>(patch), fragments, sums);
        __syncthreads();
        store_rows(p, tile, first_filter, sums);
    }
}
