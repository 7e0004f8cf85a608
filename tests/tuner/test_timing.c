/* What counts as a time, and which timer gives it. */
#include <stdlib.h>

#include "tests/support/rig.h"

static void a_zero_missing_or_dropped_record_never_counts_as_a_time(void **state) {
    (void)state;
    static const char *const fates[] = {"zero", "instant", "missing", "dropped"};
    write_twice("tune: {BLOCK: [32, 64, 128]}\n");
    for (size_t i = 0; i < COUNT(fates); i++) {
        assert_status(shell("rm -f autotune.db* .fake-rule-*"), 0);
        const char *json = tuned(
            format(
                "kernel tuned block=64: record=%s times=6; kernel tuned block=64: us=12; kernel tuned block=128: us=8",
                fates[i]),
            "");
        assert_winner(json, 128);
        assert_string_equal(trial_of("BLOCK=64", "time_us"), "12.0");
    }
}

static void a_gain_back_to_back_must_make_up_for_the_loss_in_a_single_call(void **state) {
    (void)state;
    static const struct {
        double back_to_back_us;
        const char *block;
    } cases[] = {{9.7, "32"}, {9.2, "64"}};
    write_twice("tune: {BLOCK: [32, 64]}\n"
                "launch: {entry: twice_tuned, grid: 'cdiv(n, BLOCK)', block: BLOCK, early: BLOCK == 64}\n");
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_status(shell("rm -f autotune.db*"), 0);
        const char *script =
            format("kernel tuned block=64: us=11; kernel tuned block=64 captured=1: us=%g", cases[i].back_to_back_us);
        assert_json(tuned(script, ""), "$.shapes[0].config.BLOCK", cases[i].block);
    }
}

static void a_candidate_with_no_valid_record_has_no_time(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32, 64]}\n");
    result ran = assert_status(tune("kernel tuned block=64: record=zero us=1", ""), 0);
    assert_contains(ran.err, "no valid reading");
    assert_winner(ran.out, 32);
    assert_string_equal(trial_of("BLOCK=64", "time_us"), "null");
}

static void a_run_that_lost_one_of_its_records_is_not_taken_for_a_shorter_one(void **state) {
    (void)state;
    copy_kernels();
    assert_status(
        on_fake("kernel saxpy block=128: record=missing times=20", "autotune --spec staged.yaml --strategy exhaustive"),
        0);
    /* A copy and a fill of 1 us, and two kernels of 10. */
    assert_stored("SELECT count(*) || ' at ' || group_concat(DISTINCT time_us) FROM trials", "4 at 22.0");
}

static void under_a_clock_ramp_the_winner_is_the_same_in_any_order(void **state) {
    (void)state;
    static const char *const orders[] = {"32, 64, 128", "128, 64, 32"};
    for (size_t i = 0; i < COUNT(orders); i++) {
        write_twice(format("tune: {BLOCK: [%s]}\n", orders[i]));
        assert_status(shell("rm -f autotune.db*"), 0);
        const char *json = tuned("device: orin ramp_ms=1000; kernel tuned: us=10.4; kernel tuned block=32: us=10", "");
        assert_winner(json, 32);
        assert_stored("SELECT max(time_us) FROM trials", "10.4");
    }
}

static void short_kernels_rank_correctly_with_either_timer(void **state) {
    (void)state;
    static const char *const timers[] = {"cupti", "events"};
    /* The faster one makes two launches, and each costs the host more than either kernel takes. */
    write_twice("tune: {BLOCK: [32, 64]}\n"
                "launch: {entry: twice_tuned, grid: 'cdiv(n, BLOCK)', block: BLOCK, repeat: BLOCK / 32}\n");
    for (size_t i = 0; i < COUNT(timers); i++) {
        const char *json = tuned("device: launch_us=15; kernel tuned block=32: us=6; kernel tuned block=64: us=2",
                                 format("--timer %s", timers[i]));
        assert_json(json, "$.timer", timers[i]);
        assert_json(json, "$.evaluated", "2");
        assert_winner(json, 64);
        assert_float_equal(json_real(json, "$.shapes[0].time_us"), 4, 0.001);
    }
}

static void a_hopeless_candidate_gets_two_timed_runs_at_most(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    tuned("kernel tuned block=64: us=100", "");
    assert_in_range(count_lines("calls", "twice_tuned .*block=64 .* gated"), 1, 2);
    assert_true(count_lines("calls", "twice_tuned .*block=128 .* gated") > 6);
}

static void the_default_is_always_in_the_final(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    /* It looks hopeless during its trial, and is the fastest afterwards. */
    const char *json = tuned("kernel tuned block=32: us=5; kernel tuned block=32: us=50 times=8", "");
    assert_string_equal(trial_of("BLOCK=32", "time_us"), "50.0");
    assert_winner(json, 32);
    assert_float_equal(json_real(json, "$.shapes[0].time_us"), 5, 0.001);
}

static void the_previous_winner_is_always_in_the_final(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_winner(tuned("device: driver=12060; kernel tuned block=256: us=4", ""), 256);
    const char *json = tuned("device: driver=12080; kernel tuned block=256: us=4", "--max-evals 2");
    assert_json(json, "$.evaluated", "2");
    assert_winner(json, 256);
}

static void a_previous_winner_that_now_crashes_does_not_spoil_the_final(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_winner(tuned("device: driver=12060; kernel tuned block=256: us=4", ""), 256);
    assert_winner(
        tuned("device: driver=12080; kernel tuned block=256: does=crash; kernel tuned block=64: us=8", "--max-evals 2"),
        64);
}

