// What every matmul kernel is given, and the spec's epilogue. The reference shares only this with the strategies.
#pragma once
#include "common/tile/epilogue.cuh"
#if HAS_EPILOGUE
#include "common/place.cuh"
#endif

using In = DTYPE;
using Out = OUT_DTYPE;
using Sum = SumOf<In>;

// The spec's own arguments, in each of the forms that they take on their way to the epilogue.
#define BUFFER_MEMBER(type, name) const type *name##_given;
#define SCALAR_MEMBER(type, name) type name##_given;
#define BUFFER_PARAMETER(type, name) , const type *__restrict__ name##_given
#define SCALAR_PARAMETER(type, name) , type name##_given
#define PASSED_ON(type, name) , name##_given
#define BUFFER_IN_EPILOGUE(type, name)                                                                                 \
    const auto name = at_place<name##_layout>(EpilogueReader<type>{{problem_given.name##_given}, rehearsal_given},     \
                                              position_given, problem_given);
#define SCALAR_IN_EPILOGUE(type, name) const auto name = widen(problem_given.name##_given);
#define IS_NOT_ZERO(name) &&widen(problem_given.name##_given) != 0

struct Problem {
    i64 M, N, K, batch, lda, ldb, ldc, stride_a, stride_b, stride_c;
    const In *A, *B;
    Out *C;
    SPEC_ARGS(BUFFER_MEMBER, , , SCALAR_MEMBER)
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

// Bytes are left for the caller to round, because that is quicker in pairs.
#if OUT_DTYPE_I8 || OUT_DTYPE_U8
using Finished = f32;
#else
using Finished = Out;
#endif

// The value of the element of C at `element_given`, whose row and column are inside the matrix.
INLINE Finished run_epilogue(const Problem &problem_given, const Sum acc, const i64 matrix, const i64 row,
                             const i64 col, const Out *element_given, const bool rehearsal_given = false) {
    const i64 M = problem_given.M, N = problem_given.N, K = problem_given.K;
    Result out = acc;
#if ACCUMULATE
    out += widen(*element_given);
    // As in BLAS, `beta * old` with a beta of 0 leaves C unread, so that a NaN there does no harm.
    const Wide<Out> old = true EPILOGUE_FACTOR(IS_NOT_ZERO) ? widen(*element_given) : Wide<Out>(0);
#endif
#if HAS_EPILOGUE
    const Position position_given = {{matrix, row, col}};
    const Index index = index_at(position_given);
    {
        SPEC_ARGS(BUFFER_IN_EPILOGUE, , , SCALAR_IN_EPILOGUE);
        {
#include "spec/epilogue"
        }
    }
#endif
    return narrow<Finished>(out);
}
