/* Multiplies two matrices through the tuned header, and checks the answer. It borrows device memory from the CUDA
 * driver by dlopen so that it builds without a toolkit; a real program would use cudaMalloc.
 *
 *     autotune --spec matmul.yaml
 *     cc -I. multiply.c $(pkg-config --cflags --libs atrt) -ldl
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "matmul_tuned.h"

enum { M = 130, N = 293, K = 237 };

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

int main(void) {
    static float a[M][K], b[K][N], c[M][N];
    for (int k = 0; k < K; k++) {
        for (int i = 0; i < M; i++) a[i][k] = (float)((i + 2 * k) % 7 - 3);
        for (int j = 0; j < N; j++) b[k][j] = (float)((3 * j + k) % 5 - 2);
    }
    /* Without a GPU the pointers stay null, and matmul_run says what is missing. */
    float *A = NULL, *B = NULL, *C = NULL;
    if (open_gpu() && (cuda.allocate(&A, sizeof a) || cuda.allocate(&B, sizeof b) || cuda.allocate(&C, sizeof c) ||
                       cuda.upload(A, a[0], sizeof a) || cuda.upload(B, b[0], sizeof b))) {
        fprintf(stderr, "cannot put the matrices on the GPU\n");
        return 1;
    }

    atrt_choice choice;
    if (matmul_run(M, N, K, A, B, C, NULL) != ATRT_OK || matmul_describe(M, N, K, A, B, C, &choice) != ATRT_OK) {
        fprintf(stderr, "%s\n", atrt_last_error());
        return 1;
    }

    int wrong = cuda.download(c[0], C, sizeof c) != 0;
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            float sum = 0;
            for (int k = 0; k < K; k++) sum += a[i][k] * b[k][j];
            wrong += sum != c[i][j];
        }
    printf("%dx%dx%d has %d wrong elements; %s\n", M, N, K, wrong, choice.summary);
    matmul_release();
    return wrong != 0;
}
