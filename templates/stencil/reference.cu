// The reference: one step a launch and one cell a thread. It shares only the spec's body with the strategies.
#include "stencil/body.cuh"

#if defined DTYPE_F64 || defined OUT_DTYPE_F64
using Value = f64;
#else
using Value = f32;
#endif

// Offsets that are written as numbers are checked when the spec is read. This catches those that a loop computes.
__device__ int has_complained;
__device__ __noinline__ void complain() {
    if (atomicExch(&has_complained, 1) == 0) __assertfail("at() stays within the radius", "body", 0, "stencil", 1);
}

template <class From>
__global__ void stencil_reference(i64 rows, i64 cols, int steps, i64 in_pitch, i64 out_pitch, const From *in,
                                  OUT_DTYPE *out SPEC_PARAMS) {
    for (i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x; index < rows * cols;
         index += i64(gridDim.x) * blockDim.x) {
        i64 row = index / cols, col = index % cols;
        auto at = [&](int dy, int dx) -> Value {
            if (abs(dy) > RADIUS || abs(dx) > RADIUS) complain();
            i64 y = min(max(row + dy, 0ll), rows - 1), x = min(max(col + dx, 0ll), cols - 1);
#ifdef BOUNDARY_ZERO
            if (y != row + dy || x != col + dx) return 0;
#endif
            return widen(in[y * in_pitch + x]);
        };
        bool stays = steps == 0;
#ifdef BOUNDARY_KEEP
        stays |= row < RADIUS || row >= rows - RADIUS || col < RADIUS || col >= cols - RADIUS;
#endif
        out[row * out_pitch + col] =
            narrow<OUT_DTYPE>(stays ? at(0, 0) : run_body<Value>(at, rows, cols, row, col SPEC_VALUES));
    }
}
