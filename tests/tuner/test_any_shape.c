/* Ranges, covering kernels and the choice by predicted time, on a fake GPU whose times follow the grid. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/rig.h"

#define BLOCKS "tune: {BLOCK: [32, 64, 128, 256, 512, 1024]}\n"
#define RANGE "shapes: [{n: 100..20000}]\n"
/* A larger block takes longer to start, and needs fewer waves over the Orin's 8 SMs. */
#define WAVES "device: orin; kernel tuned: ns=1000+4*block+cdiv(grid,sms)*(400+block/2); "
/* BLOCK=1024 is the fastest only in a band that lies between the tuned samples. */
#define NICHE "device: orin; kernel tuned: ns=4000+block; kernel tuned block=1024: ns=arg0>2200&&arg0<4400?2000:7000; "
#define NICHE_IS_WRONG "kernel tuned block=1024 arg0=1031: does=one_wrong; "
#define RETUNE "env AUTOTUNE_LOCK_DIR=. autotune retune --out . --budget 60s twice.yaml"

static double time_in_waves(long n, long block) {
    long waves = ((n + block - 1) / block + 7) / 8, ns = 1000 + 4 * block + waves * (400 + block / 2);
    return (double)ns / 1000;
}

static void check_choices_follow_the_waves(void) {
    build_fake_client("sweep");
    char *at = (char *)assert_status(shell("FAKE_CUDA='device: orin' fake-gpu ./sweep 100 20000"), 0).out;
    double loss = 0, worst = 0, error = 0, count = 0;
    for (; *at; at++) {
        long n = strtol(at, &at, 10), block = strtol(at, &at, 10);
        double predicted = strtod(at, &at), taken = time_in_waves(n, block), best = taken;
        for (long other = 32; other <= 1024; other *= 2) best = fmin(best, time_in_waves(n, other));
        loss += taken / best - 1;
        worst = fmax(worst, taken / best - 1);
        error += fabs(predicted / taken - 1);
        count++;
    }
    assert_true(count == 10000);
    if (loss / count > 0.002 || worst > 0.05 || error / count > 0.01)
        fail_msg("the choices lose %g in the mean and %g at worst, and predictions are off by %g", loss / count, worst,
                 error / count);
}

static void every_size_in_a_range_gets_the_kernel_that_is_fastest_for_it(void **state) {
    (void)state;
    write_twice(BLOCKS RANGE);
    const char *first = tuned(WAVES, "");
    check_choices_follow_the_waves();
    assert_true(json_real(first, "$.unseen.vs_fastest_in_header.worst") > 0.95);
    assert_true(json_real(first, "$.unseen.prediction_accuracy.geometric_mean") > 0.98);
    assert_json(first, "$.unseen.vs_baseline", "null");

    const char *header = read_file("twice_tuned.h");
    assert_json(tuned(WAVES, ""), "$.evaluated", "0");
    assert_int_equal(count_lines("calls", "cuGraphLaunch"), 0);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure --out emitted.h"), 0);
    assert_string_equal(read_file("emitted.h"), header);
}

static const char *served(long n) {
    build_fake_client("twice");
    return assert_status(on_fake("device: orin", format("./twice %ld", n)), 0).out;
}

static void a_kernel_that_wins_no_tuned_shape_is_added_where_it_is_fastest(void **state) {
    (void)state;
    write_twice(BLOCKS RANGE);
    assert_json(tuned(NICHE, ""), "$.covering[0].BLOCK", "1024");
    assert_stored("SELECT count(*) FROM promotions WHERE config = 'BLOCK=1024'", "0");
    assert_contains(served(3100), "nearest: BLOCK=1024 ");
    assert_contains(served(9001), "chosen by predicted time");
    assert_contains(served(100), "exact: BLOCK=32 ");

    write_twice("tune: {BLOCK: [32, 64]}\n" RANGE);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure"), 0);
    assert_lacks(read_file("twice_tuned.h"), "BLOCK=1024");
}

