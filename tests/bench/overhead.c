/* Host time of a call through the matmul header, against the same launches made with a bare cuLaunchKernel. */
#include "matmul_tuned.h"
#include "runtime/cuda/driver.h"
#include "runtime/table/program.h"
#include "tests/bench/sorting.h"
#include "tests/gpu/clients/client.h"
#include "tuner/base/clock.h"

enum { BATCH = 100, ROUNDS = 31, MOST_LAUNCHES = 4 };

static struct launch {
    cu_function function;
    unsigned sizes[7];
    int64_t values[ATRT_MAX_PARAMS];
    void *params[ATRT_MAX_PARAMS];
} launches[MOST_LAUNCHES];
static int launch_count;

/* The runtime keeps a launch's parameters in one array of 64-bit values. */
static cu_result record(cu_function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, atrt_stream stream, void **params, void **extra) {
    (void)stream, (void)extra;
    REQUIRE(launch_count < MOST_LAUNCHES);
    struct launch *kept = &launches[launch_count++];
    *kept = (struct launch){.function = function, .sizes = {gx, gy, gz, bx, by, bz, shared}};
    memcpy(kept->values, params[0], sizeof kept->values);
    for (int i = 0; i < ATRT_MAX_PARAMS; i++) kept->params[i] = &kept->values[i];
    return CU_OK;
}

static void launch_bare(atrt_stream stream) {
    for (struct launch *next = launches; next < launches + launch_count; next++) {
        const unsigned *s = next->sizes;
        REQUIRE(atrt_cuda.launch(next->function, s[0], s[1], s[2], s[3], s[4], s[5], s[6], stream, next->params,
                                 NULL) == CU_OK);
    }
}

static void compare(int64_t m, int64_t n, int64_t k, atrt_stream stream) {
    float *a = device_floats((size_t)(m * k)), *b = device_floats((size_t)(k * n)), *c = device_floats((size_t)(m * n));
    REQUIRE(matmul_prepare(m, n, k, stream) == ATRT_OK);
    /* The bare launches do not start early, and so neither may the header's. */
    atrt_cuda.launch_with = NULL;
    atrt_driver real = atrt_cuda;
    launch_count = 0;
    atrt_cuda.launch = record;
    REQUIRE(matmul_run(m, n, k, a, b, c, stream) == ATRT_OK);
    atrt_cuda = real;

    /* A batch is short enough never to fill the driver's queue. */
    double us[2][ROUNDS];
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        double start = now();
        for (int i = 0; i < BATCH; i++)
            if (turn % 2) REQUIRE(matmul_run(m, n, k, a, b, c, stream) == ATRT_OK);
            else launch_bare(stream);
        us[turn % 2][turn / 2] = 1e6 * (now() - start) / BATCH;
        CUDA(cuStreamSynchronize, AS(stream));
    }
    for (int i = 0; i < 2; i++) qsort(us[i], ROUNDS, sizeof us[i][0], ascending);
    double bare = us[0][ROUNDS / 2], through = us[1][ROUNDS / 2];
    printf("%ldx%ldx%ld, %d launch(es): bare %.2f us, header %.2f us, overhead %.2f us\n", m, n, k, launch_count, bare,
           through, through - bare);
}

int main(void) {
    open_gpu();
    atrt_stream stream = new_stream();
    compare(128, 128, 128, stream);
    compare(512, 512, 512, stream);
    compare(1024, 1024, 1024, stream);
    compare(200, 100, 300, stream);
    compare(130, 293, 237, stream);
    return 0;
}
