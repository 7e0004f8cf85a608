/* The matmul family on a real GPU. */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/gpu.h"

static void write_spec(const char *rest) { write_file("matmul.yaml", format("kernel: matmul\n%s\n", rest)); }

static void assert_all_right(const char *json) {
    assert_true(json_real(json, "$.evaluated") > 0);
    assert_string_equal(json_at(json, "$.statuses.ok"), json_at(json, "$.evaluated"));
}

static const char *device_fact(const char *name) {
    return json_at(shell("autotune devices --device 0 --json -").out, format("$.devices[0].%s", name));
}

static int gpu_arch(void) { return (int)strtol(device_fact("arch") + strlen("sm_"), NULL, 10); }

/* Each line of the shell's output is the arguments of one check_matmul.sh. */
static void check_cases(const char *listing) {
    if (shell("command -v compute-sanitizer").status != 0)
        printf("# note: compute-sanitizer is missing, so memcheck and racecheck are left out\n");
    result ran = shell("{ %s; } | xargs -L 1 -P $(nproc) '%s'", listing, source_path("tests/gpu/check_matmul.sh"));
    if (file_exists("failures")) fprintf(stderr, "%s", read_file("failures"));
    assert_status(ran, 0);
}

static void the_cuda_core_strategies_are_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    check_cases("for l in nn nt tn tt; do echo tiled f32 $l; echo split_k f32 $l; done;"
                "echo naive f32 nn; echo naive i8 tt fused; echo shared f32 nn; echo shared f64 tn strided;"
                "echo skinny f32 nn; echo skinny f16 nt strided; echo skinny i8 tt; echo skinny bf16 tn fused;"
                "echo split_k f32 nn fused; echo tiled f32 nt strided");
}

#define EVERY_LAYOUT(strategy, types)                                                                                  \
    "for t in " types "; do for l in nn nt tn tt; do echo " strategy " $t $l; done; done;"

static void mma_is_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    if (gpu_arch() < 80) SKIP_BECAUSE("this GPU lacks some of the types");
    check_cases(EVERY_LAYOUT(
        "mma", "f16 bf16 tf32 i8 f64") "echo mma f16 nn strided; echo mma f16 nt streams; echo mma i8 nt fused");
}

static void wgmma_is_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    if (gpu_arch() != 90) SKIP_BECAUSE("wgmma needs sm_90");
    check_cases(EVERY_LAYOUT(
        "wgmma", "f16 bf16 tf32 i8") "echo wgmma bf16 tn strided; echo wgmma f16 nn ranges; echo wgmma f16 nt fused;"
                                     "for t in f16 tf32 i8; do echo wgmma $t nt staged; done");
}

static void the_kernels_that_fit_a_shape_are_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    if (gpu_arch() != 90) SKIP_BECAUSE("wgmma needs sm_90");
    check_cases("for s in wgmma_fit wgmma_cluster; do"
                "  echo $s f16 nn; echo $s bf16 tt strided; echo $s tf32 nt; echo $s i8 nt fused; echo $s f16 nt fused;"
                "  echo $s f16 nt odd;"
                "done;"
                "echo wgmma_fit f16 nn stream_k; echo wgmma_fit f16 tn turns;"
                "echo mma f16 nn stream_k; echo split_k f32 nn stream_k");
}

static void the_code_for_orin_is_right_as_ptx(void **state) {
    (void)state;
    NEED_GPU();
    if (gpu_arch() < 87) SKIP_BECAUSE("this GPU cannot run compute_87");
    check_cases("for t in f16 bf16 tf32 i8 f64; do echo mma $t nn orin; done; echo mma i8 nt orin; echo tiled f32 nn "
                "orin; echo split_k f32 nn orin");
}

static void indexing_holds_past_two_billion_elements(void **state) {
    (void)state;
    NEED_GPU();
    if (strtod(device_fact("memory_bytes"), NULL) < 32e9 || gpu_arch() < 75) SKIP_BECAUSE("the GPU is too small");
    check_cases(format("echo tiled f32 nn large; echo mma f16 nt large%s",
                       gpu_arch() == 90 ? "; echo wgmma f16 nn large" : ""));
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
    assert_true(json_real(assert_status(shell("autotune bench --spec matmul.yaml --json -"), 0).out,
                          "$.shapes[1].roofline_us") > 0);
}

static void a_header_for_another_gpu_is_recompiled(void **state) {
    (void)state;
    NEED_GPU();
    bool is_orin = gpu_arch() == 87;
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
    write_file("plain.cu", "#define DTYPE f32\n#define OUT_DTYPE f32\n#define LAYOUT_NN 1\n#define BATCHED 0\n#define "
                           "SPEC_ARGS(...)\n#include \"matmul/reference.cu\"\n");
    write_file(
        "plain.yaml",
        format("source: plain.cu\ndims: [M, N, K]\nshapes: [{M: %d, N: %d, K: %d}]\ntolerance: 0\n"
               "args: {A: {type: f32, size: M * K, file: a.npy}, B: {type: f32, size: K * N, file: b.npy},"
               " C: {type: f32, size: M * N, role: out}}\n"
               "launch: {entry: matmul_reference, args: [M, N, K, 1, K, N, N, 0, 0, 0, A, B, C], grid: 3, block: 256}\n"
               "reference: {files: {C: c.npy}}\n",
               M, N, K));
    assert_string_equal(json_at(tune_spec("plain.yaml", ""), "$.shapes[0].serves_other_shapes"), "0");

    c[M - 1][N - 1] += 1e-5f;
    write_npy("c.npy", c[0], sizeof c / sizeof(float));
    assert_contains(assert_status(shell("autotune --spec plain.yaml"), 1).err, "1 of 1961 elements differ; C[1960]");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        TEST(the_cuda_core_strategies_are_right_and_clean),
        TEST(mma_is_right_and_clean),
        TEST(wgmma_is_right_and_clean),
        TEST(the_kernels_that_fit_a_shape_are_right_and_clean),
        TEST(the_code_for_orin_is_right_as_ptx),
        TEST(indexing_holds_past_two_billion_elements),
        TEST(a_second_run_does_nothing_and_the_header_serves_any_shape),
        TEST(a_header_for_another_gpu_is_recompiled),
        TEST(the_reference_agrees_with_the_cpu),
    };
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
