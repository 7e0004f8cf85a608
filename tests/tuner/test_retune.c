/* Nights of `retune`, and the `history` that they leave. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/rig.h"

#define TWO_BLOCKS "tune: {BLOCK: [32, 64]}\n"
#define USUAL "kernel tuned block=32: us=5; kernel tuned block=64: us=4; "
#define RETUNE "env AUTOTUNE_LOCK_DIR=. autotune retune --out out "
#define HEADER "out/twice_tuned.h"
#define THROTTLED "device: ramp_ms=1e9; "

static result night(const char *script, int status) {
    return assert_status(on_fake(script, RETUNE "twice.yaml"), status);
}

static const char *first_night(const char *script) {
    write_twice(TWO_BLOCKS);
    assert_contains(night(script, 0).out, "new winner: BLOCK=64");
    return read_file(HEADER);
}

/* Both variants take 4 us. Each rule serves two launches, with a deviation of 3%. */
static const char *noise(unsigned short state[3]) {
    assert_status(shell("rm -f .fake-rule-*"), 0);
    const char *script = "kernel tuned: us=4; ";
    for (int rule = 0; rule < 248; rule++) {
        double normal = -6;
        for (int i = 0; i < 12; i++) normal += erand48(state);
        script = format("%skernel tuned block=%d: us=%.3f times=2; ", script, 32 << rule % 2, 4 * (1 + 0.03 * normal));
    }
    return script;
}

static void thirty_noisy_nights_alter_no_header(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    unsigned short random[3] = {1, 2, 3};
    write_twice(TWO_BLOCKS "reference: none\n");
    night(noise(random), 0);
    const char *header = read_file(HEADER), *identity = shell("stat -c '%%i %%y' " HEADER).out;
    for (int i = 0; i < 30; i++) assert_contains(night(noise(random), 0).out, "steady");
    assert_string_equal(read_file(HEADER), header);
    assert_string_equal(shell("stat -c '%%i %%y' " HEADER).out, identity);
    assert_stored("SELECT count(DISTINCT time_us) > 15 FROM trials WHERE code = 'checkup'", "1");
}

static void a_gain_of_10_percent_is_adopted_that_night_and_one_of_1_is_not(void **state) {
    (void)state;
    const char *header = first_night(USUAL);
    night(USUAL "kernel tuned block=32: us=3.95", 0);
    assert_string_equal(read_file(HEADER), header);
    night(USUAL, 0);
    assert_contains(night(USUAL "kernel tuned block=32: us=3.6", 0).out,
                    "new winner: BLOCK=32 takes 3.60 us, 10.0% less than BLOCK=64");
    assert_contains(read_file(HEADER), "BLOCK=32");
    assert_lacks(read_file(HEADER), "BLOCK=64");
}

static void a_loss_of_10_percent_gives_status_4_once_and_shows_in_the_history(void **state) {
    (void)state;
    const char *header = first_night(USUAL), *worse = USUAL "kernel tuned block=64: us=4.4; device: driver=12090";
    const char *out = night(worse, 4).out;
    assert_contains(out, "n=1000: SLOWER: BLOCK=64 takes 4.40 us, +10.0% against 4.00 us");
    assert_contains(out, "the driver changed from");
    assert_lacks(night(worse, 0).out, "changed");
    assert_string_equal(read_file(HEADER), header);
    const char *json = assert_status(shell("autotune history --spec twice.yaml --json -"), 0).out;
    assert_json(json, "$.events[0].event", "promoted");
    assert_json(json, "$.events[1].event", "slower");
    assert_json(json, "$.events[2].event", "steady");
    assert_contains(assert_status(shell("autotune history"), 0).out, "+10.0%");
    assert_contains(assert_status(shell("autotune history --db none.db"), 1).err, "no store none.db");
}

static void a_wrong_winner_is_replaced_and_with_none_left_the_header_goes(void **state) {
    (void)state;
    first_night(USUAL);
    assert_contains(night(USUAL "kernel tuned block=64: does=one_wrong", 4).out, "WRONG: BLOCK=64");
    assert_contains(read_file(HEADER), "BLOCK=32");
    assert_lacks(read_file(HEADER), "BLOCK=64");
    assert_contains(night(USUAL "kernel tuned: does=crash", 4).out, "removed " HEADER);
    assert_false(file_exists(HEADER));
    assert_contains(assert_status(shell("autotune history"), 0).out, "withdrawn");
}

