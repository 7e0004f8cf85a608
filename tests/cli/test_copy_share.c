/* The result table of a memory-bound family, here one from a temporary folder, on the fake GPU. */
#include <math.h>

#include "tests/support/support.h"

static void write_family(void) {
    assert_status(shell("mkdir -p families/doubling"), 0);
    write_file("families/doubling/twice.cu", "extern \"C\" __global__ void twice(int n, const float *x, float *y) {\n"
                                             "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                             "    if (i < n) y[i] = 2 * x[i];\n"
                                             "}\n");
    write_file("families/doubling/family.yaml", "dims: [n]\n"
                                                "args: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
                                                "reference: {source: twice.cu, entry: twice, grid: n, block: 1}\n"
                                                "general: {strategy: simple}\n"
                                                "strategies:\n"
                                                "  simple:\n"
                                                "    source: twice.cu\n"
                                                "    tune: {BLOCK: [64, 128]}\n"
                                                "    launch: {entry: twice, grid: 'cdiv(n, BLOCK)', block: BLOCK}\n");
    write_file("a.yaml", "kernel: doubling\nshapes: [{n: 10000}]\n");
}

static result tune(const char *flags) {
    return assert_status(shell("FAKE_CUDA='device: memory_mib=512; kernel twice: us=8' fake-gpu autotune --spec a.yaml "
                               "--templates families --json a.json %s",
                               flags),
                         0);
}

static void every_tune_shows_the_share_and_only_the_first_runs_candidates(void **state) {
    (void)state;
    write_family();
    for (int run = 0; run < 2; run++) {
        const char *table = tune("").out, *json = read_file("a.json");
        double copy_gb_s = json_real(json, "$.device.copy_gb_s");
        assert_contains(table, "GB/s  of copy");
        assert_contains(table, format("moves %.0f GB/s", copy_gb_s));
        assert_true(fabs(json_real(json, "$.shapes[0].gb_s") - 10) < 0.1);
        assert_true(fabs(json_real(json, "$.shapes[0].copy_share") * copy_gb_s - 10) < 0.5);
        assert_string_equal(json_at(json, "$.evaluated"), run ? "0" : "2");
        if (run) assert_string_equal(json_at(json, "$.compiled"), "0");
    }
    assert_lacks(tune("--arch sm_90 --estimate").out, "of copy");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_tune_shows_the_share_and_only_the_first_runs_candidates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
