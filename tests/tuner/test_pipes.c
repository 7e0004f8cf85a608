/* The roof of the pipe that a kernel uses, and a clock that falls during a final. */
#include <math.h>

#include "gen/read/load.h"
#include "tests/support/rig.h"
#include "tuner/protocol/pipes.h"

/* At 2048 multiply-adds a cycle on 132 SMs, these operations take 100 us. */
#define TENSOR_WORK "tune: {BLOCK: [32]}\nreference: none\noperations: 107053056000\n"
#define HOPPER "device: pipe_lanes=2048; "

static const char *pipe_for(const char *lines) {
    write_file("spec.yaml", lines);
    diagnostic error;
    spec_t *spec = spec_load("spec.yaml", &(template_path){0}, &error);
    if (!spec) fail_msg("%s", error.message);
    pipe_id id = pipe_of(spec);
    spec_destroy(spec);
    return pipes[id].name;
}

static const char *matmul_pipe(const char *lines) {
    return pipe_for(format("kernel: matmul\nshapes: [{M: 8, N: 8, K: 8}]\n%s", lines));
}

static const char *own_pipe(const char *type, const char *source) {
    write_file("own.cu", source);
    return pipe_for(format("source: own.cu\nargs: {x: {type: %s, size: n}, y: {type: f32, size: n, role: out}}\n"
                           "launch: {entry: k, grid: 1, block: 1}\nreference: none\noperations: n\nshapes: {n: 1}\n",
                           type));
}

static void a_specs_pipe_follows_its_type_and_its_instructions(void **state) {
    (void)state;
    assert_string_equal(matmul_pipe("dtype: f32\n"), "f32");
    assert_string_equal(matmul_pipe("dtype: f32\nmath: tf32\n"), "tensor_tf32");
    assert_string_equal(matmul_pipe("dtype: bf16\n"), "tensor_f16");
    assert_string_equal(matmul_pipe("dtype: f16\nstrategies: [tiled]\n"), "f32");
    assert_string_equal(matmul_pipe("dtype: i8\n"), "tensor_i8");
    assert_string_equal(matmul_pipe("dtype: f64\n"), "tensor_f64");
    assert_string_equal(matmul_pipe("dtype: f64\nstrategies: [shared]\n"), "f64");
    assert_string_equal(matmul_pipe("dtype: f16\nstrategies: [wgmma]\n"), "tensor_f16");
    assert_string_equal(own_pipe("f32", "wmma::mma_sync(c, a, b, c);"), "tensor_f16");
    assert_string_equal(own_pipe("f16", "// no mma.sync here\n__hfma2(a, b, c);"), "half2");
    assert_string_equal(own_pipe("i8", "__dp4a(a, b, c);"), "dp4a");
}

static void a_tensor_core_kernel_is_held_against_the_tensor_cores(void **state) {
    (void)state;
    write_twice(TENSOR_WORK);
    assert_status(shell("echo '#define MULTIPLY \"mma.sync.aligned\"' >>kernels.cu"), 0);
    const char *script = HOPPER "kernel tuned: us=400; cupti: denied";
    tuned(script, "");
    result ran = assert_status(on_fake(script, "autotune bench --spec twice.yaml --json r.json"), 0);
    assert_contains(ran.err, "of 16-bit tensor-core multiply-adds");
    assert_json(read_file("r.json"), "$.device.pipe", "tensor_f16");
    assert_true(fabs(json_real(read_file("r.json"), "$.shapes[0].roofline_us") - 100) < 3);
    const char *said = assert_status(on_fake(script, "autotune explain --spec twice.yaml"), 0).out;
    assert_contains(said, "At 25% of the roofline");
    assert_status(shell("autotune merge autotune.db --db all.db && autotune report --db all.db"), 0);
    assert_contains(read_file("report.html"), "16-bit tensor-core multiply-adds at 1.07 PFLOP/s");
}

static void a_kernel_far_above_its_roof_is_not_called_limited_by_it(void **state) {
    (void)state;
    write_twice(TENSOR_WORK);
    const char *script = HOPPER "kernel tuned: us=400; cupti: denied";
    tuned(script, "");
    assert_contains(on_fake(script, "autotune explain --spec twice.yaml").out, "that roof is not this kernel's");
}

static void a_clock_that_falls_during_a_final_is_reported_and_stored(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32, 64]}\n");
    result ran = assert_status(on_fake("", "autotune --spec twice.yaml --db steady.db --json r.json"), 0);
    assert_lacks(ran.out, "clock fell");
    assert_true(json_real(read_file("r.json"), "$.shapes[0].clock_share") > 0.99);
    ran = on_fake("kernel tuned block=64: slows_clock=1.25", "autotune --spec twice.yaml --strategy exhaustive");
    assert_contains(assert_status(ran, 0).out, "The clock fell to 80% while n=1000 was timed");
    const char *json = assert_status(shell("autotune emit --spec twice.yaml --json -"), 0).out;
    assert_true(fabs(json_real(json, "$.shapes[0].clock_share") - 0.8) < 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_specs_pipe_follows_its_type_and_its_instructions),
        TEST(a_tensor_core_kernel_is_held_against_the_tensor_cores),
        TEST(a_kernel_far_above_its_roof_is_not_called_limited_by_it),
        TEST(a_clock_that_falls_during_a_final_is_reported_and_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
