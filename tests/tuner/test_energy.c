/* Joules beside a time, and as the objective. With no gaps from the host, a call's are its watts times its time. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/rig.h"

#define ONE_BLOCK "tune: {BLOCK: [32]}\n"
#define TWO_BLOCKS "tune: {BLOCK: [32, 64]}\n"
#define NO_GAPS "device: launch_us=0; "
/* The faster takes 1.6 mJ, and the slower 0.5 mJ. */
#define KERNELS NO_GAPS "kernel tuned block=32: us=4 watts=400; kernel tuned block=64: us=5 watts=100; "
#define COUNTER "sensor: counter; "
#define RETUNE "env AUTOTUNE_LOCK_DIR=. autotune retune twice.yaml --out out --objective energy"

/* The fake's ticks are in wall time, and a crowded machine sees them late. */
static void assert_joules(const char *document, const char *path, double expected) {
    double found = json_real(document, path);
    if (fabs(found / expected - 1) > 0.25) fail_msg("%s is %g, and should be %g", path, found, expected);
}

static void only_the_winner_is_measured_and_only_once(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS);
    const char *slow_counter = KERNELS "sensor: counter tick_ms=40",
               *table = assert_status(on_fake(slow_counter, "autotune --spec twice.yaml --json r.json"), 0).out,
               *json = read_file("r.json");
    assert_contains(table, " mJ  ");
    assert_contains(table, "by NVML's energy counter");
    assert_winner(json, 32);
    assert_joules(json, "$.shapes[0].joules", 1.6e-3);
    assert_json(json, "$.shapes[0].objective", "time");
    assert_true(count_lines("calls", "twice_tuned .*block=64") < 200);

    assert_json(tuned(KERNELS "sensor: does=crash", ""), "$.shapes[0].joules", json_at(json, "$.shapes[0].joules"));
    assert_int_equal(count_lines("calls", "twice_tuned"), 0);
    assert_joules(assert_status(shell("autotune history --json -"), 0).out, "$.events[0].joules", 1.6e-3);
    assert_contains(shell("autotune history").out, " mJ  ");
    result benched = on_fake(KERNELS COUNTER "kernel tuned: watts=200", "autotune bench --spec twice.yaml --json -");
    assert_joules(assert_status(benched, 0).out, "$.shapes[0].joules", 0.8e-3);
}

static void each_objective_has_its_own_trials_and_winner(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32, 64, 128]}\n");
    const char *script = KERNELS "kernel tuned block=128: us=50 watts=100; ";
    assert_winner(tuned(script, ""), 32);
    const char *fastest = read_file("twice_tuned.h"), *json = tuned(format("%s" COUNTER, script), "--objective energy");
    assert_winner(json, 64);
    assert_json(json, "$.evaluated", "3");
    assert_json(json, "$.shapes[0].objective", "energy");
    assert_json(json, "$.shapes[0].time_us", "5");
    assert_joules(json, "$.shapes[0].joules", 0.5e-3);
    assert_string_equal(trial_of("BLOCK=128", "joules"), "null");
    const char *thriftiest = read_file("twice_tuned.h");
    assert_contains(thriftiest, "BLOCK=64");

    assert_json(tuned(script, ""), "$.evaluated", "0");
    assert_string_equal(read_file("twice_tuned.h"), fastest);
    assert_status(shell("autotune merge autotune.db --db all.db"), 0);
    tuned(COUNTER, "--objective energy --db all.db");
    assert_int_equal(count_lines("calls", "twice_tuned"), 0);
    assert_string_equal(read_file("twice_tuned.h"), thriftiest);
    assert_contains(shell("autotune history").out, "for least energy");
    assert_contains(shell("autotune export --format csv").out, "bench_ms,joules,");
    assert_joules(shell("autotune export --format json").out, "$.trials[4].joules", 0.5e-3);
}

static void without_a_sensor_the_objective_is_refused(void **state) {
    (void)state;
    write_twice(ONE_BLOCK);
    assert_contains(assert_status(tune("", "--objective energy"), 3).err, "needs an energy sensor, and GPU 0 has none");
    assert_contains(assert_status(on_fake("sensor: blind", RETUNE), 3).err, "neither energy nor power");
    result ran =
        on_fake(COUNTER, "env FAKE_ABSENT=libnvidia-ml fake-gpu autotune --spec twice.yaml --objective energy");
    assert_contains(assert_status(ran, 3).err, "libnvidia-ml.so.1) was not found");
    assert_contains(assert_status(tune(COUNTER, "--objective energy --arch sm_87"), 3).err, "never estimated");
    assert_status(tune("device: count=0", "--objective energy --arch sm_87"), 3);
    assert_false(file_exists("twice_tuned.h"));
}

static void a_failing_sensor_costs_a_time_tuning_only_its_joules(void **state) {
    (void)state;
    static const char *const faults[] = {"sensor Init: does=crash", "sensor reading=1: does=crash", "sensor: counts=0"};
    write_twice(ONE_BLOCK "shapes: [{n: [1000, 2000]}]\nreference: none\n");
    for (size_t i = 0; i < COUNT(faults); i++) {
        result ran = assert_status(tune(format(COUNTER "%s", faults[i]), format("--db %zu.db", i)), 0);
        assert_json(ran.out, "$.statuses.ok", "2");
        assert_json(ran.out, "$.shapes[0].joules", "null");
        if (i > 0) assert_contains(ran.err, "energy is not measured from n=1000 on");
        assert_true(count_lines("calls", "twice_tuned .*grid=63") < 200);
    }
}

