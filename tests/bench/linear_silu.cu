// The header of specs/linear_silu.yaml against cuBLASLt's first choice with its bias epilogue, followed by a separate
// activation kernel. Both are timed in turn as the tuner times: CUPTI's span, behind a gate, with a cold L2.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include <cublasLt.h>
#include <cuda_fp16.h>
#include <cupti.h>

#include "linear_silu_tuned.h"

#define REQUIRE(call)                                                                                                  \
    if (int status = int(call)) return fprintf(stderr, "%s gives %d\n", #call, status), exit(1)

__global__ void stage_fill(half *to, size_t count, unsigned seed) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        unsigned bits = (unsigned(i) + seed) * 2654435761u;
        bits = (bits ^ bits >> 15) * 2246822519u;
        to[i] = float(bits >> 8) * 0x1p-23f - 1;
    }
}

__global__ void stage_flush(uint4 *zeros, size_t count) {
    unsigned seen = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        seen |= __ldcg(&zeros[i]).x;
    if (seen) zeros[0].y = seen;
}

// Long enough for the host to queue all that follows.
__global__ void stage_gate() {
    for (long long start = clock64(); clock64() - start < 1000000;) {
    }
}

__global__ void silu(uint4 *values, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    uint4 packed = values[i];
    half *eight = reinterpret_cast<half *>(&packed);
    for (int k = 0; k < 8; k++) eight[k] = float(eight[k]) / (1.0f + expf(-float(eight[k])));
    values[i] = packed;
}

static uint64_t first_start, last_end;

static void lend(uint8_t **buffer, size_t *size, size_t *most) {
    *size = 1 << 18;
    *buffer = static_cast<uint8_t *>(malloc(*size));
    *most = 0;
}

static void take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        const auto *kernel = reinterpret_cast<CUpti_ActivityKernel4 *>(record);
        if (strstr(kernel->name, "stage_")) continue;
        first_start = std::min(first_start, kernel->start);
        last_end = std::max(last_end, kernel->end);
    }
    free(buffer);
}

static half *random_halves(size_t count, unsigned seed) {
    half *made;
    cudaMalloc(&made, count * sizeof(half));
    stage_fill<<<256, 256>>>(made, count, seed);
    return made;
}

static void compare(int64_t m, int64_t n, int64_t k, void *zeros, size_t zero_bytes, void *workspace,
                    size_t workspace_bytes, double *log_sum) {
    half *a = random_halves(m * k, 1), *b = random_halves(n * k, 77777777), *bias = random_halves(n, 333333333);
    half *c[] = {random_halves(m * n, 4), random_halves(m * n, 5)};
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a_layout, b_layout, c_layout;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t choice;
    cublasOperation_t transposed = CUBLAS_OP_T;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    int found = 0;
    float one = 1, zero = 0;
    REQUIRE(cublasLtCreate(&handle) || cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    REQUIRE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));
    REQUIRE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    REQUIRE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
    REQUIRE(cublasLtMatrixLayoutCreate(&a_layout, CUDA_R_16F, k, m, k) ||
            cublasLtMatrixLayoutCreate(&b_layout, CUDA_R_16F, k, n, k) ||
            cublasLtMatrixLayoutCreate(&c_layout, CUDA_R_16F, n, m, n));
    REQUIRE(cublasLtMatmulPreferenceCreate(&preference) ||
            cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
                                                 sizeof workspace_bytes));
    REQUIRE(cublasLtMatmulAlgoGetHeuristic(handle, operation, b_layout, a_layout, c_layout, c_layout, preference, 1,
                                           &choice, &found) ||
            !found);

    std::vector<double> us[2];
    for (int turn = 0; turn < 2 * 41; turn++) {
        first_start = UINT64_MAX, last_end = 0;
        stage_flush<<<1024, 256>>>(static_cast<uint4 *>(zeros), zero_bytes / 16);
        stage_gate<<<1, 1>>>();
        if (turn % 2) {
            REQUIRE(linear_silu_run(m, n, k, a, b, c[1], bias, nullptr));
        } else {
            REQUIRE(cublasLtMatmul(handle, operation, &one, b, b_layout, a, a_layout, &zero, c[0], c_layout, c[0],
                                   c_layout, &choice.algo, workspace, workspace_bytes, nullptr));
            silu<<<(m * n / 8 + 255) / 256, 256>>>(reinterpret_cast<uint4 *>(c[0]), m * n / 8);
        }
        REQUIRE(cudaDeviceSynchronize() || cuptiActivityFlushAll(0) || last_end == 0);
        us[turn % 2].push_back(double(last_end - first_start) / 1000);
    }

    std::vector<half> results[2];
    for (int i = 0; i < 2; i++) {
        results[i].resize(m * n);
        REQUIRE(cudaMemcpy(results[i].data(), c[i], m * n * sizeof(half), cudaMemcpyDeviceToHost));
        std::sort(us[i].begin(), us[i].end());
    }
    for (int64_t i = 0; i < m * n; i += 7)
        REQUIRE(!(fabsf(float(results[0][i]) - float(results[1][i])) <= 0.01f + 0.005f * fabsf(results[0][i])));
    double theirs = us[0][20], ours = us[1][20];
    printf("%ldx%ldx%ld: ours %.2f us, cuBLASLt and activation %.2f us, %.2fx\n", m, n, k, ours, theirs, theirs / ours);
    *log_sum += log(theirs / ours);
}

static void run() {
    const size_t zero_bytes = 128 << 20, workspace_bytes = 32 << 20;
    void *zeros, *workspace;
    REQUIRE(cudaMalloc(&zeros, zero_bytes) || cudaMemset(zeros, 0, zero_bytes) ||
            cudaMalloc(&workspace, workspace_bytes));
    REQUIRE(cuptiActivityRegisterCallbacks(lend, take) || cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    const int64_t shapes[][3] = {{1, 128, 256}, {64, 128, 256}, {4096, 128, 256}, {8192, 3072, 768}};
    double log_sum = 0;
    for (const int64_t *shape : shapes)
        compare(shape[0], shape[1], shape[2], zeros, zero_bytes, workspace, workspace_bytes, &log_sum);
    printf("Geometric mean: %.2fx\n", exp(log_sum / 4));
}

int main() { run(); }