static void an_in_place_kernel_verifies_and_is_timed_from_restored_inputs(void **state) {
    (void)state;
    copy_kernels();
    const char *json = assert_status(on_fake("", "autotune --spec staged.yaml --strategy exhaustive --json -"), 0).out;
    assert_json(json, "$.statuses.ok", "4");
    /* Counts the timed runs whose y was, and was not, filled anew since the last run. */
    const char *counts =
        shell("awk '/autotune_fill/ {for (i = 1; i <= NF; i++) if (sub(/^arg0=/, \"\", $i)) fresh[$i] = 1}"
              " /^cuLaunchKernel saxpy/ {for (i = 1; i <= NF; i++) if (sub(/^arg3=/, \"\", $i)) y = $i;"
              " if (/gated/) runs[fresh[y] + 0]++; fresh[y] = 0}"
              " END {print runs[1] + 0, runs[0] + 0}' calls")
            .out;
    char *stale;
    assert_true(strtol(counts, &stale, 10) >= 4 * 6);
    assert_string_equal(stale, " 0\n");
}

static void the_cache_is_flushed_outside_the_span_unless_it_is_to_be_warm(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_float_equal(json_real(tuned("", ""), "$.shapes[0].time_us"), 10, 0.001);
    long timed = count_lines("calls", "twice_tuned .* gated");
    assert_in_range(count_lines("calls", "cuLaunchKernel autotune_flush"), timed, timed + 1);

    write_twice(FOUR_BLOCKS "cache: warm\n");
    assert_json(tuned("", ""), "$.evaluated", "4");
    assert_in_range(count_lines("calls", "cuLaunchKernel autotune_flush"), 0, 1);
}

/* The fake driver also reports a gated first launch, a wait behind the gate and a gate with no limit, in every test. */
static void the_first_launch_is_not_gated_and_the_gate_has_a_limit(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    tuned("", "");
    assert_status(
        shell("awk '/^cuModuleLoadData/ {first = 1} /^cuLaunchKernel twice_tuned/ && first {print; first = 0}' "
              "calls >firsts"),
        0);
    assert_true(count_lines("firsts", "twice_tuned") >= 4);
    assert_int_equal(count_lines("firsts", "gated"), 0);
    assert_true(count_lines("calls", "autotune_gate .* arg2=[1-9][0-9]{6,8} ") >= 4 * 6);
}

static void check_ends_on_events(const char *script, const char *command, const char *reason) {
    write_twice(FOUR_BLOCKS);
    script = format("device: orin; kernel tuned block=64: us=4; %s", script);
    result ran = assert_status(on_fake(script, format("%s --spec twice.yaml --json -", command)), 0);
    assert_contains(ran.err, "Timing with CUDA events");
    assert_contains(ran.err, reason);
    assert_json(ran.out, "$.timer", "events");
    assert_json(ran.out, "$.statuses.ok", "4");
    assert_winner(ran.out, 64);
    assert_contains(assert_status(on_fake(script, format("%s --spec twice.yaml --timer cupti", command)), 3).err,
                    reason);
}

static void with_cupti_absent_the_run_ends_on_events(void **state) {
    (void)state;
    check_ends_on_events("", "env FAKE_ABSENT=libcupti fake-gpu autotune", "was not found");
}

static void with_cupti_denied_the_run_ends_on_events(void **state) {
    (void)state;
    check_ends_on_events("cupti: denied", "autotune", "needs root");
}

static void with_cupti_crashing_the_run_ends_on_events(void **state) {
    (void)state;
    check_ends_on_events("cupti: crash", "autotune", "while starting CUPTI");
}

static void with_cupti_crashing_on_its_first_kernel_the_run_ends_on_events(void **state) {
    (void)state;
    check_ends_on_events("cupti: crash_on_kernel", "autotune", "while starting CUPTI");
}

static void with_cupti_silent_the_run_ends_on_events(void **state) {
    (void)state;
    check_ends_on_events("cupti: silent", "autotune", "no records");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_zero_missing_or_dropped_record_never_counts_as_a_time),
        TEST(a_gain_back_to_back_must_make_up_for_the_loss_in_a_single_call),
        TEST(a_candidate_with_no_valid_record_has_no_time),
        TEST(a_run_that_lost_one_of_its_records_is_not_taken_for_a_shorter_one),
        TEST(under_a_clock_ramp_the_winner_is_the_same_in_any_order),
        TEST(short_kernels_rank_correctly_with_either_timer),
        TEST(a_hopeless_candidate_gets_two_timed_runs_at_most),
        TEST(the_default_is_always_in_the_final),
        TEST(the_previous_winner_is_always_in_the_final),
        TEST(a_previous_winner_that_now_crashes_does_not_spoil_the_final),
        TEST(an_in_place_kernel_verifies_and_is_timed_from_restored_inputs),
        TEST(the_cache_is_flushed_outside_the_span_unless_it_is_to_be_warm),
        TEST(the_first_launch_is_not_gated_and_the_gate_has_a_limit),
        TEST(with_cupti_absent_the_run_ends_on_events),
        TEST(with_cupti_denied_the_run_ends_on_events),
        TEST(with_cupti_crashing_the_run_ends_on_events),
        TEST(with_cupti_crashing_on_its_first_kernel_the_run_ends_on_events),
        TEST(with_cupti_silent_the_run_ends_on_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
