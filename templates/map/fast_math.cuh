// Approximations that --use_fast_math lacks.
#pragma once
#include "common/base.cuh"

// The tail is t * 2^(P(t) - x^2 / ln 4), where t = 1 / (1 + 0.3375 |x|) and P is a least-squares fit at Chebyshev
// nodes. The relative error is about 1e-6 for x above -4, and under 1e-5 until the result underflows. normcdff takes
// four times the instructions.
INLINE f32 fast_normcdff(f32 x) {
    constexpr f32 COEFFICIENTS[] = {-0.2842381f,   1.22689354f,  -1.85224795f, 0.954684436f,
                                    -0.222040668f, 0.635508657f, 1.43381011f,  -2.89237046f};
    f32 t = 1 / fmaf(fabsf(x), 0.3375f, 1), exponent = COEFFICIENTS[0];
#pragma unroll
    for (int i = 1; i < 8; i++) exponent = fmaf(exponent, t, COEFFICIENTS[i]);
    f32 tail = t * exp2f(fmaf(-0.72134752f * x, x, exponent));
    return x < 0 ? tail : 1 - tail;
}
#define normcdff fast_normcdff
