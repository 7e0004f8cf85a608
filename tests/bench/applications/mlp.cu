// The MLP example against three cuBLASLt products with fused bias and ReLU. Both run in a graph. In f16, cuBLASLt's
// chain reads and writes f16, while ours also converts from and to f32.
#include <cmath>

#include <cublasLt.h>
#include <cuda_fp16.h>

#include "graphs.cuh"
#include "mlp_f16_tuned.h"
#include "mlp_f32_tuned.h"
#include "mlp_i8_tuned.h"
extern "C" {
#include "runtime/examples/mlp/model.h"
}

constexpr int REPEATS = 100, CHOICES = 8, BATCHES[] = {1, 64, 4096};
constexpr size_t WORKSPACE_BYTES = 32 << 20;

static cudaStream_t stream;
static cublasLtHandle_t cublas;
static void *workspace;
static model net;

// cuBLASLt is column-major, so this is outputs x batch = transpose(inputs x outputs) * (inputs x batch).
template <class T> struct Layer {
    const Buffer<T> weights, biases, y;
    const T *x;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights_layout, x_layout, y_layout;
    cublasLtMatmulHeuristicResult_t choices[CHOICES];
    int best = 0;

    Layer(int batch, int inputs, int outputs, const float *given_weights, const float *given_biases, const T *from)
        : weights(given_weights, inputs * outputs), biases(given_biases, outputs), y(batch * outputs), x(from) {
        cudaDataType type = sizeof(T) == 2 ? CUDA_R_16F : CUDA_R_32F;
        cublasOperation_t transposed = CUBLAS_OP_T;
        cublasLtEpilogue_t epilogue = outputs == OUTPUTS ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_RELU_BIAS;
        REQUIRE(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        REQUIRE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));
        REQUIRE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
        REQUIRE(
            cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &biases.at, sizeof biases.at));
        REQUIRE(cublasLtMatrixLayoutCreate(&weights_layout, type, inputs, outputs, inputs) ||
                cublasLtMatrixLayoutCreate(&x_layout, type, inputs, batch, inputs) ||
                cublasLtMatrixLayoutCreate(&y_layout, type, outputs, batch, outputs));
        choose();
    }
    ~Layer() {
        for (cublasLtMatrixLayout_t layout : {weights_layout, x_layout, y_layout}) cublasLtMatrixLayoutDestroy(layout);
        cublasLtMatmulDescDestroy(operation);
    }

    cublasStatus_t run(int choice) const {
        const float one = 1, zero = 0;
        return cublasLtMatmul(cublas, operation, &one, weights.at, weights_layout, x, x_layout, &zero, y.at, y_layout,
                              y.at, y_layout, &choices[choice].algo, workspace, WORKSPACE_BYTES, stream);
    }

    void choose() {
        cublasLtMatmulPreference_t preference;
        int found = 0;
        REQUIRE(cublasLtMatmulPreferenceCreate(&preference) ||
                cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                     &WORKSPACE_BYTES, sizeof WORKSPACE_BYTES));
        REQUIRE(cublasLtMatmulAlgoGetHeuristic(cublas, operation, weights_layout, x_layout, y_layout, y_layout,
                                               preference, CHOICES, choices, &found));
        REQUIRE(cublasLtMatmulPreferenceDestroy(preference));
        std::vector<Work> works;
        for (int i = 0; i < found; i++) {
            if (run(i) != CUBLAS_STATUS_SUCCESS) continue;
            int kept = int(works.size());
            choices[kept] = choices[i];
            works.push_back([this, kept] { REQUIRE(run(kept)); });
        }
        REQUIRE(works.empty());
        std::vector<double> us = race(stream, works, REPEATS);
        best = int(std::min_element(us.begin(), us.end()) - us.begin());
    }
};

struct Problem {
    int batch;
    std::vector<float> samples;
    const Buffer<float> x, y;

    Problem(int size, const std::vector<float> &from)
        : batch(size), samples(from), x(from.data(), size * INPUTS), y(size * OUTPUTS) {}

    void check(const std::vector<float> &outputs, double limit) const {
        REQUIRE(!(model_error(&net, batch, samples.data(), outputs.data()) <= limit));
    }
};

