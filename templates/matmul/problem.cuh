// What every matmul kernel is given, and how a finished sum becomes an element of C.
#pragma once
#include "common/convert.cuh"
#include "common/tile_order.cuh"

using In = DTYPE;
using Out = OUT_DTYPE;
#if DTYPE_I8
using Sum = i32;
#elif DTYPE_F64
using Sum = f64;
#else
using Sum = f32;
#endif

// Whether an operand is contiguous along K in the caller's memory.
#if LAYOUT_NN || LAYOUT_NT
constexpr bool A_GIVEN_ALONG_K = true;
#else
constexpr bool A_GIVEN_ALONG_K = false;
#endif
#if LAYOUT_NT || LAYOUT_TT
constexpr bool B_GIVEN_ALONG_K = true;
#else
constexpr bool B_GIVEN_ALONG_K = false;
#endif

// The spec's own arguments, in each of the forms that they take on their way to the epilogue.
#define BUFFER_MEMBER(type, name) const type *name##_given;
#define SCALAR_MEMBER(type, name) type name##_given;
#define BUFFER_PARAMETER(type, name) , const type *__restrict__ name##_given
#define SCALAR_PARAMETER(type, name) , type name##_given
#define PASSED_ON(type, name) , name##_given
#define BUFFER_IN_EPILOGUE(type, name) const EpilogueReader<type> name{{problem_given.name##_given}, rehearsal_given};
#define SCALAR_IN_EPILOGUE(type, name) const Wide<type> name = widen(problem_given.name##_given);

struct Problem {
    i64 M, N, K, batch, lda, ldb, ldc, stride_a, stride_b, stride_c;
    const In *A, *B;
    Out *C;
    SPEC_ARGS(BUFFER_MEMBER, , , SCALAR_MEMBER)

    INLINE const In *a_at(i64 matrix, i64 row, i64 k) const {
        return A + matrix * stride_a + (A_GIVEN_ALONG_K ? row * lda + k : k * lda + row);
    }
    INLINE const In *b_at(i64 matrix, i64 k, i64 column) const {
        return B + matrix * stride_b + (B_GIVEN_ALONG_K ? column * ldb + k : k * ldb + column);
    }
    INLINE Out *c_at(i64 matrix, i64 row, i64 column) const { return C + matrix * stride_c + row * ldc + column; }
};

// A kernel's first parameters, and the Problem that they make.
#define PROBLEM_PARAMETERS                                                                                             \
    i64 M, i64 N, i64 K, i64 batch, i64 lda, i64 ldb, i64 ldc, i64 stride_a, i64 stride_b, i64 stride_c,               \
        const In *__restrict__ A, const In *__restrict__ B,                                                            \
        Out *__restrict__ C SPEC_ARGS(BUFFER_PARAMETER, , , SCALAR_PARAMETER)
#define GIVEN_PROBLEM                                                                                                  \
    Problem { M, N, K, batch, lda, ldb, ldc, stride_a, stride_b, stride_c, A, B, C SPEC_ARGS(PASSED_ON, , , PASSED_ON) }

// The epilogue's `out` is floating-point for the integers too, so that they are rounded and saturated, and only once.
#if OUT_DTYPE_I8 || OUT_DTYPE_U8
using Result = f32;
#elif OUT_DTYPE_I32 && HAS_EPILOGUE
using Result = f64;
#else
using Result = Wide<Out>;
#endif

template <class To, class From> INLINE To bits_of(const From &value) {
    To bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Emits no instruction, but makes the compiler read the value by here.
template <class T> INLINE T needed_now(T value) {
    if constexpr (sizeof value == 8) asm volatile("" ::"l"(bits_of<u64>(value)));
    else if constexpr (sizeof value == 4) asm volatile("" ::"r"(bits_of<u32>(value)));
    else if constexpr (sizeof value == 2) asm volatile("" ::"h"(bits_of<u16>(value)));
    else asm volatile("" ::"h"(u16(value)));
    return value;
}

template <class T> struct EpilogueReader : Reader<T> {
    bool rehearsal;
    INLINE Wide<T> operator[](i64 index) const {
        return widen(rehearsal ? needed_now(this->elements[index]) : this->elements[index]);
    }
};

// The row and the column are inside the matrix. Of a rehearsal, whose result is dropped, only the reads of the spec's
// buffers remain, and a later call for the same element reuses their values.
INLINE Out finish(const Problem &problem_given, const Sum acc, const i64 matrix, const i64 row, const i64 col,
                  const bool rehearsal_given = false) {
    const i64 M = problem_given.M, N = problem_given.N, K = problem_given.K;
    SPEC_ARGS(BUFFER_IN_EPILOGUE, , , SCALAR_IN_EPILOGUE)
    Result out = acc;
#if ACCUMULATE
    const Wide<Out> old = widen(*problem_given.c_at(matrix, row, col));
    out += old;
#endif
#if HAS_EPILOGUE
    {
#include "spec/epilogue"
    }
#endif
    return narrow<Out>(out);
}

// A block's share of the work: a tile of one matrix, over one range of K.
struct Share {
    i64 matrix, row, column, first_k, depth;
    int range;
};

// Tiles vary fastest, then matrices, then ranges of `span`. Without RANGED there is one range.
template <int SHARE_HEIGHT, int SHARE_WIDTH, bool RANGED, bool FEW = true>
INLINE Share share_of(const Problem &p, u32 index, i64 span = 0) {
    if constexpr (FEW)
        if (__builtin_expect(index >= FEW_TILES, 0))
            return share_of<SHARE_HEIGHT, SHARE_WIDTH, RANGED, false>(p, index, span);
    u32 tiles = u32(cdiv<u64>(p.M, SHARE_HEIGHT) * cdiv<u64>(p.N, SHARE_WIDTH)),
        outer = BATCHED || RANGED ? quotient<FEW>(index, tiles) : 0;
    u32 range = !RANGED   ? 0
                : BATCHED ? quotient<FEW>(outer, u32(p.batch))
                          : outer,
        matrix = BATCHED ? outer - range * u32(p.batch) : 0;
    TileOrigin origin = tile_origin<SHARE_HEIGHT, SHARE_WIDTH, 8, FEW>(index - outer * tiles, p.M, p.N);
    return {matrix,    origin.row, origin.column, range * span, RANGED ? smaller(span, p.K - range * span) : p.K,
            int(range)};
}
