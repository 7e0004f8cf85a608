// Adds up the counts of a call's chunks.
#pragma once
#include "common/parts.cuh"

#if IN_CHUNKS
extern "C" __global__ void histogram_merge(MERGE_PARAMETERS) {
    merge_parts<u32>([](u32 a, u32 b) { return a + b; }, elements, count, apart, parts, to, is_last);
}
#endif
