/* What the matmul family offers on each architecture, and how it refuses the rest. */
#include <string.h>

#include "tests/support/support.h"

static result estimate(const char *options, const char *arch, const char *shape) {
    write_file("m.yaml", format("kernel: matmul\n%s\nshapes: {%s}\n", options, shape));
    return shell("autotune --spec m.yaml --arch %s --estimate --json -", arch);
}

static void what_the_target_lacks_is_refused_with_the_alternatives(void **state) {
    (void)state;
    static const struct {
        const char *options, *arch, *place, *cause, *alternative;
    } cases[] = {
        {"math: tf32", "sm_75", "m.yaml:2:7:", "on sm_75, tf32 does not exist", "dtype: f16"},
        {"dtype: f16\nstrategies: [wgmma]", "sm_87", "m.yaml:3:13:", "sm_87 lacks the strategy 'wgmma'", "skinny, mma"},
        {"dtype: f16\nstrategies: [wgmma]", "sm_100", "m.yaml:3:13:", "lacks the strategy", "mma"},
        {"dtype: bf16\nstrategies: [mma]", "sm_75", "m.yaml:3:13:", "lacks the strategy 'mma'", "tiled"},
        {"strategies: [mma]", "sm_90", "m.yaml:2:14:", "does not cover", "tiled, split_k"},
        {"dtype: f64\nstrategies: [wgmma]", "sm_90", "m.yaml:3:14:", "does not cover", "mma"},
        {"dtype: u16", "sm_90", "m.yaml:2:8:", "no dtype 'u16'", "f32, f16, bf16, i8, f64"},
        {"layout: row", "sm_90", "m.yaml:2:9:", "no layout 'row'", "nn, nt, tn, tt"},
        {"dtype: f16\nmath: tf32", "sm_90", "m.yaml:3:7:", "math: tf32 goes with", "dtype: f32"},
        {"dtype: f16\nout_dtype: i8", "sm_90", "m.yaml:3:12:", "an integer output", "f32, f16, bf16"},
        {"epilogue: |\n  float x = acc;\n  out = y;", "sm_87", "m.yaml:4:3:", "in the epilogue", "\"y\" is undefined"},
        {"epilogue: float x = acc;", "sm_87", "m.yaml:2:11:", "never assigns", "'out'"},
        {"args: {row: {type: f32, size: M}}", "sm_87", "m.yaml:2:8:", "has a meaning of its own", "'row'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *said = assert_status(estimate(cases[i].options, cases[i].arch, "M: 64, N: 64, K: 64"), 2).err;
        assert_contains(said, cases[i].place);
        assert_contains(said, cases[i].cause);
        assert_contains(said, cases[i].alternative);
    }
    assert_contains(assert_status(estimate("leading_dimensions: true", "sm_87", "M: 8, N: 8, K: 8, ldb: 7"), 2).err,
                    "a leading dimension is shorter");
    assert_false(file_exists("m_tuned.h"));
}

static void each_architecture_gets_the_best_that_it_has(void **state) {
    (void)state;
    static const struct {
        const char *options, *arch, *strategy;
    } cases[] = {
        {"dtype: f16", "sm_75", "mma"},
        {"dtype: bf16", "sm_75", "split_k"}, /* the CUDA cores, with stream-K for 3.2 waves of tiles */
        {"dtype: f64", "sm_75", "shared"},
        {"dtype: f32", "sm_87", "tiled"},
        {"math: tf32", "sm_87", "mma"},
        {"dtype: i8\nlayout: nt", "sm_87", "mma"},
        {"dtype: bf16\nlayout: tn", "sm_90", "wgmma"},
        {"math: tf32", "sm_90", "wgmma"},
        {"dtype: f64", "sm_90", "mma"},
        {"dtype: i8", "sm_90", "wgmma"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!is_sampled(i)) continue;
        const char *json = assert_status(estimate(cases[i].options, cases[i].arch, "M: 2048, N: 2048, K: 2048"), 0).out;
        /* wgmma_fit and wgmma_cluster count as wgmma. */
        assert_memory_equal(json_at(json, "$.shapes[0].config.strategy"), cases[i].strategy, strlen(cases[i].strategy));
        assert_string_equal(json_at(json, "$.shapes[0].spill_bytes"), "0");
    }
}

static void a_fallback_to_the_cuda_cores_still_serves_a_newer_gpu(void **state) {
    (void)state;
    assert_status(estimate("dtype: bf16", "sm_75", "M: 256, N: 256, K: 256"), 0);
    assert_contains(read_file("m_tuned.h"), "strategy=tiled");
    assert_lacks(read_file("m_tuned.h"), "guard arch");
}

static void options_add_their_dimensions_and_arguments_to_the_call(void **state) {
    (void)state;
    assert_status(estimate("dtype: i8\nout_dtype: f16\nbatched: true\nleading_dimensions: true\nstrategies: [naive]\n"
                           "args: {scale: {type: f32, size: N}, shift: {type: f32, value: 1}}\nepilogue: out = acc * "
                           "scale[col] + shift;",
                           "sm_87", "M: 8, N: 8, K: 8, batch: 2"),
                  0);
    assert_contains(read_file("m_tuned.h"), "m_run(int64_t M_arg, int64_t N_arg, int64_t K_arg, int64_t batch_arg, "
                                            "int64_t lda_arg, int64_t ldb_arg, int64_t ldc_arg, "
                                            "int64_t stride_a_arg, int64_t stride_b_arg, int64_t stride_c_arg, const "
                                            "int8_t *A_arg, const int8_t *B_arg, void *C_arg, "
                                            "const float *scale_arg, float shift_arg, atrt_stream");
}

static result estimate_with_arguments(const char *const *names, size_t count) {
    const char *args = "", *factors = "";
    for (size_t i = 0; i < count; i++) {
        args = format("%s  %s: {type: f32, size: N}\n", args, names[i]);
        factors = format("%s * %s[col]", factors, names[i]);
    }
    return estimate(format("dtype: f16\nstrategies: [wgmma]\nargs:\n%sepilogue: out = acc%s;", args, factors), "sm_90",
                    "M: 256, N: 256, K: 256");
}

static void an_argument_may_have_a_name_of_the_familys(void **state) {
    (void)state;
    const char *usual = assert_status(estimate_with_arguments((const char *const[]){"gain"}, 1), 0).out;
    /* A strategy's value, the family's, an option, an option's word, a packing's input, and a scratch buffer. */
    static const char *const names[] = {"room", "launching", "group", "nt", "scales", "flags"};
    const char *hidden = assert_status(estimate_with_arguments(names, COUNT(names)), 0).out;
    assert_string_equal(json_at(hidden, "$.shapes[0].config"), json_at(usual, "$.shapes[0].config"));
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_contains(read_file("m_tuned.h"), format("float *%s_arg", names[i]));
        assert_contains(read_file("m_tuned.h"), format("param %s\\n", names[i]));
    }
    assert_contains(read_file("m_tuned.h"), "scratch atrt_scratch_flags;");
    assert_contains(assert_status(estimate_with_arguments((const char *const[]){"C"}, 1), 2).err, "already in use");
}

static void an_epilogues_variable_may_have_the_name_of_a_macro_of_the_familys(void **state) {
    (void)state;
    assert_status(estimate("dtype: f16\nstrategies: [mma]\ntune: {BM: [32], BN: [32]}\n"
                           "epilogue: |\n  const int GROUP = 64, STREAM_K = 1;\n"
                           "  const float WEIGHTS[] = {1, 2};\n  out = acc * WEIGHTS[col / GROUP & STREAM_K];",
                           "sm_87", "M: 256, N: 256, K: 256"),
                  0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(what_the_target_lacks_is_refused_with_the_alternatives),
        TEST(each_architecture_gets_the_best_that_it_has),
        TEST(a_fallback_to_the_cuda_cores_still_serves_a_newer_gpu),
        TEST(options_add_their_dimensions_and_arguments_to_the_call),
        TEST(an_argument_may_have_a_name_of_the_familys),
        TEST(an_epilogues_variable_may_have_the_name_of_a_macro_of_the_familys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