static void an_estimate_never_brings_back_a_variant_that_failed(void **state) {
    (void)state;
    static const char emit[] = "autotune emit --spec twice.yaml --out e.h --json -";
    write_twice(TWO_BLOCKS);
    assert_winner(tuned("kernel tuned block=32: us=4", ""), 32);
    night("kernel tuned: does=one_wrong", 4);
    assert_contains(assert_status(on_fake("device: count=0", emit), 1).err, "n=1000: every one has failed on an sm_90");
    assert_false(file_exists("e.h"));

    write_twice("tune: {BLOCK: [32, 64, 128]}\n");
    const char *json = assert_status(on_fake("device: count=0", emit), 0).out;
    assert_json(json, "$.measured", "0");
    assert_winner(json, 128);
    assert_winner(assert_status(on_fake("device: count=0", format("%s --arch sm_87", emit)), 0).out, 32);
    assert_contains(assert_status(on_fake("device: count=0", format("%s --measure", emit)), 3).err,
                    "132 SMs, 1980 MHz) has no measurement for n=1000,");
}

static void a_changed_toolkit_keeps_the_winner_and_a_changed_source_starts_afresh(void **state) {
    (void)state;
    const char *header = first_night(USUAL);
    assert_contains(night(USUAL "nvrtc: minor=7", 0).out, "the toolkit changed from");
    assert_string_equal(read_file(HEADER), header);
    assert_status(shell("echo '__device__ int added;' >> kernels.cu"), 0);
    const char *out = night(USUAL, 0).out;
    assert_contains(out, "own source or what it computes changed");
    assert_contains(out, "new winner");
}

static void write_as_documented(const char *name) {
    const char *title = strstr(read_file(source_path("docs/adding-a-family.md")), format("`%s`:\n\n```", name));
    assert_non_null(title);
    const char *start = strchr(strstr(title, "```"), '\n') + 1;
    write_file(name, format("%.*s", (int)(strstr(start, "```") - start), start));
}

static void a_changed_template_is_named_judged_and_rebuilt(void **state) {
    (void)state;
    static const char *const files[] = {"families/twice/family.yaml",        "families/twice/reference.cu",
                                        "families/twice/packs.cu",           "families/twice/packs.yaml",
                                        "families/twice/parts/vectors.yaml", "doubled.yaml"};
    const char *command = RETUNE "doubled.yaml --templates families", *worse = "kernel VEC=2 block=256: us=5";
    for (size_t i = 0; i < COUNT(files); i++) write_as_documented(files[i]);
    assert_status(on_fake("kernel VEC=2 block=256: us=4", command), 0);
    const char *header = read_file("out/doubled_tuned.h");
    assert_status(shell("echo '__device__ int added;' >> families/twice/packs.cu"), 0);
    const char *out = assert_status(on_fake(worse, command), 4).out;
    assert_contains(out, "the template of strategy=packs VEC=2 BLOCK=256 changed");
    assert_contains(out, "+25.0%");
    assert_string_not_equal(read_file("out/doubled_tuned.h"), header);
    header = read_file("out/doubled_tuned.h");
    assert_lacks(assert_status(on_fake(worse, command), 0).out, "changed");
    assert_string_equal(read_file("out/doubled_tuned.h"), header);
}

static void a_new_power_mode_is_named_and_is_no_regression(void **state) {
    (void)state;
    const char *command = "env ATRT_SYSTEM_ROOT=root " RETUNE "twice.yaml";
    write_twice("tune: {BLOCK: [32]}\nreference: none\n");
    write_file("root/proc/device-tree/model", "NVIDIA Jetson Orin Nano Developer Kit");
    write_file("root/etc/nvpmodel.conf", "< POWER_MODEL ID=0 NAME=15W >\n< POWER_MODEL ID=1 NAME=7W >\n");
    write_file("root/var/lib/nvpmodel/status", "pmode:0000\n");
    assert_status(on_fake("device: orin memory_mib=48", command), 0);
    write_file("root/var/lib/nvpmodel/status", "pmode:0001\n");
    assert_contains(assert_status(on_fake("device: orin memory_mib=48; kernel: us=20", command), 0).out,
                    "the power mode changed from 15W to 7W");
    assert_contains(read_file(HEADER), "15W");
    assert_contains(read_file(HEADER), "7W");
}

