// Times the tuned headers beside CUB and cuBLAS, all in one way: interleaved, with a cold L2, behind a gate, as the
// median CUPTI span from the first start to the last end.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <functional>
#include <vector>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>
#include <cublas_v2.h>
#include <cupti.h>

#include "ours.h"

#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        if (int status = int(call)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s gives %d\n", __FILE__, __LINE__, #call, status);                                \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

constexpr int64_t SMALL = 1 << 20, LARGE = 100000000, FLUSH_BYTES = 256 << 20, WORKSPACE_BYTES = 64 << 20;
constexpr int ROUNDS = 31;

__global__ void stage_flush(uint4 *zeros, int64_t count) {
    unsigned seen = 0;
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        seen |= __ldcg(zeros + i).x;
    if (seen) zeros->y = seen;
}

// Long enough for the host to queue the work behind it.
__global__ void stage_gate() {
    for (long long start = clock64(); clock64() - start < 400000;) {
    }
}

// Uniform over [low, high), or random bits when the two are equal.
__global__ void stage_fill(float *values, int64_t count, float low, float high, uint64_t seed) {
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uint64_t x = (i + (seed << 32)) * 0x9e3779b97f4a7c15;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        values[i] = low == high ? __uint_as_float(x >> 32) : low + (high - low) * 0x1p-24f * (x >> 40);
    }
}

static uint64_t first_start, last_end;
static uint4 *zeros;

template <class Record> static void extend_span(const CUpti_Activity *any) {
    const Record *record = reinterpret_cast<const Record *>(any);
    first_start = std::min(first_start, record->start);
    last_end = std::max(last_end, record->end);
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = static_cast<uint8_t *>(malloc(*size = 1 << 16));
    *most_records = 0;
}

static void take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) extend_span<CUpti_ActivityMemset4>(record);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) extend_span<CUpti_ActivityMemcpy5>(record);
        else if (!strstr(reinterpret_cast<CUpti_ActivityKernel9 *>(record)->name, "stage_"))
            extend_span<CUpti_ActivityKernel9>(record);
    }
    free(buffer);
}

using Work = std::function<int()>;

static double time_once(const Work &work) {
    first_start = UINT64_MAX;
    last_end = 0;
    stage_flush<<<1024, 512>>>(zeros, FLUSH_BYTES / 16);
    stage_gate<<<1, 1>>>();
    CHECK(work());
    CHECK(cudaDeviceSynchronize());
    CHECK(cuptiActivityFlushAll(0));
    CHECK(last_end == 0);
    return (last_end - first_start) / 1e3;
}

static std::vector<double> medians(const std::vector<Work> &rivals) {
    std::vector<std::vector<double>> samples(rivals.size());
    for (int round = -2; round < ROUNDS; round++)
        for (size_t i = 0; i < rivals.size(); i++)
            if (double us = time_once(rivals[i]); round >= 0) samples[i].push_back(us);
    std::vector<double> result;
    for (std::vector<double> &times : samples) {
        std::sort(times.begin(), times.end());
        result.push_back(times[ROUNDS / 2]);
    }
    return result;
}

static double copy_gb_s;

static void compare(const char *name, int64_t n, int bytes_each, Work ours, const char *peer_name, Work peer) {
    std::vector<double> us = peer ? medians({ours, peer}) : medians({ours});
    double gb_s = double(n) * bytes_each / us[0] / 1e3;
    printf("%-26s %10lld %9.2f %7.0f %7.0f%%", name, (long long)n, us[0], gb_s, 100 * gb_s / copy_gb_s);
    if (peer) printf("  %-7s %9.2f %7.3fx", peer_name, us[1], us[1] / us[0]);
    printf("\n");
}

static float *floats(int64_t count) {
    float *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(float)));
    return memory;
}

static void fill(float *values, float low, float high) {
    static uint64_t seed;
    stage_fill<<<1024, 512>>>(values, LARGE, low, high, ++seed);
}

struct Add {
    __device__ float operator()(float a, float b) const { return a + b; }
};

int main() {
    float *a = floats(LARGE), *b = floats(LARGE), *c = floats(LARGE), *workspace = floats(WORKSPACE_BYTES / 4);
    size_t room = WORKSPACE_BYTES;
    zeros = reinterpret_cast<uint4 *>(floats(FLUSH_BYTES / 4));
    CHECK(cudaMemset(zeros, 0, FLUSH_BYTES));
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
    for (auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY})
        CHECK(cuptiActivityEnable(kind));

    fill(a, -1, 1);
    fill(b, -1, 1);
    copy_gb_s = 8e-3 * LARGE / medians({[&] { return cudaMemcpyAsync(c, a, 4 * LARGE, cudaMemcpyDeviceToDevice); }})[0];
    printf("cudaMemcpy moves %.0f GB/s\n%-26s %10s %9s %7s %8s  %-7s %9s %8s\n", copy_gb_s, "work", "n", "us", "GB/s",
           "of copy", "peer", "us", "vs peer");
    for (int n : {SMALL, LARGE}) {
        compare(
            "vector add", n, 12, [&] { return our_add(n, a, b, c); }, "CUB",
            [&] { return cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, n, Add()); });
        compare(
            "dot", n, 8, [&] { return our_dot(n, a, b, c); }, "cuBLAS",
            [&] { return cublasSdot(blas, n, a, 1, b, 1, c); });
        compare(
            "sum", n, 4, [&] { return our_sum(n, a, c); }, "CUB",
            [&] { return cub::DeviceReduce::Sum(workspace, room, a, c, n); });
        compare(
            "exclusive scan", n, 8, [&] { return our_scan(n, a, c); }, "CUB",
            [&] { return cub::DeviceScan::ExclusiveSum(workspace, room, a, c, n); });
    }

    const uint8_t *bytes = reinterpret_cast<uint8_t *>(a);
    const uint16_t *halves = reinterpret_cast<uint16_t *>(a);
    uint32_t *counts = reinterpret_cast<uint32_t *>(c);
    auto compare_u8 = [&](const char *name, int n) {
        compare(
            name, n, 1, [&] { return our_histogram_u8(n, bytes, counts); }, "CUB",
            [&] { return cub::DeviceHistogram::HistogramEven(workspace, room, bytes, counts, 257, 0, 256, n); });
    };
    auto compare_u16 = [&](const char *name, int n) {
        compare(
            name, n, 2, [&] { return our_histogram_u16(n, halves, counts); }, "CUB",
            [&] { return cub::DeviceHistogram::HistogramEven(workspace, room, halves, counts, 4097, 0, 65536, n); });
    };
    fill(a, 0, 0);
    compare_u8("histogram u8", SMALL);
    compare_u8("histogram u8", LARGE);
    compare_u16("histogram u16", LARGE);
    CHECK(cudaMemset(a, 7, 2 * LARGE));
    compare_u8("histogram u8, constant", LARGE);
    compare_u16("histogram u16, constant", LARGE);

    float *call = floats(LARGE), *put = floats(LARGE);
    fill(a, 5, 100);
    fill(b, 5, 100);
    fill(c, 0.25f, 10);
    compare(
        "Black-Scholes", LARGE, 20, [&] { return our_black_scholes(LARGE, a, b, c, call, put); }, "", nullptr);
}
