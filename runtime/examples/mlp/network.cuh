// The network 16-256-128-16, with ReLU between the layers, as one kernel.
//
// Tiling: a block loads all the weights into registers once, then takes ROWS samples at a time through the layers.
// Activations stay in shared memory.
// Layout: x and y are [batch][16] floats. A layer's weights are [outputs][inputs], and the layers follow each other
// in `weights`, `biases` and `scales`.
// Limit: the weights must fit in one SM's registers.
//
// A precision P has the types Value and Sum, narrow() and widen() between Value and float, and SCALED.
#pragma once

constexpr int INPUTS = 16, WIDE = 256, NARROW = 128, OUTPUTS = 16;

template <class P> struct Parameters {
    const typename P::Value *weights;
    const float *biases, *scales; // scales only where P::SCALED

    __device__ Parameters after(int inputs, int outputs) const {
        return {weights + inputs * outputs, biases + outputs, P::SCALED ? scales + outputs : nullptr};
    }
    __device__ float scale(int output) const { return P::SCALED ? scales[output] : 1; }
};

// COUNT elements that move as one access.
template <class T, int COUNT> struct alignas(sizeof(T) * COUNT) Pack { T at[COUNT]; };

// The padding puts two neighbouring rows in different halves of the banks.
template <class P, int WIDTH> struct alignas(16) Activations {
    using Value = typename P::Value;
    Value at[ROWS][WIDTH + (WIDTH * sizeof(Value) >= 128 ? 64 / sizeof(Value) : 0)];

    __device__ void put(int row, int column, float value) { at[row][column] = P::narrow(fmaxf(value, 0)); }
};

struct Results {
    float *y;
    int rows;

    __device__ void put(int row, int column, float value) {
        if (row < rows) y[row * OUTPUTS + column] = value;
    }
};

// A Layer loads its thread's share of the parameters when it is made. apply() puts at least the first `rows` rows.
template <class P, template <class, int, int> class Layer>
__device__ __forceinline__ void forward(long long batch, const float *x, float x_scale, Parameters<P> given, float *y) {
    __shared__ Activations<P, INPUTS> inputs;
    __shared__ Activations<P, WIDE> wide;
    __shared__ Activations<P, NARROW> narrow;
    const Layer<P, INPUTS, WIDE> first(given);
    const Layer<P, WIDE, NARROW> second(given.after(INPUTS, WIDE));
    const Layer<P, NARROW, OUTPUTS> third(given.after(INPUTS, WIDE).after(WIDE, NARROW));

    for (long long start = blockIdx.x * (long long)ROWS; start < batch; start += gridDim.x * (long long)ROWS) {
        int rows = batch - start < ROWS ? int(batch - start) : ROWS;
        for (int i = threadIdx.x; i < ROWS * INPUTS; i += THREADS)
            inputs.at[i / INPUTS][i % INPUTS] = P::narrow(i < rows * INPUTS ? x_scale * x[start * INPUTS + i] : 0);
        __syncthreads();
        first.apply(inputs, wide, rows);
        __syncthreads();
        second.apply(wide, narrow, rows);
        __syncthreads();
        Results results = {y + start * OUTPUTS, rows};
        third.apply(narrow, results, rows);
    }
}

// The reference: a block of WIDE threads for each sample, and a thread for each output.
template <class P>
__device__ void forward_plain(long long batch, const float *x, float x_scale, Parameters<P> given, float *y) {
    using Sum = typename P::Sum;
    __shared__ typename P::Value values[WIDE];
    const int widths[] = {INPUTS, WIDE, NARROW, OUTPUTS}, own = threadIdx.x;
    for (long long sample = blockIdx.x; sample < batch; sample += gridDim.x) {
        float value = own < INPUTS ? x_scale * x[sample * INPUTS + own] : 0;
        Parameters<P> layer = given;
        for (int depth = 0; depth < 3; depth++) {
            int inputs = widths[depth], outputs = widths[depth + 1];
            if (own < inputs) values[own] = P::narrow(depth == 0 ? value : fmaxf(value, 0));
            __syncthreads();
            if (own < outputs) {
                Sum sum = 0;
                for (int k = 0; k < inputs; k++) sum += P::widen(values[k]) * P::widen(layer.weights[own * inputs + k]);
                value = fmaf(float(sum), layer.scale(own), layer.biases[own]);
            }
            __syncthreads();
            layer = layer.after(inputs, outputs);
        }
        if (own < OUTPUTS) y[sample * OUTPUTS + own] = value;
    }
}
