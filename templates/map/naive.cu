// A thread for each element.
//
// Limit: with one narrow load a buffer in flight for each thread, a fast memory stays partly idle.
#include "body.cuh"
#include "common/elements.cuh"

extern "C" __global__ void map_naive(i64 n SPEC_PARAMETERS) {
    i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= n) return;
    Elements<1, NO_HINT> own;
    own.load(index SPEC_FORWARDED);
    own.apply<NoResult>(0 SPEC_FORWARDED);
    own.store(index SPEC_FORWARDED);
}
