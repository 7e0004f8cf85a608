// What every kernel of conv and pool is given, and the spec's epilogue. The references share only this with the
// strategies.
#pragma once
#include "common/place.cuh"

using In = DTYPE;
using Out = OUT_DTYPE;

// The spec's own arguments, in each of the forms that they take on their way to the epilogue.
#define BUFFER_MEMBER(type, name) const type *name##_given;
#define SCALAR_MEMBER(type, name) type name##_given;
#define BUFFER_PARAMETER(type, name) , const type *__restrict__ name##_given
#define SCALAR_PARAMETER(type, name) , type name##_given
#define PASSED_ON(type, name) , name##_given
#define BUFFER_IN_EPILOGUE(type, name)                                                                                 \
    const auto name = at_place<name##_layout>(reader_given(problem_given.name##_given), addressed_given, problem_given);
#define SCALAR_IN_EPILOGUE(type, name) const auto name = widen(problem_given.name##_given);

// x is [N, H, W, C], and y is [N, P, Q, K].
struct Problem {
    i64 N, H, W, C, P, Q, K;
    const In *x;
    Out *y;
    SPEC_ARGS(BUFFER_MEMBER, , , SCALAR_MEMBER)
};

// A kernel's first parameters, and the Problem that they make.
#define PROBLEM_PARAMETERS                                                                                             \
    i64 N, i64 H, i64 W, i64 C, i64 P, i64 Q, i64 K, const In *__restrict__ x,                                         \
        Out *__restrict__ y SPEC_ARGS(BUFFER_PARAMETER, , , SCALAR_PARAMETER)
#define GIVEN_PROBLEM                                                                                                  \
    Problem { N, H, W, C, P, Q, K, x, y SPEC_ARGS(PASSED_ON, , , PASSED_ON) }

// The epilogue's `out` is floating-point for the integers too, so that they are rounded and saturated, and only once.
#if OUT_DTYPE_I32 && HAS_EPILOGUE
using Result = f64;
#elif OUT_DTYPE_I32
using Result = i32;
#else
using Result = f32;
#endif

// Bytes are left for the caller to round, because that is quicker in pairs.
#if OUT_DTYPE_I8 || OUT_DTYPE_U8
using Finished = f32;
#else
using Finished = Out;
#endif

// The element of y at a position inside it. `reader_given` makes what the epilogue reads a buffer through, and
// `addressed_given` is a position at which every buffer has the same offset as at the true one.
template <class Accumulated, class MakeReader>
INLINE Finished run_epilogue(const Problem &problem_given, const Accumulated acc, const Position &position_given,
                             MakeReader reader_given, const Position &addressed_given) {
    const i64 N = problem_given.N, H = problem_given.H, W = problem_given.W, C = problem_given.C;
    const i64 P = problem_given.P, Q = problem_given.Q, K = problem_given.K;
    Result out = acc;
#if HAS_EPILOGUE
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

struct PlainReads {
    template <class T> INLINE Reader<T> operator()(const T *elements) const { return {elements}; }
};

template <class Accumulated> INLINE Out run_epilogue(const Problem &p, Accumulated acc, const Position &position) {
    return narrow<Out>(run_epilogue(p, acc, position, PlainReads{}, position));
}
