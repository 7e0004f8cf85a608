/* Usage: mlp [BATCH]
 * Runs a network of 16-256-128-16 on BATCH samples, 4096 by default, in f32, f16 and i8, and prints the error of each
 * against the CPU. */
#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>

#include "mlp_f16_tuned.h"
#include "mlp_f32_tuned.h"
#include "mlp_i8_tuned.h"
#include "model.h"

enum { CALIBRATION_SAMPLES = 1024 };

static void fail(const char *what, const char *why) {
    fprintf(stderr, "mlp: %s: %s\n", what, why);
    exit(1);
}

static void cuda(cudaError_t status, const char *what) {
    if (status != cudaSuccess) fail(what, cudaGetErrorString(status));
}

static void tuned(atrt_status status) {
    if (status != ATRT_OK) fail(atrt_status_name(status), atrt_last_error());
}

static void *upload(const void *from, size_t bytes) {
    void *memory;
    cuda(cudaMalloc(&memory, bytes), "allocating GPU memory");
    cuda(cudaMemcpy(memory, from, bytes, cudaMemcpyHostToDevice), "uploading");
    return memory;
}

/* Each of these uploads the parameters, runs on x and y in device memory, and cleans up. A server would repeat only
 * the middle step. Releasing waits for the GPU. */

static void infer_f32(const model *net, int64_t batch, const float *x, float *y) {
    float *weights = upload(net->weights, sizeof net->weights), *biases = upload(net->biases, sizeof net->biases);
    tuned(mlp_f32_run(batch, x, weights, biases, y, NULL));
    mlp_f32_release();
    cudaFree(weights);
    cudaFree(biases);
}

static void infer_f16(const model *net, int64_t batch, const float *x, float *y) {
    static uint16_t halves[WEIGHTS];
    for (size_t i = 0; i < WEIGHTS; i++) halves[i] = to_f16(net->weights[i]);
    void *weights = upload(halves, sizeof halves);
    float *biases = upload(net->biases, sizeof net->biases);
    tuned(mlp_f16_run(batch, x, weights, biases, y, NULL));
    mlp_f16_release();
    cudaFree(weights);
    cudaFree(biases);
}

static void infer_i8(const model *net, int64_t batch, const float *x, float *y) {
    /* Calibration sees samples like the batch's, and never the batch. */
    static float samples[CALIBRATION_SAMPLES * INPUTS];
    static quantised_model small;
    uint32_t seed = 2;
    fill_random(samples, sizeof samples / sizeof *samples, 1, &seed);
    model_quantise(net, CALIBRATION_SAMPLES, samples, &small);
    int8_t *weights = upload(small.weights, sizeof small.weights);
    float *scales = upload(small.scales, sizeof small.scales), *biases = upload(small.biases, sizeof small.biases);
    tuned(mlp_i8_run(batch, x, small.x_scale, weights, scales, biases, y, NULL));
    mlp_i8_release();
    cudaFree(weights);
    cudaFree(scales);
    cudaFree(biases);
}

static const struct precision {
    const char *name;
    void (*infer)(const model *net, int64_t batch, const float *x, float *y);
    double limit;
} precisions[] = {{"f32", infer_f32, 1e-5}, {"f16", infer_f16, 2e-3}, {"i8", infer_i8, 5e-2}};

int main(int count, char **arguments) {
    char *end = NULL;
    long long asked = count > 1 ? strtoll(arguments[1], &end, 10) : 4096;
    if (count > 2 || (end && *end) || asked < 1 || asked > 1LL << 40) {
        fprintf(stderr, "Usage: mlp [BATCH], with BATCH from 1 to 2^40\n");
        return 2;
    }
    cuda(cudaSetDevice(0), "no usable GPU");
    size_t batch = (size_t)asked, x_bytes = batch * INPUTS * sizeof(float), y_bytes = batch * OUTPUTS * sizeof(float);
    float *x = malloc(x_bytes), *y = calloc(1, y_bytes);
    if (!x || !y) fail("allocating", "out of memory");
    static model net;
    uint32_t seed = 1;
    model_make_up(&net, &seed);
    fill_random(x, batch * INPUTS, 1, &seed);
    float *device_x = upload(x, x_bytes), *device_y = upload(y, y_bytes);

    int wrong = 0;
    for (const struct precision *next = precisions; next < precisions + sizeof precisions / sizeof *next; next++) {
        /* NaN, so that an output left unwritten cannot pass with the last precision's value. */
        cuda(cudaMemset(device_y, 0xff, y_bytes), "clearing the outputs");
        next->infer(&net, asked, device_x, device_y);
        cuda(cudaMemcpy(y, device_y, y_bytes, cudaMemcpyDeviceToHost), "running the network");
        double error = model_error(&net, batch, x, y);
        int right = error <= next->limit;
        printf("%-3s at batch %zu: relative error %.1e, limit %.0e: %s\n", next->name, batch, error, next->limit,
               right ? "right" : "WRONG");
        wrong |= !right;
    }
    cudaFree(device_x);
    cudaFree(device_y);
    free(x);
    free(y);
    return wrong;
}
