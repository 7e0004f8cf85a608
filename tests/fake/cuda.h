/* The driver calls that tests and clients make themselves. */
#ifndef FAKE_CUDA_H
#define FAKE_CUDA_H

#include "runtime/atrt.h"

int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuCtxDestroy_v2(void *context);
int cuCtxSetCurrent(void *context);
int cuCtxGetCurrent(void **context);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuMemAlloc_v2(uint64_t *address, size_t bytes);
int cuMemAllocManaged(uint64_t *address, size_t bytes, unsigned flags);
int cuMemsetD32Async(uint64_t to, unsigned value, size_t count, atrt_stream stream);
int cuStreamCreate(atrt_stream *stream, unsigned flags);
int cuStreamDestroy_v2(atrt_stream stream);
int cuStreamSynchronize(atrt_stream stream);
int cuStreamBeginCapture_v2(atrt_stream stream, int mode);
int cuStreamEndCapture(atrt_stream stream, void **graph);
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags);
int cuGraphLaunch(void *executable, atrt_stream stream);
int cuGraphDestroy(void *graph);

/* Small integers in the fake driver's memory, which the host can read and write. NULL when there is no room. */
static inline float *device_floats(int64_t count) {
    uint64_t address = 0;
    cuMemAlloc_v2(&address, sizeof(float) * (size_t)(count + 1));
    float *floats = (float *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): a device address
    for (int64_t i = 0; floats && i <= count; i++) floats[i] = (float)(i % 7 - 3);
    return floats;
}

#endif
