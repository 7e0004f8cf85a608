/* Usage: sobel IN.pgm OUT.pgm
 * Writes the strength of an image's edges. The generated function takes host memory, and overlaps the upload, the
 * kernel and the download, so this program never touches device memory. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <cuda_runtime_api.h>

#include "edges_tuned.h"
#include "pgm.h"

static void require(const char *what, const char *failure) {
    if (!failure) return;
    fprintf(stderr, "sobel: %s: %s\n", what, failure);
    exit(1);
}

static void cuda(cudaError_t status, const char *what) {
    if (status != cudaSuccess) require(what, cudaGetErrorString(status));
}

static void tuned(atrt_status status) {
    if (status != ATRT_OK) require(atrt_status_name(status), atrt_last_error());
}

/* Any host memory works, but only pinned memory is copied while kernels run. */
static uint8_t *pinned(const pgm *image) {
    void *memory;
    tuned(atrt_host_allocate(&memory, (size_t)(image->rows * image->cols)));
    return memory;
}

static int64_t clamp(int64_t index, int64_t count) { return index < 0 ? 0 : index < count ? index : count - 1; }

/* The sum of squares is exact in a float and its root is correctly rounded, so the GPU must give this very byte. */
static uint8_t expected_at(const pgm *image, const uint8_t *in, int64_t row, int64_t col) {
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = in[clamp(row + dy, image->rows) * image->cols + clamp(col + dx, image->cols)];
            gx += dx * (dy ? 1 : 2) * pixel;
            gy += dy * (dx ? 1 : 2) * pixel;
        }
    return (uint8_t)lrintf(fminf(0.25f * sqrtf((float)(gx * gx + gy * gy)), UINT8_MAX));
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "Usage: sobel IN.pgm OUT.pgm\n");
        return 2;
    }
    const char *in_path = arguments[1], *out_path = arguments[2];
    pgm image;
    FILE *file = fopen(in_path, "rb");
    require(in_path, file ? pgm_read_header(file, &image) : strerror(errno));
    cuda(cudaSetDevice(0), "no usable GPU");
    uint8_t *in = pinned(&image), *out = pinned(&image);
    require(in_path, pgm_read_pixels(file, &image, in));
    fclose(file);

    tuned(edges_run(image.rows, image.cols, 1, in, out, NULL));
    cuda(cudaStreamSynchronize(NULL), "finding the edges");

    long long wrong = 0;
    for (int64_t i = 0; i < image.rows * image.cols; i++) {
        wrong += out[i] != expected_at(&image, in, i / image.cols, i % image.cols);
        /* A corner is stronger than a straight step, and the file may have fewer than 256 levels. */
        if (out[i] > image.white) out[i] = (uint8_t)image.white;
    }
    if (!wrong) require(out_path, pgm_write(out_path, &image, out));
    atrt_choice choice;
    tuned(edges_describe(image.rows, image.cols, 1, in, out, &choice));
    printf("%s\n%dx%d pixels, of which %lld differ from the CPU's: %s\n", choice.summary, (int)image.cols,
           (int)image.rows, wrong, wrong ? "WRONG" : "right");

    edges_release();
    tuned(atrt_host_free(in));
    tuned(atrt_host_free(out));
    return wrong != 0;
}
