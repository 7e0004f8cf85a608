// When a call is cut into chunks, each leaves its part of a total, and the runtime launches a kernel to combine them.
#pragma once
#include "common/convert.cuh"

// `count` parts of `elements` values lie `apart` bytes from each other. The result replaces the first part, or with
// `is_last` goes to the output, in its type. The grid has a thread for each element.
#define MERGE_PARAMETERS i64 elements, int count, i64 apart, const char *parts, void *to, int is_last

template <class Output, class Combine> INLINE void merge_parts(Combine combine, MERGE_PARAMETERS) {
    using Part = Wide<Output>;
    i64 own = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (own >= elements) return;
    Part total = reinterpret_cast<const Part *>(parts)[own];
    for (int i = 1; i < count; i++) total = combine(total, reinterpret_cast<const Part *>(parts + i * apart)[own]);
    if (is_last) static_cast<Output *>(to)[own] = narrow<Output>(total);
    else static_cast<Part *>(to)[own] = total;
}
