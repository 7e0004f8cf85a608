// An iteration of the conjugate gradient example against the same in cuBLAS calls. Both keep their scalars on the
// device and run in a graph. The matrix is symmetric, so cuBLAS gets the faster of its two products.
#include <cmath>

#include <cublas_v2.h>

#include "advance_tuned.h"
#include "graphs.cuh"
#include "matvec_tuned.h"
#include "runtime/examples/conjugate_gradient/poisson.h"

// Few enough that neither grid has converged.
constexpr int ITERATIONS = 40;

enum Scalar { ONE, ZERO, R_SQUARED, NEW_R_SQUARED, CURVATURE, ALPHA, MINUS_ALPHA, BETA, SCALARS };

// cuBLAS cannot divide.
__global__ void find_alpha(float *scalars) {
    scalars[ALPHA] = scalars[R_SQUARED] / scalars[CURVATURE];
    scalars[MINUS_ALPHA] = -scalars[ALPHA];
}

__global__ void find_beta(float *scalars) {
    scalars[BETA] = scalars[NEW_R_SQUARED] / scalars[R_SQUARED];
    scalars[R_SQUARED] = scalars[NEW_R_SQUARED];
}

static double relative_distance(const std::vector<float> &got, const std::vector<float> &wanted) {
    double apart = 0, size = 0;
    for (size_t i = 0; i < got.size(); i++) apart += pow(got[i] - wanted[i], 2), size += pow(wanted[i], 2);
    return sqrt(apart / size);
}

static void compare(cudaStream_t stream, cublasHandle_t cublas, int side, double target) {
    const int n = side * side;
    std::vector<float> solution(n), b(n), first_scalars(SCALARS), answers[3];
    poisson_problem(side, solution.data(), b.data());
    double b_squared = 0;
    for (double element : b) b_squared += element * element;
    first_scalars[ONE] = 1;
    first_scalars[R_SQUARED] = float(b_squared);
    const Buffer<float> matrix(size_t(n) * n), x(n), r(n), p(n), q(n), scalars(SCALARS);
    REQUIRE(poisson_upload(side, matrix.at));
    float *s = scalars.at;

    auto ours = [&] {
        REQUIRE(matvec_run(1, n, n, p.at, matrix.at, q.at, stream));
        REQUIRE(advance_run(n, q.at, p.at, r.at, x.at, s + R_SQUARED, stream));
    };
    auto theirs = [&](cublasOperation_t operation) {
        REQUIRE(cublasSgemv(cublas, operation, n, n, s + ONE, matrix.at, n, p.at, 1, s + ZERO, q.at, 1));
        REQUIRE(cublasSdot(cublas, n, p.at, 1, q.at, 1, s + CURVATURE));
        find_alpha<<<1, 1, 0, stream>>>(s);
        REQUIRE(cublasSaxpy(cublas, n, s + ALPHA, p.at, 1, x.at, 1));
        REQUIRE(cublasSaxpy(cublas, n, s + MINUS_ALPHA, q.at, 1, r.at, 1));
        REQUIRE(cublasSdot(cublas, n, r.at, 1, r.at, 1, s + NEW_R_SQUARED));
        find_beta<<<1, 1, 0, stream>>>(s);
        REQUIRE(cublasSscal(cublas, n, s + BETA, p.at, 1));
        REQUIRE(cublasSaxpy(cublas, n, s + ONE, r.at, 1, p.at, 1));
    };
    auto reset = [&] {
        x.upload(std::vector<float>(n));
        r.upload(b);
        p.upload(b);
        scalars.upload(first_scalars);
    };
    std::vector<double> us = race(stream, {ours, [&] { theirs(CUBLAS_OP_N); }, [&] { theirs(CUBLAS_OP_T); }},
                                  ITERATIONS, reset, [&](size_t i) { answers[i] = x.download(); });
    REQUIRE(!(relative_distance(answers[0], answers[1]) < 1e-3 && relative_distance(answers[0], answers[2]) < 1e-3));
    double peer = std::min(us[1], us[2]);
    printf("%3d^2 unknowns: ours %.2f us an iteration, cuBLAS %.2f us, %.2fx (target %.1fx)\n", side, us[0], peer,
           peer / us[0], target);
}

int main() {
    cudaStream_t stream = open_stream();
    // Without a workspace of its own, cuBLAS would put allocations in the graph.
    const Buffer<char> workspace(32 << 20);
    cublasHandle_t cublas;
    REQUIRE(cublasCreate(&cublas) || cublasSetStream(cublas, stream) ||
            cublasSetWorkspace(cublas, workspace.at, workspace.count) ||
            cublasSetPointerMode(cublas, CUBLAS_POINTER_MODE_DEVICE));
    compare(stream, cublas, 150, 1);
    compare(stream, cublas, 32, 2);
    REQUIRE(cublasDestroy(cublas));
}