static void a_kernel_is_found_by_its_cost_where_no_screening_probe_shows_its_lead(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32]}\n" RANGE);
    tuned("device: orin", "");
    const char *probes = query_store("autotune.db", "SELECT bytes FROM coverings JOIN blobs ON hash = probes");
    long last = strtol(strrchr(probes, ' '), NULL, 10);
    assert_status(shell("rm autotune.db*"), 0);
    write_twice(format("tune: {BLOCK: [32, 1024]}\ncost: 'BLOCK == 32 ? 4000 : n == %ld ? 2000 : 7000'\n" RANGE, last));
    const char *script = format(
        "device: orin; kernel tuned: us=4; kernel tuned block=1024: us=7; kernel tuned block=1024 arg0=%ld: us=2",
        last);
    assert_json(tuned(script, ""), "$.covering[0].BLOCK", "1024");
    assert_contains(served(last), "nearest: BLOCK=1024 ");
}

static void a_covering_kernel_that_is_wrong_on_an_edge_shape_is_left_out(void **state) {
    (void)state;
    write_twice(BLOCKS RANGE);
    result ran = assert_status(tune(NICHE NICHE_IS_WRONG, ""), 0);
    assert_contains(ran.err, "BLOCK=1024 will serve no shape that it was not tuned on: wrong: at n=1031");
    assert_lacks(read_file("twice_tuned.h"), "BLOCK=1024");
}

static void a_winner_that_fails_on_another_shape_keeps_only_its_own_shapes(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32, 64]}\nshapes: [{n: 2000..2015}]\n");
    /* Only a probe has the first size. The second is an edge shape of the tuned 2005. */
    static const char *const faults[] = {"arg0=2003: does=crash", "arg0=2004: does=one_wrong"};
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_status(shell("rm -f autotune.db*"), 0);
        const char *script = format("device: orin; kernel tuned block=64: us=4; kernel tuned block=64 %s", faults[i]);
        assert_contains(assert_status(tune(script, ""), 0).err, i == 0 ? "not tuned on: crashed" : "wrong: at n=2004");
        assert_contains(served(2000), "exact: BLOCK=64 ");
        assert_contains(served(2003), "nearest: BLOCK=32 ");
    }
}

static void an_edge_shape_without_room_for_the_scratch_memory_is_skipped(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [64]}\nscratch: {spare: {type: f32, size: 'n == 130 ? 2**36 : n'}}\n");
    assert_json(tuned("", ""), "$.shapes[0].serves_other_shapes", "1");
    assert_status(shell("rm autotune.db*"), 0);
    assert_contains(tune("kernel tuned arg0=1031: does=one_wrong", "").err,
                    "serves that shape only, because at n=1031");
}

static void a_short_tuning_makes_a_short_cover_which_only_a_longer_one_replaces(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32, 1024]}\n" RANGE);
    assert_contains(assert_status(tune(WAVES, "--max-evals 2"), 0).err, "on up to 12 shapes");
    assert_contains(assert_status(tune(WAVES, ""), 0).err, "on up to 64 shapes");
    assert_lacks(assert_status(tune(WAVES, "--max-evals 2"), 0).err, "For other shapes");
}

static void shards_cover_a_range_together(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    write_twice(BLOCKS RANGE);
    assert_status(on_fake(WAVES, "autotune --spec twice.yaml --shard 1/2 --db 1.db"), 0);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure --db 1.db"), 3);
    assert_status(on_fake(WAVES, "autotune --spec twice.yaml --shard 2/2 --db 2.db"), 0);
    assert_status(shell("autotune merge 1.db 2.db --db 12.db && autotune merge 2.db 1.db 2.db --db 21.db"), 0);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure --db 12.db"), 0);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure --db 21.db --out 21.h"), 0);
    assert_string_equal(read_file("21.h"), read_file("twice_tuned.h"));
    check_choices_follow_the_waves();
}

static void retune_covers_a_range_and_withdraws_a_covering_kernel_that_turns_wrong(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    write_twice(BLOCKS RANGE);
    assert_status(on_fake(NICHE "device: memory_mib=24", RETUNE), 0);
    const char *header = read_file("twice_tuned.h");
    assert_contains(header, "predicted  BLOCK=1024");
    assert_status(on_fake(NICHE "device: memory_mib=24", RETUNE), 0);
    assert_string_equal(read_file("twice_tuned.h"), header);
    result ran = assert_status(on_fake(NICHE NICHE_IS_WRONG "device: memory_mib=24", RETUNE), 4);
    assert_contains(ran.out, "WRONG: the covering kernel BLOCK=1024");
    assert_lacks(read_file("twice_tuned.h"), "BLOCK=1024");
}