static void samples_stand_in_for_a_counter_that_is_absent_or_reads_low(void **state) {
    (void)state;
    write_twice(ONE_BLOCK);
    const char *json = tuned(KERNELS "sensor: instant", "");
    assert_json(json, "$.energy_sensor", "NVML's power samples");
    assert_joules(json, "$.shapes[0].joules", 1.6e-3);
    assert_joules(tuned(KERNELS "sensor: counter instant counts=0.4", "--db low.db"), "$.shapes[0].joules", 1.6e-3);
    assert_contains(assert_status(tune(KERNELS "sensor: usage", "--db mean.db"), 0).err,
                    "one-second mean power is slow");
}

static void refilling_an_inout_buffer_is_not_counted(void **state) {
    (void)state;
    copy_kernels();
    write_file("twice.yaml", "source: kernels.cu\n" ONE_BLOCK "shapes: [{n: 100}]\nreference: {config: {BLOCK: 32}}\n"
                             "args: {a: {type: f32, value: 2}, x: {type: f32, size: n},"
                             " y: {type: f32, size: n, role: inout}}\n"
                             "launch: {entry: saxpy_tuned, grid: 'cdiv(n, BLOCK)', block: BLOCK}\n");
    assert_joules(tuned(KERNELS "kernel fill: watts=1000; sensor: instant", ""), "$.shapes[0].joules", 1.6e-3);
}

static void power_is_read_from_the_gpu_that_runs_the_kernel(void **state) {
    (void)state;
    write_twice(ONE_BLOCK);
    result ran = on_fake(KERNELS COUNTER "device: count=3 masked",
                         "env CUDA_VISIBLE_DEVICES=2,0 autotune --spec twice.yaml --json -");
    assert_joules(assert_status(ran, 0).out, "$.shapes[0].joules", 1.6e-3);
}

static void a_jetson_is_measured_on_a_rail_that_is_named(void **state) {
    (void)state;
    const char *monitor = "root/sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1", *orin = KERNELS "device: orin";
    write_twice(ONE_BLOCK);
    assert_contains(assert_status(on_fake(orin, "autotune --spec twice.yaml --objective energy"), 3).err, "no INA3221");
    write_file(format("%s/in1_label", monitor), "VDD_IN\n");
    write_file(format("%s/in1_input", monitor), "5000\n");
    write_file(format("%s/curr1_input", monitor), "2000\n");
    const char *said = assert_status(on_fake(orin, "env ATRT_SYSTEM_ROOT=root autotune --spec twice.yaml"), 0).out;
    assert_contains(said, "40.0 uJ");
    assert_contains(said, "the INA3221 rail VDD_IN (the whole module)");
}

static void a_night_for_energy_adopts_a_slower_kernel_that_draws_less(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS "reference: none\n");
    assert_winner(tuned(KERNELS COUNTER, "--objective energy --max-evals 1"), 32);
    const char *out = assert_status(on_fake(KERNELS COUNTER, RETUNE), 0).out;
    assert_contains(out, "new winner: BLOCK=64 takes 5.00 us and ");
    assert_contains(out, "% less energy than BLOCK=32");
    assert_contains(read_file("out/twice_tuned.h"), "BLOCK=64");
    assert_joules(shell("autotune history --json -").out, "$.events[1].joules", 1.6e-3);
    /* With no winner for time, a header takes the one that there is. */
    assert_json(shell("autotune emit --spec twice.yaml --json -").out, "$.shapes[0].objective", "energy");
}

static void a_night_for_time_withdraws_a_wrong_winner_for_energy(void **state) {
    (void)state;
    static const char night[] = "env AUTOTUNE_LOCK_DIR=. autotune retune twice.yaml --out out",
                      emit[] = "autotune emit --spec twice.yaml --objective energy --measure --json -";
    write_twice("tune: {BLOCK: [64, 32]}\n");
    assert_winner(tuned(KERNELS COUNTER, "--objective energy --max-evals 1"), 64);
    assert_contains(assert_status(on_fake(KERNELS, night), 0).out, "new winner: BLOCK=32");
    assert_winner(assert_status(shell(emit), 0).out, 64);
    const char *out = assert_status(on_fake(KERNELS "kernel tuned block=64: does=one_wrong", night), 4).out;
    assert_contains(out, "WRONG: BLOCK=64");
    assert_contains(out, "withdrawn as the winner for energy");
    assert_contains(out, "steady: BLOCK=32");
    assert_winner(assert_status(shell(emit), 0).out, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_the_winner_is_measured_and_only_once),
        TEST(each_objective_has_its_own_trials_and_winner),
        TEST(without_a_sensor_the_objective_is_refused),
        TEST(a_failing_sensor_costs_a_time_tuning_only_its_joules),
        TEST(samples_stand_in_for_a_counter_that_is_absent_or_reads_low),
        TEST(refilling_an_inout_buffer_is_not_counted),
        TEST(power_is_read_from_the_gpu_that_runs_the_kernel),
        TEST(a_jetson_is_measured_on_a_rail_that_is_named),
        TEST(a_night_for_energy_adopts_a_slower_kernel_that_draws_less),
        TEST(a_night_for_time_withdraws_a_wrong_winner_for_energy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
