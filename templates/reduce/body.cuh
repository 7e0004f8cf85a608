// The spec's statements, which make a term from one element of each buffer.
#pragma once
#include "common/spec_args.cuh"
#include "common/standard.cuh"

INLINE void spec_body(Wide<DTYPE> &out SPEC_VARIABLES) {
    {
#include "spec/body"
    }
}