struct Speed {
    double against_first, against_best;
};

template <class T> static Speed compare(const char *name, const Problem &given, const Work &ours, double limit) {
    const Buffer<T> x(given.samples.data(), given.batch * INPUTS);
    const float *weights = net.weights, *biases = net.biases;
    const Layer<T> first(given.batch, INPUTS, WIDE, weights, biases, x.at);
    const Layer<T> second(given.batch, WIDE, NARROW, weights += INPUTS * WIDE, biases += WIDE, first.y.at);
    const Layer<T> third(given.batch, NARROW, OUTPUTS, weights + WIDE * NARROW, biases + NARROW, second.y.at);
    auto chain = [&](bool best) {
        for (const Layer<T> *layer : {&first, &second, &third}) REQUIRE(layer->run(best ? layer->best : 0));
    };
    auto poison = [&] {
        REQUIRE(cudaMemset(given.y.at, 0xff, given.y.count * sizeof(float)) ||
                cudaMemset(third.y.at, 0xff, third.y.count * sizeof(T)));
    };
    std::vector<double> us = race(stream, {ours, [&] { chain(false); }, [&] { chain(true); }}, REPEATS, poison,
                                  [&](size_t i) { given.check(i ? third.y.download() : given.y.download(), limit); });
    printf("%-4s%6d%9.2f%9.2f%9.2f%14.2fx%13.2fx\n", name, given.batch, us[0], us[1], us[2], us[1] / us[0],
           us[2] / us[0]);
    return {us[1] / us[0], us[2] / us[0]};
}

static void print_mean(const char *name, const std::vector<Speed> &speeds) {
    Speed mean = {1, 1};
    for (Speed each : speeds) {
        mean.against_first *= pow(each.against_first, 1.0 / speeds.size());
        mean.against_best *= pow(each.against_best, 1.0 / speeds.size());
    }
    printf("%-4s%-33s%14.2fx%13.2fx\n", name, "geometric mean (target 1.1x)", mean.against_first, mean.against_best);
}

int main() {
    stream = open_stream();
    REQUIRE(cublasLtCreate(&cublas) || cudaMalloc(&workspace, WORKSPACE_BYTES));
    uint32_t seed = 1;
    model_make_up(&net, &seed);
    std::vector<float> samples(4096 * INPUTS);
    fill_random(samples.data(), samples.size(), 1, &seed);
    static quantised_model small;
    model_quantise(&net, samples.size() / INPUTS, samples.data(), &small);
    const Buffer<float> weights(net.weights, WEIGHTS), biases(net.biases, NEURONS);
    const Buffer<half> halves(net.weights, WEIGHTS);
    const Buffer<int8_t> bytes(small.weights, WEIGHTS);
    const Buffer<float> scales(small.scales, NEURONS), scaled_biases(small.biases, NEURONS);

    printf("Microseconds for a batch, beside cuBLASLt's first choice and the best of its first %d for each layer\n",
           CHOICES);
    printf("%-4s%6s%9s%9s%9s%15s%14s\n", "", "batch", "ours", "first", "best", "against first", "against best");
    std::vector<Speed> f32, f16;
    for (int batch : BATCHES) {
        const Problem given(batch, samples);
        float *x = given.x.at, *y = given.y.at;
        f32.push_back(compare<float>(
            "f32", given, [&] { REQUIRE(mlp_f32_run(batch, x, weights.at, biases.at, y, stream)); }, 1e-5));
        f16.push_back(compare<half>(
            "f16", given, [&] { REQUIRE(mlp_f16_run(batch, x, halves.at, biases.at, y, stream)); }, 5e-3));
        Work i8 = [&] {
            REQUIRE(mlp_i8_run(batch, x, small.x_scale, bytes.at, scales.at, scaled_biases.at, y, stream));
        };
        REQUIRE(cudaMemset(y, 0xff, given.y.count * sizeof(float)));
        printf("%-4s%6d%9.2f\n", "i8", batch, race(stream, {i8}, REPEATS)[0]);
        given.check(given.y.download(), 5e-2);
    }
    print_mean("f32", f32);
    print_mean("f16", f16);
}
