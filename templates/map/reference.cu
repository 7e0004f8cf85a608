// The reference: one element at a time, with ordinary loads and stores. It shares only the body with the strategies.
#include "body.cuh"

#define READ(type, name) Wide<type> name##_value = widen(name##_arg[i]);
#define CLEAR(type, name) Wide<type> name##_value = 0;
#define COPY(type, name) Wide<type> name##_value = widen(name##_arg);
#define PASS(type, name) , name##_value
#define WRITE(type, name) name##_arg[i] = narrow<type>(name##_value);

extern "C" __global__ void map_reference(i64 n SPEC_PARAMETERS) {
    for (i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += i64(gridDim.x) * blockDim.x) {
        SPEC_ARGS(READ, CLEAR, READ, COPY)
        spec_body(NoResult() SPEC_ARGS(PASS, PASS, PASS, PASS));
        SPEC_ARGS(ARG_IGNORED, WRITE, WRITE, ARG_IGNORED)
    }
}
