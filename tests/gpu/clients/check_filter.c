/* Calls the header of kernels/filter.yaml on two streams at once, with other constants on each. */
#include "client.h"
#include "filter_tuned.h"

enum { SIZE = 100003, TAPS = 4, STREAMS = 2 };

int main(void) {
    static float x[SIZE], y[SIZE];
    float taps[STREAMS][TAPS] = {{1, 2, 3, 4}, {-4, 0, 5, 1}}, *device_taps[STREAMS], *device_y[STREAMS];
    double gains[STREAMS] = {2, -0.5};
    atrt_stream streams[STREAMS];
    for (int i = 0; i < SIZE; i++) x[i] = (float)(i % 11);
    open_gpu();
    float *device_x = device_floats(SIZE);
    upload(device_x, x, SIZE);
    for (int s = 0; s < STREAMS; s++) {
        streams[s] = new_stream();
        device_y[s] = device_floats(SIZE);
        device_taps[s] = device_floats(TAPS);
        upload(device_taps[s], taps[s], TAPS);
    }
    for (int call = 0; call < 200; call++) {
        int s = call % STREAMS;
        REQUIRE(filter_run(SIZE, device_taps[s], gains[s], device_x, device_y[s], streams[s]) == ATRT_OK);
    }
    for (int s = 0; s < STREAMS; s++) {
        download(y, device_y[s], SIZE);
        for (int i = 0; i < SIZE; i++) {
            float sum = 0;
            for (int t = 0; t < TAPS && i + t < SIZE; t++) sum += taps[s][t] * x[i + t];
            REQUIRE(y[i] == (float)gains[s] * sum);
        }
    }
    REQUIRE(filter_run(SIZE - 1, device_taps[0], 1, device_x + 1, device_y[0], NULL) == ATRT_ERROR_UNSUPPORTED);
    printf("%s\n", atrt_last_error());
    void *doomed;
    CUDA(cuCtxCreate_v2, AS(&doomed), 0, 0);
    REQUIRE(filter_prepare(SIZE, NULL) == ATRT_OK);
    CUDA(cuCtxDestroy_v2, AS(doomed));
    filter_release();
    return 0;
}
