/* The matmul family on a real GPU. */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/gpu.h"

static void write_spec(const char *rest) { write_file("matmul.yaml", format("kernel: matmul\n%s\n", rest)); }

static void assert_all_right(const char *json) {
    assert_true(json_real(json, "$.evaluated") > 0);
    assert_string_equal(json_at(json, "$.statuses.ok"), json_at(json, "$.evaluated"));
}

static void every_strategy_is_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    static const char *const strategies[] = {"naive", "shared", "tiled", "split_k"};
    bool has_sanitizer = shell("command -v compute-sanitizer").status == 0;
    if (!has_sanitizer) printf("# note: compute-sanitizer is missing, so memcheck and racecheck are left out\n");
    for (size_t i = 0; i < COUNT(strategies); i++) {
        write_spec(format("strategies: [%s]\nshapes: [{M: 132, N: 292, K: 1236}]", strategies[i]));
        assert_all_right(tune_spec("matmul.yaml", "--strategy random --max-evals 32"));
        build_client("check_matmul");
        assert_status(shell("./check_matmul random 30"), 0);
        assert_contains(assert_status(shell("./check_matmul shape 132 292 1236"), 0).out,
                        format("exact: strategy=%s", strategies[i]));
        if (has_sanitizer)
            assert_status(
                shell("export ONE_CALL=1; compute-sanitizer --error-exitcode 9 ./check_matmul shape 132 292 1236 & "
                      "compute-sanitizer --tool racecheck --error-exitcode 9 ./check_matmul shape 132 292 1236 && wait "
                      "$!"),
                0);
    }
}

static void a_second_run_does_nothing_and_the_header_serves_any_shape(void **state) {
    (void)state;
    NEED_GPU();
    write_spec("shapes: [{M: 128, N: 128, K: 128}, {M: 1000, N: 1000, K: 1000}]");
    const char *first = tune_spec("matmul.yaml", "--max-evals 12"), *header = read_file("matmul_tuned.h");
    assert_all_right(first);
    assert_true(json_real(first, "$.shapes[1].naive_us") > 0);
    const char *second = tune_spec("matmul.yaml", "--max-evals 12");
    assert_string_equal(json_at(second, "$.compiled"), "0");
    assert_string_equal(json_at(second, "$.evaluated"), "0");
    assert_string_equal(read_file("matmul_tuned.h"), header);

    build_client("check_matmul");
    assert_status(shell("./check_matmul random 60"), 0);
    if (json_real(shell("autotune devices --device 0 --json -").out, "$.devices[0].memory_bytes") > 12e9)
        assert_status(shell("./check_matmul large"), 0);
    else printf("# note: the GPU is too small for more than 2^31 elements\n");
    assert_true(json_real(assert_status(shell("autotune bench --spec matmul.yaml --json -"), 0).out,
                          "$.shapes[1].roofline_us") > 0);
}

static void a_header_for_another_gpu_is_recompiled(void **state) {
    (void)state;
    NEED_GPU();
    bool is_orin =
        strcmp(json_at(shell("autotune devices --device 0 --json -").out, "$.devices[0].arch"), "sm_87") == 0;
    write_spec("shapes: [{M: 512, N: 512, K: 512}]");
    tune_spec("matmul.yaml", is_orin ? "--arch sm_86" : "--arch sm_87");
    build_client("check_matmul");
    assert_contains(assert_status(shell("./check_matmul shape 512 512 512"), 0).out, "estimated, recompiled");
    assert_status(shell("./check_matmul random 20"), 0);
}

static void write_npy(const char *path, const float *values, size_t count) {
    text file = {0};
    text_add(&file, "\x93NUMPY\x01\x00\x76\x00", 10);
    text_print(&file, "%-117s\n", format("{'descr': '<f4', 'fortran_order': False, 'shape': (%zu,), }", count));
    text_add(&file, values, count * sizeof *values);
    write_bytes(path, file.bytes, file.size);
    text_free(&file);
}

/* The reference runs as an own kernel, against files that the CPU wrote. */
static void the_reference_agrees_with_the_cpu(void **state) {
    (void)state;
    NEED_GPU();
    enum { M = 37, N = 53, K = 1001 };
    static float a[M][K], b[K][N], c[M][N];
    unsigned short seed[3] = {4, 5, 6};
    for (int k = 0; k < K; k++) {
        for (int i = 0; i < M; i++) a[i][k] = (float)(erand48(seed) - 0.5);
        for (int j = 0; j < N; j++) b[k][j] = (float)(erand48(seed) - 0.5);
    }
    for (int i = 0; i < M * N; i++) {
        double sum = 0;
        for (int k = 0; k < K; k++) sum += (double)a[i / N][k] * b[k][i % N];
        c[i / N][i % N] = (float)sum;
    }
    write_npy("a.npy", a[0], sizeof a / sizeof(float));
    write_npy("b.npy", b[0], sizeof b / sizeof(float));
    write_npy("c.npy", c[0], sizeof c / sizeof(float));
    write_file("plain.yaml",
               format("source: '%s'\ndims: [M, N, K]\nshapes: [{M: %d, N: %d, K: %d}]\ntolerance: 0\n"
                      "args: {A: {type: f32, size: M * K, file: a.npy}, B: {type: f32, size: K * N, file: b.npy},"
                      " C: {type: f32, size: M * N, role: out}}\n"
                      "launch: {entry: matmul_reference, grid: 3, block: 256}\nreference: {files: {C: c.npy}}\n",
                      source_path("templates/matmul/reference.cu"), M, N, K));
    assert_string_equal(json_at(tune_spec("plain.yaml", ""), "$.shapes[0].serves_other_shapes"), "0");

    c[M - 1][N - 1] += 1e-5f;
    write_npy("c.npy", c[0], sizeof c / sizeof(float));
    assert_contains(assert_status(shell("autotune --spec plain.yaml"), 1).err, "1 of 1961 elements differ; C[1960]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_strategy_is_right_and_clean),
        TEST(a_second_run_does_nothing_and_the_header_serves_any_shape),
        TEST(a_header_for_another_gpu_is_recompiled),
        TEST(the_reference_agrees_with_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
