/* Runs the kernel that the build tuned, and checks the answer. It borrows device memory from the CUDA driver by dlopen
 * so that it builds without a toolkit; a real program would use cudaMalloc. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "saxpy_tuned.h"

enum { N = 100003 };

static struct {
    int (*init)(unsigned flags);
    int (*retain)(void **context, int device);
    int (*set_current)(void *context);
    int (*allocate)(float **address, size_t bytes);
    int (*upload)(float *to, const float *from, size_t bytes);
    int (*download)(float *to, const float *from, size_t bytes);
} cuda;

static int open_gpu(void) {
    static const char *const names[] = {"cuInit",        "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent",
                                        "cuMemAlloc_v2", "cuMemcpyHtoD_v2",          "cuMemcpyDtoH_v2"};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *functions[sizeof names / sizeof *names], *context;
    if (!driver) return 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) functions[i] = dlsym(driver, names[i]);
    memcpy(&cuda, functions, sizeof cuda);
    return cuda.init(0) == 0 && cuda.retain(&context, 0) == 0 && cuda.set_current(context) == 0;
}

static int fail(const char *cause) {
    fprintf(stderr, "%s\n", cause);
    return 1;
}

int main(void) {
    static float x[N], y[N];
    for (int i = 0; i < N; i++) x[i] = (float)i, y[i] = 1;

    /* Without a GPU the pointers stay null, and saxpy_run says what is missing. */
    float *device_x = NULL, *device_y = NULL;
    if (open_gpu() && (cuda.allocate(&device_x, sizeof x) || cuda.allocate(&device_y, sizeof y) ||
                       cuda.upload(device_x, x, sizeof x) || cuda.upload(device_y, y, sizeof y)))
        return fail("cannot put the vectors on the GPU");

    atrt_choice choice;
    if (saxpy_run(N, 3, device_x, device_y, NULL) != ATRT_OK ||
        saxpy_describe(N, 3, device_x, device_y, &choice) != ATRT_OK)
        return fail(atrt_last_error());
    if (cuda.download(y, device_y, sizeof y)) return fail("cannot read the answer back");

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += y[i] != 3 * x[i] + 1;
    printf("%d of %d elements are wrong; %s\n", wrong, N, choice.summary);
    saxpy_release();
    return wrong != 0;
}
