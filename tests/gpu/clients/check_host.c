/* Checks the headers of test_streams.c against the CPU, on pinned, pageable and managed memory. All values are small
 * integers, so every result is exact. */
#include "client.h"
#include "counts_tuned.h"
#include "filter_tuned.h"
#include "product_tuned.h"
#include "spread_tuned.h"
#include "square_tuned.h"
#include "total_tuned.h"
#include "zero_copy_tuned.h"

enum { PINNED, PAGEABLE, MANAGED, KINDS, ROOM = 1 << 20 };

static atrt_stream stream;

static void fill(float *to, int64_t count, int modulus) {
    for (int64_t i = 0; i < count; i++) to[i] = (float)(i * 7919 % 10007 % modulus - modulus / 2);
}

static void await(atrt_status status) {
    REQUIRE(status == ATRT_OK);
    CUDA(cuStreamSynchronize, AS(stream));
}

static void check_vectors(int64_t n, float *x, float *y) {
    double sum = 0;
    uint32_t wanted[8] = {0}, *counts = (uint32_t *)y;
    fill(x, n, 7);
    for (int64_t i = 0; i < n; i++) {
        sum += x[i];
        wanted[(int)x[i] + 4]++;
    }
    for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
        fill(y, n + 1, 3);
        float guard = y[n];
        await(is_mapped ? zero_copy_run(n, x, y, stream) : square_run(n, x, y, stream));
        for (int64_t i = 0; i < n; i++) REQUIRE(y[i] == x[i] * x[i]);
        REQUIRE(y[n] == guard);
    }
    await(total_run(n, y, x, stream));
    REQUIRE(*y == sum);
    await(counts_run(n, x, counts, stream));
    REQUIRE(memcmp(counts, wanted, sizeof wanted) == 0);
}

static float pixel(const float *image, int rows, int cols, int pitch, int row, int col) {
    return row >= 0 && row < rows && col >= 0 && col < cols ? image[row * pitch + col] : 0;
}

static void check_filter(int rows, int cols, float *in, float *weights, float *out) {
    int in_pitch = cols + 4, out_pitch = cols + 8;
    fill(in, rows * in_pitch, 9);
    fill(weights, 25, 5);
    for (int i = 0; i < rows * out_pitch; i++) out[i] = 1234;
    await(filter_run(rows, cols, in_pitch, out_pitch, in, weights, out, stream));
    for (int i = 0; i < rows * out_pitch; i++) {
        int row = i / out_pitch, col = i % out_pitch;
        float wanted = col < cols ? 0 : 1234;
        for (int tap = 0; col < cols && tap < 25; tap++)
            wanted += weights[tap] * pixel(in, rows, cols, in_pitch, row + tap / 5 - 2, col + tap % 5 - 2);
        REQUIRE(out[i] == wanted);
    }
}

static void check_stencil(int rows, int cols, int steps, float *in, float *out) {
    static float grids[2][ROOM];
    fill(in, rows * cols, 5);
    fill(grids[0], rows * cols, 5);
    await(spread_run(rows, cols, steps, in, out, stream));
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < rows * cols; i++)
            grids[!(step % 2)][i] = pixel(grids[step % 2], rows, cols, cols, i / cols - 1, i % cols) +
                                    pixel(grids[step % 2], rows, cols, cols, i / cols + 1, i % cols + 1);
    for (int i = 0; i < rows * cols; i++) REQUIRE(out[i] == grids[steps % 2][i]);
}

static void check_product(int m, int n, int k, float *a, float *b, float *c) {
    fill(a, m * k, 5);
    fill(b, k * n, 3);
    await(product_run(m, n, k, a, b, c, stream));
    for (int i = 0; i < m * n; i++) {
        float wanted = 0;
        for (int j = 0; j < k; j++) wanted += a[i / n * k + j] * b[j * n + i % n];
        REQUIRE(c[i] == wanted);
    }
}

/* x gets its values from earlier work on the stream, and later work there reads y. The second round is a graph's. */
static void check_order(float *x, float *y) {
    enum { RELAXED = 2 };
    float *on_device = device_floats(ROOM);
    for (int round = 0; round < 2; round++) {
        void *graph, *executable;
        float value = (float)(3 + round);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        if (round) CUDA(cuStreamBeginCapture_v2, AS(stream), RELAXED);
        CUDA(cuMemsetD32Async, AS(on_device), bits, ROOM, AS(stream));
        CUDA(cuMemcpyAsync, AS(x), AS(on_device), ROOM * sizeof(float), AS(stream));
        REQUIRE(square_run(ROOM, x, y, stream) == ATRT_OK);
        CUDA(cuMemcpyAsync, AS(on_device), AS(y), ROOM * sizeof(float), AS(stream));
        CUDA(cuMemcpyAsync, AS(x), AS(on_device), ROOM * sizeof(float), AS(stream));
        if (round) {
            CUDA(cuStreamEndCapture, AS(stream), AS(&graph));
            CUDA(cuGraphInstantiateWithFlags, AS(&executable), AS(graph), 0);
            CUDA(cuGraphLaunch, AS(executable), AS(stream));
        }
        await(ATRT_OK);
        for (int i = 0; i < ROOM; i++) REQUIRE(x[i] == value * value);
    }
    REQUIRE(square_run(ROOM, on_device, y, stream) == ATRT_ERROR_ARGUMENT);
}

static float *host_floats(int kind) {
    enum { ATTACH_GLOBAL = 1 };
    void *memory = kind == PAGEABLE ? malloc(ROOM * sizeof(float)) : NULL;
    if (kind == PINNED) REQUIRE(atrt_host_allocate(&memory, ROOM * sizeof(float)) == ATRT_OK);
    if (kind == MANAGED) CUDA(cuMemAllocManaged, AS(&memory), ROOM * sizeof(float), ATTACH_GLOBAL);
    REQUIRE(memory);
    return memory;
}

int main(void) {
    static const atrt_slow_path told[KINDS] = {ATRT_SLOW_NONE, ATRT_SLOW_PAGEABLE, ATRT_SLOW_MANAGED};
    static float *buffers[KINDS][3];
    open_gpu();
    stream = new_stream();
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0; i < 3; i++) buffers[kind][i] = host_floats(kind);
        float *a = buffers[kind][0], *b = buffers[kind][1], *c = buffers[kind][2];
        atrt_choice choice;
        REQUIRE(square_describe(ROOM, a, b, &choice) == ATRT_OK && choice.slow_path == told[kind] &&
                choice.streams == 3);
        check_vectors(0, a, b);
        check_vectors(1, a, b);
        check_vectors(1000003, a, b);
        check_vectors(70001, a + 1, b + 3);
        check_filter(301, 200, a, b, c);
        check_filter(3, 1, a, b, c);
        check_stencil(301, 200, 1, a, b);
        check_stencil(257, 33, 5, a, b);
        check_product(301, 64, 48, a, b, c);
        check_product(130, 293, 237, a, b, c);
        if (kind == PINNED) check_order(a, b);
        printf("memory of kind %d is right\n", kind);
    }
    return 0;
}
