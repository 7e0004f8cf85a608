/* Retuning and energy on a real GPU. */
#include <string.h>

#include "tests/gpu/gpu.h"

/* A call moves 200 MB, which no L2 holds, and outlasts its launch by far. */
static void write_spec(void) {
    assert_status(shell("cp '%s' .", source_path("tests/gpu/kernels/scale.cu")), 0);
    write_file("scale.yaml", "source: scale.cu\n"
                             "args: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
                             "tune: {BLOCK: [32, 64, 256]}\n"
                             "launch: {entry: twice, grid: 'cdiv(n, BLOCK)', block: BLOCK}\n"
                             "reference: {config: {BLOCK: 32}}\n"
                             "shapes: [{n: 25000000}]\n");
}

static void three_nights_after_convergence_leave_the_header_as_it_was(void **state) {
    (void)state;
    NEED_GPU();
    write_spec();
    assert_string_equal(json_at(tune_spec("scale.yaml", ""), "$.statuses.ok"), "3");
    const char *header = read_file("scale_tuned.h"), *identity = shell("stat -c '%%i %%y' scale_tuned.h").out;
    for (int night = 0; night < 3; night++) {
        result ran = assert_status(shell("autotune retune scale.yaml --out . --budget 20s"), 0);
        assert_contains(ran.out, "steady");
        printf("# note: night %d: %.*s\n", night + 1, (int)strcspn(ran.out, "\n"), ran.out);
    }
    assert_string_equal(read_file("scale_tuned.h"), header);
    assert_string_equal(shell("stat -c '%%i %%y' scale_tuned.h").out, identity);
}

/* Wide enough for any GPU from a Jetson to a server's, and narrow enough to show a wrong unit. */
static double plausible_joules(const char *json, const char *source) {
    assert_string_not_equal(json_at(json, "$.shapes[0].joules"), "null");
    double joules = json_real(json, "$.shapes[0].joules"), us = json_real(json, "$.shapes[0].time_us");
    printf("# note: %s: %.3g J in %.1f us, or %.0f W, by %s\n", source, joules, us, 1e6 * joules / us,
           json_at(json, "$.energy_sensor"));
    assert_in_range((uint64_t)(1e6 * joules / us), 1, 1500);
    return joules;
}

static void joules_are_plausible_and_repeatable(void **state) {
    (void)state;
    NEED_GPU();
    write_spec();
    const char *said = assert_status(shell("autotune doctor"), 0).out, *cause = strstr(said, "no sensor");
    if (cause) {
        assert_status(shell("autotune --spec scale.yaml --objective energy"), 3);
        SKIP_BECAUSE("%.*s", (int)strcspn(cause, "\n"), cause);
    }
    const char *fastest = tune_spec("scale.yaml", "");
    double benched =
        plausible_joules(assert_status(shell("autotune bench --spec scale.yaml --json -"), 0).out, "bench");
    if (!strstr(said, "one-second mean"))
        assert_in_range((uint64_t)(100 * plausible_joules(fastest, "time objective") / benched), 75, 125);
    const char *thriftiest = tune_spec("scale.yaml", "--objective energy");
    assert_string_equal(json_at(thriftiest, "$.shapes[0].objective"), "energy");
    assert_true(plausible_joules(thriftiest, "energy objective") < 1.15 * benched);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(three_nights_after_convergence_leave_the_header_as_it_was),
        TEST(joules_are_plausible_and_repeatable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