static void a_throttled_gpu_leaves_no_timing_until_it_is_recalibrated(void **state) {
    (void)state;
    const char *header = first_night(USUAL), *trials = query_store("autotune.db", "SELECT count(*) FROM trials");
    assert_contains(night(USUAL THROTTLED, 3).err, "busy or throttled");
    assert_stored("SELECT count(*) FROM trials", trials);
    assert_string_equal(read_file(HEADER), header);
    assert_contains(assert_status(on_fake(USUAL THROTTLED, RETUNE "twice.yaml --recalibrate"), 4).out, "SLOWER");
}

static void a_first_night_is_held_against_the_roof_of_the_tuning(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS "operations: n\n");
    tuned(USUAL, "");
    assert_contains(night(USUAL THROTTLED, 3).err, "busy or throttled");
    assert_stored("SELECT count(*) FROM trials", "2");
    assert_status(on_fake(USUAL THROTTLED, RETUNE "twice.yaml --recalibrate"), 4);
    assert_contains(night(USUAL THROTTLED, 0).out, "steady");
}

static void throttling_that_starts_during_a_search_voids_its_timings_and_its_winner(void **state) {
    (void)state;
    const char *header = first_night(USUAL);
    assert_contains(night(USUAL "kernel tuned block=32: us=3 throttles", 3).err, "a plain copy takes 100% longer");
    assert_string_equal(trial_of("BLOCK=32", "time_us"), "5.0");
    assert_string_equal(read_file(HEADER), header);
}

static void a_spent_budget_still_checks_and_the_next_night_carries_on(void **state) {
    (void)state;
    static const char tried[] = "SELECT count(DISTINCT config) FROM trials WHERE config LIKE 'BLOCK=%'";
    write_twice(FOUR_BLOCKS);
    assert_status(on_fake("", RETUNE "twice.yaml --budget 1ms"), 0);
    assert_stored(tried, "1");
    assert_contains(assert_status(on_fake("", RETUNE "twice.yaml --budget 1ms"), 0).out, "steady");
    assert_contains(night("kernel tuned block=256: us=4", 0).out, "new winner: BLOCK=256");
    assert_stored(tried, "4");
}

static double seconds_for(const char *said, const char *shape) {
    const char *start = format("%s gets up to ", shape);
    assert_contains(said, start);
    return strtod(strstr(said, start) + strlen(start), NULL);
}

/* The default wins at once for n=1000, and the last of 48 trials for n=2000. Each has 16 configurations left. */
static void the_budget_goes_where_earlier_nights_make_a_gain_likeliest(void **state) {
    (void)state;
    const char *blocks = shell("seq -s, 33 96").out,
               *script = "kernel tuned arg0=1000 block=33: us=4; kernel tuned arg0=2000 block=80: us=4";
    write_twice("name: done\ntune: {BLOCK: [33]}\nreference: none\n");
    assert_status(on_fake(script, "autotune --spec twice.yaml && mv twice.yaml done.yaml"), 0);
    write_twice(format("tune: {BLOCK: [%.*s]}\nshapes: [{n: [1000, 2000]}]\nreference: none\n", (int)strlen(blocks) - 1,
                       blocks));
    tuned(script, "--max-evals 48");

    const char *said = assert_status(on_fake(script, RETUNE "done.yaml twice.yaml --budget 1000s 2>&1"), 0).out;
    assert_contains(said, "s: 47 trials since the last gain");
    /* The weights are 1, 16 / 63 and 0.001. */
    assert_in_range(seconds_for(said, "twice n=2000"), 760, 797);
    assert_true(strstr(said, "done n=1000: steady") < strstr(said, "twice n=2000 gets"));
    assert_true(strstr(said, "twice n=2000 gets") < strstr(said, "twice n=1000 gets"));
    assert_true(strstr(said, "twice n=1000 gets") < strstr(said, "done n=1000 gets"));
    assert_true(seconds_for(said, "twice n=1000") > 950);

    const char *slowed = format("%s; kernel tuned arg0=2000 block=80: us=5", script);
    said = assert_status(on_fake(slowed, RETUNE "twice.yaml --budget 1000s 2>&1"), 4).out;
    assert_contains(said, "s: its winner has slowed");
    assert_contains(said, "s: every configuration has been tried");
    assert_true(seconds_for(said, "twice n=2000") > 950);
}

