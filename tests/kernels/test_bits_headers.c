/* matmul with fewer bits, as users meet it: headers that pack and run, the tuner's check, and bad specs. */
#include "tests/support/host.h"
#include "tests/support/rig.h"

static void check_header(const char *arguments) {
    result ran = shell("host-gpu '%s' host %s", source_path("tests/gpu/check_bits.sh"), arguments);
    if (file_exists("failures")) fprintf(stderr, "%s", read_file("failures"));
    assert_status(ran, 0);
}

static void a_header_packs_weights_and_multiplies_by_them(void **state) {
    (void)state;
    NEED_HOST_RUNNER();
    check_header("quantised_mma f16 u4 64 1");
    check_header("quantised_mma bf16 i8 channel 1");
}

static void a_python_module_packs_weights_into_bytes(void **state) {
    (void)state;
    NEED_HOST_RUNNER();
    NEED_PYTHON();
    write_file("linear.yaml", "kernel: matmul\ndtype: f16\nlayout: nt\nweights: u4\nshapes: [{M: 1, N: 2, K: 2}]\n");
    assert_status(shell("host-gpu autotune --spec linear.yaml --arch sm_87 --estimate --python linear.py"), 0);
    assert_status(shell("PYTHONPATH=. host-gpu python3 '%s'", source_path("tests/kernels/pack_from_python.py")), 0);
}

static void split_is_as_accurate_as_f32_on_all_data(void **state) {
    (void)state;
    NEED_HOST_RUNNER();
    check_header("mma split");
    check_header("tiled split");
}

/* One thread adds all of K here, so only the second shape is past the 64 terms that need no runs. */
static void under_split_a_short_sum_takes_the_kernel_of_plain_f32(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    write_file("split.yaml", "kernel: matmul\nmath: split\nstrategies: [tiled]\nshapes: [{M: 16, N: 32, K: [64, 68]}]\n"
                             "tune: {SLICES: [1]}\n");
    assert_status(on_fake("", "autotune --spec split.yaml --max-evals 1"), 0);
    assert_true(count_lines("calls", "matmul_tiled .* arg0=16 arg1=32 arg2=64 ") > 0);
    assert_int_equal(count_lines("calls", "matmul_tiled_in_runs .* arg2=64 "), 0);
    assert_true(count_lines("calls", "matmul_tiled_in_runs .* arg0=16 arg1=32 arg2=68 ") > 0);
}

/* Without its low half, a factor has the 11 bits of tf32. */
static void the_tuner_rejects_tf32_under_split(void **state) {
    (void)state;
    NEED_HOST_RUNNER();
    write_file("split.yaml", "kernel: matmul\nmath: split\nstrategies: [mma]\nshapes: [{M: 16, N: 16, K: 256}]\n"
                             "tune: {BM: [16], BN: [16], SLICES: [8], STAGES: [2], SPLITS: [1], ALIGNED: [1]}\n");
    assert_status(shell("mkdir -p mutant/common/tile && sed 's/low = narrow<f16>(.*/low = {};/' '%s' "
                        ">mutant/common/tile/halved.cuh",
                        source_path("templates/common/tile/halved.cuh")),
                  0);
    result ran = shell("host-gpu autotune --spec split.yaml --templates mutant");
    assert_int_not_equal(ran.status, 0);
    assert_contains(ran.err, "elements differ");
    assert_false(file_exists("split_tuned.h"));
}

static void bad_specs_name_the_alternatives(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {"dtype: e4m3", "on sm_87, fp8 products do not exist; use dtype: i8"},
        {"dtype: f16\nlayout: nt\nweights: u4\ngroup: 128", "'group' does not divide K; choose one that does"},
        {"dtype: f16\nlayout: nt\nweights: u4\ngroup: 48", "choose from: 16, 32, 64, a multiple of 128, channel"},
        {"dtype: f16\nweights: u4", "add layout: nt"},
        {"layout: nt\nweights: i8", "go with dtype: f16 or dtype: bf16"},
        {"dtype: f16\ngroup: 64", "'group' goes with weights"},
        {"dtype: f16\nmath: split", "math: split goes with dtype: f32"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        write_file("bad.yaml", format("kernel: matmul\n%s\nshapes: [{M: 8, N: 8, K: 192}]\n", faults[i][0]));
        assert_contains(assert_status(shell("autotune check --spec bad.yaml --arch sm_87"), 2).err, faults[i][1]);
    }
}

static void an_epilogue_may_still_use_the_new_names(void **state) {
    (void)state;
    write_file("old.yaml",
               "kernel: matmul\nstrategies: [naive]\nshapes: [{M: 8, N: 8, K: 8}]\n"
               "args: {weights: {type: f32, size: N}, group: {type: i32, value: 1}, scales: {type: f32, size: M},"
               " channel: {type: f32, value: 1}, split: {type: f32, value: 1}}\n"
               "epilogue: out = acc * weights[col] * scales[row] + group + channel + split;\n");
    assert_status(shell("autotune --spec old.yaml --arch sm_87 --estimate"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_header_packs_weights_and_multiplies_by_them),
        TEST(a_python_module_packs_weights_into_bytes),
        TEST(split_is_as_accurate_as_f32_on_all_data),
        TEST(under_split_a_short_sum_takes_the_kernel_of_plain_f32),
        TEST(the_tuner_rejects_tf32_under_split),
        TEST(bad_specs_name_the_alternatives),
        TEST(an_epilogue_may_still_use_the_new_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
