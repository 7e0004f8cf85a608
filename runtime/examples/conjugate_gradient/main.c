/* Usage: conjugate_gradient [SIDE]
 * Solves Poisson's equation on a grid of SIDE x SIDE unknowns, 150 by default, with the matrix stored dense. The
 * scalars stay on the device, and a CUDA graph holds the iterations between two looks at the residual. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>

#include "advance_tuned.h"
#include "matvec_tuned.h"
#include "poisson.h"

enum { ITERATIONS_A_GRAPH = 20, LARGEST_SIDE = 1000 };

/* Relative to b. In f32 the true residual stops falling before the one that the iteration carries. */
static const double GOAL = 1e-6, RESIDUAL_LIMIT = 1e-4;
/* Relative to the solution that b was made from. */
static const double ERROR_LIMIT = 1e-3;

static void fail(const char *what, const char *why) {
    fprintf(stderr, "conjugate_gradient: %s: %s\n", what, why);
    exit(1);
}

static void cuda(cudaError_t status, const char *what) {
    if (status != cudaSuccess) fail(what, cudaGetErrorString(status));
}

static void tuned(atrt_status status) {
    if (status != ATRT_OK) fail(atrt_status_name(status), atrt_last_error());
}

/* Zeros, unless there is something to copy. */
static float *on_device(int64_t count, const float *from) {
    void *memory;
    size_t bytes = (size_t)count * sizeof(float);
    cuda(cudaMalloc(&memory, bytes), "allocating GPU memory");
    cuda(from ? cudaMemcpy(memory, from, bytes, cudaMemcpyHostToDevice) : cudaMemset(memory, 0, bytes), "uploading");
    return memory;
}

/* Returns the number of iterations. */
static int solve(int64_t side, const float *b, float *answer) {
    int64_t n = side * side;
    float *matrix = on_device(n * n, NULL), *x = on_device(n, NULL), *q = on_device(n, NULL);
    float *r = on_device(n, b), *p = on_device(n, b), *residual = on_device(1, NULL);
    cuda(poisson_upload(side, matrix), "uploading the matrix");

    /* This kind of stream waits for the uploads, and the downloads wait for it. */
    cudaStream_t stream;
    cuda(cudaStreamCreate(&stream), "creating a stream");
    tuned(matvec_prepare(1, n, n, stream));
    tuned(advance_prepare(n, stream));

    cudaGraph_t graph;
    cudaGraphExec_t iterate;
    cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
    for (int i = 0; i < ITERATIONS_A_GRAPH; i++) {
        tuned(matvec_run(1, n, n, p, matrix, q, stream));
        tuned(advance_run(n, q, p, r, x, residual, stream));
    }
    cuda(cudaStreamEndCapture(stream, &graph), "ending the capture");
    cuda(cudaGraphInstantiateWithFlags(&iterate, graph, 0), "instantiating the graph");

    double b_squared = 0;
    for (int64_t i = 0; i < n; i++) b_squared += (double)b[i] * b[i];
    int iterations = 0;
    /* The theory's bound for this goal is under 7 iterations for each point of a side. */
    for (float r_squared = INFINITY; r_squared > GOAL * GOAL * b_squared && iterations < 10 * side;) {
        cuda(cudaGraphLaunch(iterate, stream), "launching the graph");
        cuda(cudaMemcpy(&r_squared, residual, sizeof r_squared, cudaMemcpyDeviceToHost), "iterating");
        iterations += ITERATIONS_A_GRAPH;
    }
    cuda(cudaMemcpy(answer, x, (size_t)n * sizeof(float), cudaMemcpyDeviceToHost), "downloading");

    cudaGraphExecDestroy(iterate);
    cudaGraphDestroy(graph);
    matvec_release();
    advance_release();
    cudaStreamDestroy(stream);
    float *buffers[] = {matrix, x, q, r, p, residual};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) cudaFree(buffers[i]);
    return iterations;
}

int main(int count, char **arguments) {
    char *end = NULL;
    int64_t side = count > 1 ? strtol(arguments[1], &end, 10) : 150;
    if (count > 2 || (end && *end) || side < 1 || side > LARGEST_SIDE) {
        fprintf(stderr, "Usage: conjugate_gradient [SIDE], with SIDE from 1 to %d\n", LARGEST_SIDE);
        return 2;
    }
    cuda(cudaSetDevice(0), "no usable GPU");
    int64_t n = side * side;
    float *solution = malloc(3 * (size_t)n * sizeof(float));
    if (!solution) fail("allocating", "out of memory");
    float *b = solution + n, *x = b + n;
    poisson_problem(side, solution, b);

    int iterations = solve(side, b, x);

    double b_squared = 0, r_squared = 0, solution_squared = 0, error_squared = 0;
    for (int64_t i = 0; i < n; i++) {
        b_squared += pow(b[i], 2);
        r_squared += pow(b[i] - poisson_apply(side, x, i), 2);
        solution_squared += pow(solution[i], 2);
        error_squared += pow(x[i] - solution[i], 2);
    }
    double residual = sqrt(r_squared / b_squared), error = sqrt(error_squared / solution_squared);
    int right = residual <= RESIDUAL_LIMIT && error <= ERROR_LIMIT;
    printf("%lld unknowns, %d iterations: relative residual %.1e, relative error %.1e: %s\n", (long long)n, iterations,
           residual, error, right ? "right" : "WRONG");
    free(solution);
    return !right;
}