static void one_bad_spec_does_not_stop_the_others(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS);
    assert_status(shell("mkdir all empty && cp kernels.cu twice.yaml all && echo 'tune: [' > all/bad.yaml"), 0);
    result ran = assert_status(on_fake("", RETUNE "missing.yaml empty all twice.yaml"), 2);
    assert_contains(ran.err, "missing.yaml");
    assert_contains(ran.err, "empty holds no .yaml file");
    assert_contains(ran.err, "all/bad.yaml:");
    assert_contains(ran.err, "all/twice.yaml writes twice_tuned.h too");
    assert_true(file_exists(HEADER));
}

static void without_a_gpu_the_status_is_3(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS);
    night("device: count=0", 3);
    assert_false(file_exists("autotune.db"));
}

static void overlapping_runs_on_one_gpu_take_turns(void **state) {
    (void)state;
    write_twice(TWO_BLOCKS);
    /* Both start while a third holds the lock, which it gives up once both are waiting. They know that GPU by
     * different ordinals, and a run on another GPU 0 does not wait. */
    write_file("overlap.sh",
               "exec 9> autotune-GPU-00010203-0405-0607-0809-0a0b0c0d0e0f.lock; flock 9\n"
               "CUDA_VISIBLE_DEVICES=0 " RETUNE "twice.yaml > a.out 2> a.err 9>&- &\n"
               "CUDA_VISIBLE_DEVICES=1,0 " RETUNE "twice.yaml --device 1 > b.out 2> b.err 9>&- &\n"
               "CUDA_VISIBLE_DEVICES=1 timeout 60 " RETUNE "twice.yaml --db other.db 2> c.err 9>&- || exit\n"
               "for try in $(seq 300); do\n"
               "    [ \"$(cat a.err b.err | grep -c Waiting)\" = 2 ] && break; sleep 0.1\n"
               "done\n"
               "[ -e autotune.db ] && touch early; exec 9>&-; wait; cat a.err b.err a.out b.out > both\n");
    assert_status(on_fake(USUAL "device: count=2 masked", "sh overlap.sh"), 0);
    assert_lacks(read_file("c.err"), "Waiting");
    assert_false(file_exists("early"));
    assert_int_equal(count_lines("both", "^Waiting"), 2);
    assert_int_equal(count_lines("both", "new winner"), 1);
    assert_int_equal(count_lines("both", "steady"), 1);
}

static void the_installed_units_pass_systemd_analyze(void **state) {
    (void)state;
    if (shell("command -v systemd-analyze").status != 0) SKIP_BECAUSE("systemd-analyze is not installed");
    assert_status(shell("to=\"$PWD/a b\"; cd \"$SOURCE_DIR\" && scripts/install.sh \"$BUILD_DIR\" '' \"$to\" 0"), 0);
    result ran = shell("cd 'a b/lib/systemd/system' && systemd-analyze verify ./autotune-retune.*");
    assert_lacks(assert_status(ran, 0).err, "autotune-retune");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(thirty_noisy_nights_alter_no_header),
        TEST(a_gain_of_10_percent_is_adopted_that_night_and_one_of_1_is_not),
        TEST(a_loss_of_10_percent_gives_status_4_once_and_shows_in_the_history),
        TEST(a_wrong_winner_is_replaced_and_with_none_left_the_header_goes),
        TEST(an_estimate_never_brings_back_a_variant_that_failed),
        TEST(a_changed_toolkit_keeps_the_winner_and_a_changed_source_starts_afresh),
        TEST(a_changed_template_is_named_judged_and_rebuilt),
        TEST(a_new_power_mode_is_named_and_is_no_regression),
        TEST(a_throttled_gpu_leaves_no_timing_until_it_is_recalibrated),
        TEST(a_first_night_is_held_against_the_roof_of_the_tuning),
        TEST(throttling_that_starts_during_a_search_voids_its_timings_and_its_winner),
        TEST(a_spent_budget_still_checks_and_the_next_night_carries_on),
        TEST(the_budget_goes_where_earlier_nights_make_a_gain_likeliest),
        TEST(one_bad_spec_does_not_stop_the_others),
        TEST(without_a_gpu_the_status_is_3),
        TEST(overlapping_runs_on_one_gpu_take_turns),
        TEST(the_installed_units_pass_systemd_analyze),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
