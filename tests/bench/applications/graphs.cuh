// Timing CUDA graphs against each other.
#pragma once
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include <atrt.h>

#define REQUIRE(call) require(int(call), #call)

inline void require(int status, const char *call) {
    if (status == 0) return;
    fprintf(stderr, "%s gives %d. %s\n", call, status, atrt_last_error());
    exit(1);
}

// It synchronises with the default stream, which the copies below use.
inline cudaStream_t open_stream() {
    cudaDeviceProp gpu;
    cudaError_t status = cudaGetDeviceProperties(&gpu, 0);
    if (status != cudaSuccess) fprintf(stderr, "no usable GPU: %s\n", cudaGetErrorString(status)), exit(1);
    printf("On %s:\n", gpu.name);
    cudaStream_t stream;
    REQUIRE(cudaStreamCreate(&stream));
    return stream;
}

template <class T> struct Buffer {
    T *at;
    size_t count;

    explicit Buffer(size_t elements) : count(elements) { REQUIRE(cudaMalloc(&at, count * sizeof(T))); }
    template <class From> Buffer(const From *from, size_t elements) : Buffer(elements) {
        upload(std::vector<T>(from, from + count));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() { cudaFree(at); }

    void upload(const std::vector<T> &from) const {
        REQUIRE(cudaMemcpy(at, from.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    std::vector<float> download() const {
        std::vector<T> values(count);
        REQUIRE(cudaMemcpy(values.data(), at, count * sizeof(T), cudaMemcpyDeviceToHost));
        return {values.begin(), values.end()};
    }
};

using Work = std::function<void()>;

// The median microseconds that each work takes within a graph that repeats it. The graphs run in turn, each after
// `reset`, and `inspect` then sees what each leaves. A first direct call lets a library load and allocate.
inline std::vector<double> race(
    cudaStream_t stream, const std::vector<Work> &works, int repeats, const Work &reset = [] {},
    const std::function<void(size_t)> &inspect = [](size_t) {}) {
    constexpr int WARM_ROUNDS = 10, ROUNDS = 21;
    std::vector<cudaGraphExec_t> graphs(works.size());
    for (size_t i = 0; i < works.size(); i++) {
        cudaGraph_t graph;
        reset();
        works[i]();
        REQUIRE(cudaStreamSynchronize(stream));
        REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int k = 0; k < repeats; k++) works[i]();
        REQUIRE(cudaStreamEndCapture(stream, &graph));
        REQUIRE(cudaGraphInstantiateWithFlags(&graphs[i], graph, 0));
        REQUIRE(cudaGraphDestroy(graph));
    }

    cudaEvent_t start, end;
    REQUIRE(cudaEventCreate(&start) || cudaEventCreate(&end));
    std::vector<std::vector<float>> milliseconds(works.size(), std::vector<float>(WARM_ROUNDS + ROUNDS));
    for (int round = 0; round < WARM_ROUNDS + ROUNDS; round++)
        for (size_t i = 0; i < works.size(); i++) {
            reset();
            REQUIRE(cudaEventRecord(start, stream) || cudaGraphLaunch(graphs[i], stream) ||
                    cudaEventRecord(end, stream));
            REQUIRE(cudaEventSynchronize(end));
            REQUIRE(cudaEventElapsedTime(&milliseconds[i][round], start, end));
            if (round == 0) inspect(i);
        }
    REQUIRE(cudaEventDestroy(start) || cudaEventDestroy(end));

    std::vector<double> medians;
    for (size_t i = 0; i < works.size(); i++) {
        std::sort(milliseconds[i].begin() + WARM_ROUNDS, milliseconds[i].end());
        medians.push_back(1000.0 * milliseconds[i][WARM_ROUNDS + ROUNDS / 2] / repeats);
        REQUIRE(cudaGraphExecDestroy(graphs[i]));
    }
    return medians;
}
