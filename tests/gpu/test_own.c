/* Users' own kernels on a real GPU, the broken ones among them. */
#include "tests/gpu/gpu.h"

static void saxpy_tunes_in_place(void **state) {
    (void)state;
    NEED_GPU();
    const char *json = tune_spec(source_path("specs/own/saxpy.yaml"), "");
    assert_string_equal(json_at(json, "$.space"), "{\"total\":16,\"valid\":14}");
    assert_string_equal(json_at(json, "$.evaluated"), "28");
    assert_string_equal(json_at(json, "$.statuses.ok"), "28");
    assert_string_equal(json_at(json, "$.shapes[1].serves_other_shapes"), "1");
}

static void every_fault_is_caught_and_named(void **state) {
    (void)state;
    NEED_GPU();
    static const char *const findings[] = {
        "wrong 1000003 of 1000003 elements differ",
        "wrong 500002 of 1000003 elements differ",
        "wrong 1 of 1000003 elements differ; y[1000002]",
        "y[1000002] is nan",
        "wrong it writes outside y",
        "wrong it changes its input x",
        "crashed CUDA_ERROR_ILLEGAL_ADDRESS",
        "timeout",
        "does not compile",
    };
    const char *json = tune_spec(source_path("specs/own/faulty.yaml"), "");
    assert_string_equal(json_at(json, "$.shapes[0].config.FAULT"), "0");
    assert_string_equal(json_at(json, "$.statuses"),
                        "{\"ok\":1,\"wrong\":6,\"crashed\":1,\"timeout\":1,\"compile_error\":1,\"launch_error\":0}");
    for (size_t i = 0; i < COUNT(findings); i++)
        assert_contains(
            query_store("autotune.db",
                        format("SELECT status || ' ' || detail FROM trials WHERE config = 'FAULT=%zu'", i + 1)),
            findings[i]);
}

/* In a sum of 10^8 terms, any tolerance that admits rounding admits these too. */
static void long_sums_that_drop_a_little_are_wrong(void **state) {
    (void)state;
    NEED_GPU();
    const char *json = tune_spec(source_path("tests/gpu/kernels/mutants.yaml"), "");
    assert_string_equal(json_at(json, "$.shapes[0].config.MUTANT"), "0");
    assert_string_equal(json_at(json, "$.shapes[1].config.MUTANT"), "0");
    assert_string_equal(
        query_store("autotune.db", "SELECT count(*) FROM trials WHERE detail LIKE 'on small integers%'"), "6");
    assert_string_equal(
        query_store("autotune.db", "SELECT count(*) FROM trials WHERE config = 'MUTANT=4' AND detail LIKE 'at M=%'"),
        "2");
}

static void constants_templates_and_steps_work_on_two_streams(void **state) {
    (void)state;
    NEED_GPU();
    assert_string_equal(json_at(tune_spec(source_path("tests/gpu/kernels/filter.yaml"), ""), "$.statuses.ok"), "2");
    build_client("check_filter");
    assert_contains(assert_status(shell("./check_filter"), 0).out, "x aligned to 16 bytes");
}

static void short_kernels_rank_correctly_with_either_timer(void **state) {
    (void)state;
    NEED_GPU();
    const char *events = tune_spec(source_path("tests/gpu/kernels/spin.yaml"), "--timer events");
    assert_string_equal(json_at(events, "$.timer"), "events");
    assert_string_equal(json_at(events, "$.shapes[0].config.MICROSECONDS"), "4");
    const char *usual = tune_spec(source_path("tests/gpu/kernels/spin.yaml"), "--db other.db");
    assert_string_equal(json_at(usual, "$.shapes[0].config.MICROSECONDS"), "4");
    printf("# note: the default timer here is %s\n", json_at(usual, "$.timer"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(saxpy_tunes_in_place),
        TEST(every_fault_is_caught_and_named),
        TEST(long_sums_that_drop_a_little_are_wrong),
        TEST(constants_templates_and_steps_work_on_two_streams),
        TEST(short_kernels_rank_correctly_with_either_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
