// The spec's statements, as a function of one element of each buffer.
#pragma once
#include "common/spec_args.cuh"
#include "common/standard.cuh"

struct NoResult {};

INLINE void spec_body(NoResult SPEC_VARIABLES) {
    {
#include "spec/body"
    }
}