static void a_range_too_large_for_the_gpu_is_tuned_as_far_as_it_fits(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [256, 512]}\nshapes: [{n: 1000..2**30}]\n");
    result ran = assert_status(tune("device: memory_mib=108", ""), 0);
    assert_contains(ran.err, "the top of the range on line 6 does not fit the GPU's memory");
    assert_lacks(ran.err, "could not be timed");
    assert_true(json_real(ran.out, "$.unseen.shapes[0].time_us") > 0);
    assert_status(on_fake("device: count=0", "autotune emit --spec twice.yaml --measure"), 0);
}

static void a_family_is_held_against_its_baseline_on_other_shapes(void **state) {
    (void)state;
    write_file("m.yaml", "kernel: matmul\nstrategies: [shared]\ntune: {TILE: [16]}\nshapes: [{M: 24, N: 24, K: 24}]\n");
    const char *script = "device: orin; kernel matmul_shared: us=4; kernel cublas: us=6";
    assert_status(on_fake(script, "autotune --spec m.yaml --max-evals 4"), 0);
    assert_int_equal(count_lines("calls", "cuGraphLaunch"), 0);
    assert_contains(assert_status(on_fake(script, "autotune --spec m.yaml"), 0).out,
                    "back to back in a CUDA graph:\n  against cuBLASLt: 1.50x in the geometric mean");
    const char *timed = assert_status(on_fake(script, "autotune bench --spec m.yaml --back-to-back --json -"), 0).out;
    assert_true(fabs(json_real(timed, "$.back_to_back.shapes[0].time_us") - 4) < 0.01);
    assert_true(fabs(json_real(timed, "$.unseen.shapes[0].predicted_us") - 4) < 0.4);
    assert_true(fabs(json_real(timed, "$.unseen.vs_baseline.worst") - 1.5) < 0.01);
    /* The calls of one graph go round several sets of buffers. */
    assert_true(strtol(shell("grep 'matmul_shared.* arg0=24 arg1=24 arg2=24 .*captured' calls | sort -u | wc -l").out,
                       NULL, 10) >= 4);
}

static void a_range_is_estimated_without_a_gpu(void **state) {
    (void)state;
    write_file("v.yaml", "kernel: map\nargs: {x: {type: f32}, y: {type: f32, role: out}}\nbody: y = x;\n"
                         "strategies: [naive]\nshapes: [{n: 1000..2**26}]\n");
    const char *said = assert_status(on_fake("device: count=0", "autotune --spec v.yaml --arch sm_87 --json -"), 0).out;
    assert_json(said, "$.measured", "0");
    assert_json(said, "$.unseen", "null");
    assert_contains(read_file("v_tuned.h"), "\"term 0;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_size_in_a_range_gets_the_kernel_that_is_fastest_for_it),
        TEST(a_kernel_that_wins_no_tuned_shape_is_added_where_it_is_fastest),
        TEST(a_kernel_is_found_by_its_cost_where_no_screening_probe_shows_its_lead),
        TEST(a_covering_kernel_that_is_wrong_on_an_edge_shape_is_left_out),
        TEST(a_winner_that_fails_on_another_shape_keeps_only_its_own_shapes),
        TEST(an_edge_shape_without_room_for_the_scratch_memory_is_skipped),
        TEST(a_short_tuning_makes_a_short_cover_which_only_a_longer_one_replaces),
        TEST(shards_cover_a_range_together),
        TEST(retune_covers_a_range_and_withdraws_a_covering_kernel_that_turns_wrong),
        TEST(a_range_too_large_for_the_gpu_is_tuned_as_far_as_it_fits),
        TEST(a_family_is_held_against_its_baseline_on_other_shapes),
        TEST(a_range_is_estimated_without_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
