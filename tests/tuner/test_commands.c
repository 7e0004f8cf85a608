/* The matmul family beside its baseline, `bench` and `devices`. */
#include "tests/support/rig.h"

#define BASELINE "kernel cublas_matmul_first: us=8; kernel cublas_matmul_second: us=6; kernel matmul_naive: us=40; "

static void write_product(void) {
    write_file("product.yaml", "kernel: matmul\n"
                               "strategies: [tiled, split_k]\n"
                               "tune: {BM: [64], BN: [64], TM: [8], TN: [8], SLICES: [1], BK: [16], STAGES: [3],\n"
                               "       TRANSPOSE: [1], ORDER: [0], VEC: [4], SPLITS: [4]}\n"
                               "shapes: [{M: 64, N: 64, K: 256}]\n");
}

static const char *succeeds(const char *script, const char *command) {
    return assert_status(on_fake(script, command), 0).out;
}

static void a_family_is_tuned_beside_its_baseline_and_serves_every_shape(void **state) {
    (void)state;
    write_product();
    const char *json = succeeds(BASELINE "kernel matmul_partial: us=3; kernel matmul_sum: us=1",
                                "autotune --spec product.yaml --strategy exhaustive --json -");
    assert_json(json, "$.shapes[0].config.strategy", "split_k");
    assert_float_equal(json_real(json, "$.shapes[0].time_us"), 4, 0.001);
    assert_float_equal(json_real(json, "$.shapes[0].naive_us"), 40, 0.001);
    assert_float_equal(json_real(json, "$.shapes[0].baseline.default_us"), 8, 0.001);
    assert_float_equal(json_real(json, "$.shapes[0].baseline.best_us"), 6, 0.001);
    build_fake_client("product");
    assert_contains(succeeds("", "./product 64 64 256"), "exact: strategy=split_k");
    assert_contains(succeeds("", "./product 130 293 237"), "VEC=1");
    assert_contains(succeeds("", "./product 1 1 1"), "general: ");
    assert_contains(succeeds("", "./product 0 5 5"), "empty");
}

static void the_shortest_budget_still_tries_what_the_estimate_favours(void **state) {
    (void)state;
    write_file("deep.yaml", "kernel: matmul\n"
                            "strategies: [tiled, split_k]\n"
                            "tune: {BM: [64], BN: [64], TM: [8], TN: [8], SLICES: [1], BK: [16], STAGES: [3],\n"
                            "       TRANSPOSE: [1], ORDER: [0], VEC: [4], SPLITS: [16]}\n"
                            "shapes: [{M: 8, N: 8, K: 4096}]\n");
    const char *json = succeeds("kernel matmul_partial: us=3; kernel matmul_sum: us=1",
                                "autotune --spec deep.yaml --budget 1ms --json -");
    assert_json(json, "$.evaluated", "2");
    assert_json(json, "$.shapes[0].config.strategy", "split_k");
}

static void the_shortest_budget_still_tries_the_nearest_shapes_winner(void **state) {
    (void)state;
    static const char script[] = "kernel tuned: us=9; kernel tuned block=512: us=2";
    write_twice("tune: {BLOCK: [32, 64, 128, 256, 512, 1024]}\nshapes: [{n: 4096}]\n");
    succeeds(script, "autotune --spec twice.yaml");
    write_twice("tune: {BLOCK: [32, 64, 128, 256, 512, 1024]}\nshapes: [{n: 5000}]\n");
    const char *json = succeeds(script, "autotune --spec twice.yaml --budget 1ms --json -");
    assert_json(json, "$.shapes[0].config.BLOCK", "512");
    assert_true(json_real(json, "$.evaluated") < 6);
}

static void a_baseline_that_is_absent_wrong_or_crashing_costs_only_its_figure(void **state) {
    (void)state;
    static const char *const runs[][2] = {{"", "env FAKE_ABSENT=libcublasLt fake-gpu"},
                                          {"kernel cublas: does=half", ""},
                                          {"kernel cublas: does=crash", ""}};
    write_product();
    for (size_t i = 0; i < COUNT(runs); i++) {
        const char *command =
            format("%s autotune --spec product.yaml --max-evals 1 --db %zu.db --json -", runs[i][1], i);
        result ran = assert_status(on_fake(runs[i][0], command), 0);
        assert_contains(ran.err, "warning");
        assert_json(ran.out, "$.shapes[0].baseline.default_us", "null");
        assert_json(ran.out, "$.statuses.ok", "1");
    }
}

