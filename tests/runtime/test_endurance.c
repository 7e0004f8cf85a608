/* The runtime under load, under ThreadSanitizer, with a failing driver and with a damaged cache. */
#include <string.h>

#include "runtime/atrt.h"
#include "tests/support/rig.h"

static void tune_staged(void) {
    copy_kernels();
    assert_status(on_fake("", "autotune --spec staged.yaml --max-evals 1"), 0);
}

#define ONLY_IN_A_PLAIN_BUILD                                                                                          \
    if (is_sanitized()) SKIP_BECAUSE("the crowd has its own flags, so a plain build runs it")

/* `flags` names the runtime too. */
static void build_crowd(const char *flags) {
    tune_staged();
    assert_status(
        shell(
            "$CC -O1 -g1 -D_GNU_SOURCE -I. -I\"$SOURCE_DIR\" -I\"$BUILD_DIR/include\" "
            "\"$SOURCE_DIR/tests/runtime/clients/crowd.c\" %s \"$BUILD_DIR/fake/libcuda.so.1\" -ldl -pthread -o crowd",
            flags),
        0);
}

static void eight_threads_on_eight_streams_make_a_million_calls_in_flat_memory(void **state) {
    (void)state;
    ONLY_IN_A_PLAIN_BUILD;
    build_crowd("\"$BUILD_DIR/libatrt.a\"");
    const char *growth = assert_status(shell("fake-gpu ./crowd 1000000"), 0).out;
    assert_json(growth, "$.allocated", "0");
    assert_json(growth, "$.loads", "0");
    assert_json(growth, "$.waits", "0");
    assert_json(growth, "$.left", "0");
    /* Looking takes a little. One byte a call would come to 900,000. */
    assert_true(json_real(growth, "$.heap") < 16384);
    assert_true(json_real(growth, "$.resident") < 524288);
}

static void thread_sanitizer_finds_no_race(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    ONLY_IN_A_PLAIN_BUILD;
    const char *launcher = thread_sanitizer_launcher();
    if (!launcher) SKIP_BECAUSE("ThreadSanitizer does not work here");
    build_crowd("-fsanitize=thread " RUNTIME_SOURCES);
    static const char *const runs[] = {"100000", "20000 churn"};
    for (size_t i = 0; i < COUNT(runs); i++) {
        result ran = shell("fake-gpu %s ./crowd %s", launcher, runs[i]);
        assert_string_equal(assert_status(ran, 0).err, "");
        assert_json(ran.out, "$.left", "0");
    }
}

/* Nothing can give back what the driver refuses to take, or reach a context that it disowns. */
static bool prevents_freeing(const char *failed) {
    static const char *const names[] = {"cuMemFree", "cuModuleUnload", "cuCtxPushCurrent", "cuCtxGetId"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (strstr(failed, names[i])) return true;
    return false;
}

static void fail_each_call(const char *device, const char *recompiled) {
    const char *lucky = assert_status(on_fake(device, "./unlucky"), 0).out;
    assert_json(lucky, "$.recompiled", recompiled);
    assert_json(lucky, "$.errors", "0");
    long calls = (long)json_real(lucky, "$.calls"), errors = 0;
    for (long failing = 1; failing <= calls; failing++) {
        result ran = on_fake(device, format("./unlucky %ld", failing));
        const char *failed = assert_status(shell("grep fails calls"), 0).out;
        /* A driver that does not start stays that way for the whole process. */
        if (strstr(failed, "cuInit")) {
            assert_contains(assert_status(ran, ATRT_ERROR_NO_DRIVER).err, "does not start");
            continue;
        }
        bool leaks = ran.status == 0 && json_real(ran.out, "$.left") != 0;
        if (ran.status != 0 || (leaks && (json_real(ran.out, "$.errors") != 0 || !prevents_freeing(failed))))
            fail_msg("when call %ld, %sthe status is %d: %s%s", failing, failed, ran.status, ran.out, ran.err);
        errors += (long)json_real(ran.out, "$.errors");
    }
    assert_true(errors > calls / 2);
}

static void each_driver_call_on_every_path_can_fail_once(void **state) {
    (void)state;
    tune_staged();
    build_fake_client("unlucky");
    fail_each_call("", "0");
    fail_each_call("device: orin", "1");
}

#define OWN_CACHE "env XDG_CACHE_HOME=\"$PWD/cache\" "

static const char *const damages[] = {"truncate -s 100 \"$entry\"", ": >\"$entry\"", "echo more >>\"$entry\"",
                                      "printf XXXX | dd of=\"$entry\" bs=1 seek=700 conv=notrunc"};

/* `command` must work whatever happens to the entries that it cached, and leave them whole. */
static void assert_rebuilds(const char *device, const char *command) {
    assert_status(on_fake(device, command), 0);
    for (size_t i = 0; i < COUNT(damages); i++) {
        const char *without_compiler = format("%s; nvrtc: does=die", device);
        assert_status(shell("for entry in cache/autotune/cubins/*; do %s || exit; done", damages[i]), 0);
        assert_int_not_equal(on_fake(without_compiler, command).status, 0);
        assert_status(on_fake(device, command), 0);
        assert_status(on_fake(without_compiler, command), 0);
    }
}

static void the_runtime_rebuilds_a_damaged_cache_entry(void **state) {
    (void)state;
    tune_staged();
    build_fake_client("staged");
    assert_rebuilds("device: orin", OWN_CACHE "./staged");
}

static void the_tuner_rebuilds_a_damaged_cache_entry(void **state) {
    (void)state;
    copy_kernels();
    assert_rebuilds("", OWN_CACHE "autotune --spec staged.yaml --arch sm_90 --estimate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(eight_threads_on_eight_streams_make_a_million_calls_in_flat_memory),
        TEST(thread_sanitizer_finds_no_race),
        TEST(each_driver_call_on_every_path_can_fail_once),
        TEST(the_runtime_rebuilds_a_damaged_cache_entry),
        TEST(the_tuner_rebuilds_a_damaged_cache_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
