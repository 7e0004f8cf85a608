/* run_across on a communicator of one rank, beside run. They take turns, in batches of calls back to back.
 * The turns are short, because the host's speed drifts, and the host is what limits a small call. */
#include <nccl.h>

#include "dot_tuned.h"
#include "matvec_tuned.h"
#include "price_tuned.h"
#include "relax_tuned.h"
#include "tests/bench/sorting.h"
#include "tests/gpu/clients/client.h"
#include "tuner/base/clock.h"

enum { SIDE = 15000, OPTIONS = 50000000, UNKNOWNS = 150 * 150, MOST_ROUNDS = 501 };
static const double seconds_a_case = 0.8;

static void compare(const char *title, const atrt_table *table, const int64_t *dims, const void *const *args, int batch,
                    ncclComm_t communicator, atrt_stream stream) {
    double us[2][MOST_ROUNDS], deadline = now() + seconds_a_case;
    size_t turn = 0;
    for (; turn % 2 || (turn / 2 < MOST_ROUNDS && now() < deadline); turn++) {
        double start = now();
        for (int i = 0; i < batch; i++)
            REQUIRE((turn % 2 ? atrt_run_across(table, dims, args, communicator, stream)
                              : atrt_run(table, dims, args, stream)) == ATRT_OK);
        CUDA(cuStreamSynchronize, AS(stream));
        us[turn % 2][turn / 2] = 1e6 * (now() - start) / batch;
    }
    size_t rounds = turn / 2;
    for (int way = 0; way < 2; way++) qsort(us[way], rounds, sizeof us[way][0], ascending);
    double plain = us[0][rounds / 2], across = us[1][rounds / 2];
    printf("%-32s run %9.2f us, run_across %9.2f us (%+.1f%%)\n", title, plain, across, 100 * (across / plain - 1));
}

int main(void) {
    open_gpu();
    atrt_stream stream = new_stream();
    ncclUniqueId id;
    ncclComm_t alone;
    REQUIRE(ncclGetUniqueId(&id) == ncclSuccess && ncclCommInitRank(&alone, 1, id, 0) == ncclSuccess);
    size_t most = (size_t)UNKNOWNS * UNKNOWNS;
    float *in = device_floats(most), *out = device_floats((size_t)SIDE * SIDE), *b = in + OPTIONS, *c = b + OPTIONS;
    float rate = 0.05f, volatility = 0.2f;
    CUDA(cuMemsetD32_v2, AS(in), 0x3f800000, most);

    compare("Jacobi, 15000^2, 100 steps", relax_atrt_table(), (int64_t[]){SIDE, SIDE, 100}, (const void *[]){&in, &out},
            2, alone, stream);
    compare("Black-Scholes, 50M", price_atrt_table(), (int64_t[]){OPTIONS},
            (const void *[]){&in, &b, &c, &rate, &volatility, &out}, 20, alone, stream);
    compare("dot product, 50M", dot_atrt_table(), (int64_t[]){OPTIONS}, (const void *[]){&out, &in, &b}, 20, alone,
            stream);
    compare("dot product, 22500", dot_atrt_table(), (int64_t[]){UNKNOWNS}, (const void *[]){&out, &in, &b}, 200, alone,
            stream);
    compare("matrix times vector, 22500^2", matvec_atrt_table(), (int64_t[]){UNKNOWNS, 1, UNKNOWNS},
            (const void *[]){&in, &b, &out}, 5, alone, stream);
    REQUIRE(ncclCommDestroy(alone) == ncclSuccess);
    return 0;
}
