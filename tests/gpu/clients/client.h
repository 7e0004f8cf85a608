/* The driver calls that the test clients make for themselves. A failed call ends the client. */
#ifndef TESTS_CLIENT_H
#define TESTS_CLIENT_H

#include <atrt.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (condition) break;                                                                                          \
        fprintf(stderr, "%s:%d: %s does not hold (%s)\n", __FILE__, __LINE__, #condition, atrt_last_error());          \
        exit(1);                                                                                                       \
    } while (0)

/* Every argument of the calls used here travels in an integer register. */
static inline int call_driver(const char *name, const uintptr_t *a) {
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *address = driver ? dlsym(driver, name) : NULL;
    memcpy(&function, &address, sizeof function);
    return address ? function(a[0], a[1], a[2], a[3]) : -1;
}

#define AS(value) ((uintptr_t)(value))
#define CUDA(name, ...) REQUIRE(call_driver(#name, (const uintptr_t[4]){__VA_ARGS__}) == 0)

static inline void open_gpu(void) {
    void *context;
    CUDA(cuInit, 0);
    CUDA(cuDevicePrimaryCtxRetain, AS(&context), 0);
    CUDA(cuCtxSetCurrent, AS(context));
}

static inline atrt_stream new_stream(void) {
    atrt_stream stream;
    CUDA(cuStreamCreate, AS(&stream), 1);
    return stream;
}

static inline float *device_floats(size_t count) {
    float *memory;
    CUDA(cuMemAlloc_v2, AS(&memory), (count + 1) * sizeof(float));
    return memory;
}

/* Both wait for all streams. */
static inline void upload(float *to, const float *from, size_t count) {
    CUDA(cuMemcpyHtoD_v2, AS(to), AS(from), count * sizeof(float));
    CUDA(cuCtxSynchronize, 0);
}

static inline void download(float *to, const float *from, size_t count) {
    CUDA(cuCtxSynchronize, 0);
    CUDA(cuMemcpyDtoH_v2, AS(to), AS(from), count * sizeof(float));
}

/* For a client whose command line is `random COUNT`, `shape A B C` or `large`. */
static inline void run_check(int count, char **arguments, void (*check_random)(int),
                             void (*check_shape)(int64_t, int64_t, int64_t), void (*check_large)(void)) {
    int64_t numbers[3] = {0};
    REQUIRE(count >= 2 && count <= 5);
    for (int i = 2; i < count; i++) numbers[i - 2] = strtol(arguments[i], NULL, 10);
    open_gpu();
    if (strcmp(arguments[1], "random") == 0) check_random((int)numbers[0]);
    else if (strcmp(arguments[1], "shape") == 0) check_shape(numbers[0], numbers[1], numbers[2]);
    else check_large();
}

#endif