static void bench_times_the_stored_winners_again_and_changes_nothing(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_contains(assert_status(on_fake("", "autotune bench --spec twice.yaml"), 1).err, "tune first");
    tuned("kernel tuned block=64: us=4", "");
    const char *before = shell("cksum autotune.db twice_tuned.h").out;
    const char *json = succeeds("kernel tuned block=64: us=7", "autotune bench --spec twice.yaml --json -");
    assert_winner(json, 64);
    assert_float_equal(json_real(json, "$.shapes[0].time_us"), 7, 0.001);
    assert_float_equal(json_real(json, "$.device.copy_gb_s"), 3000, 3);
    assert_true(json_real(json, "$.shapes[0].roofline_us") > 0);
    assert_string_equal(shell("cksum autotune.db twice_tuned.h").out, before);

    assert_contains(assert_status(on_fake("kernel tuned: does=half", "autotune bench --spec twice.yaml"), 1).err,
                    "the stored winner for n=1000 fails");
    assert_contains(assert_status(on_fake("device: sms=114", "autotune bench --spec twice.yaml"), 1).err, "tune first");
    assert_status(on_fake("device: count=0", "autotune bench --spec twice.yaml"), 3);
}

static void devices_lists_each_gpu_with_its_limits_and_measured_ceilings(void **state) {
    (void)state;
    const char *json = succeeds("device: count=2 memory_mib=160", "autotune devices --json -");
    assert_json(json, "$.devices[1].index", "1");
    assert_json(json, "$.devices[1].arch", "sm_90");
    assert_json(json, "$.devices[1].shared_limit", "232448");
    assert_float_equal(json_real(json, "$.devices[0].copy_gb_s"), 3000, 3);
    assert_float_equal(json_real(json, "$.devices[0].fma_gflop_s"), 2 * 128 * 132 * 1.98f, 50);
    const char *table = succeeds("device: orin memory_mib=32", "autotune devices");
    assert_contains(table, "Orin (sm_87, 8 SMs");
    assert_contains(table, "shared with the CPU");
    assert_contains(table, " 60 GB/s");
}

static void a_missing_gpu_or_compiler_is_exit_status_3(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_contains(assert_status(on_fake("device: count=0", "autotune devices"), 3).err, "no GPU");
    assert_contains(assert_status(tune("", "--device 1"), 3).err, "there is no GPU 1");
    assert_contains(assert_status(tune("", "--arch sm_87 --measure"), 3).err, "needs an sm_87 GPU");
    assert_contains(assert_status(on_fake("", "env FAKE_ABSENT=libnvrtc fake-gpu autotune --spec twice.yaml"), 3).err,
                    "NVRTC");
}

static void no_output_overwrites_another_or_a_new_store(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_contains(assert_status(on_fake("", "autotune --spec twice.yaml --json ./twice_tuned.h"), 2).err,
                    "would both go to twice_tuned.h");
    assert_contains(assert_status(tune("", "--out -"), 2).err, "would both go to standard output");
    assert_contains(assert_status(tune("", "--out ./autotune.db"), 2).err, "would overwrite the store");
    assert_false(file_exists("autotune.db") || file_exists("twice_tuned.h"));
    assert_status(on_fake("", "autotune --spec twice.yaml --out /dev/null --json /dev/null"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_family_is_tuned_beside_its_baseline_and_serves_every_shape),
        TEST(the_shortest_budget_still_tries_what_the_estimate_favours),
        TEST(the_shortest_budget_still_tries_the_nearest_shapes_winner),
        TEST(a_baseline_that_is_absent_wrong_or_crashing_costs_only_its_figure),
        TEST(bench_times_the_stored_winners_again_and_changes_nothing),
        TEST(devices_lists_each_gpu_with_its_limits_and_measured_ceilings),
        TEST(a_missing_gpu_or_compiler_is_exit_status_3),
        TEST(no_output_overwrites_another_or_a_new_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
