/* A stored winner that the spec has come to forbid. */
#include "tests/support/rig.h"
#include "tests/support/stores.h"

#define SPEEDS "kernel tuned block=256: us=2; kernel tuned block=128: us=4; kernel tuned block=64: us=6; "
#define NO_GPU "device: count=0"

static result emit(const char *options) {
    return on_fake(NO_GPU, format("autotune emit --spec twice.yaml --json - %s", options));
}

static void the_best_allowed_trial_takes_the_place_of_a_forbidden_winner(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_winner(tuned(SPEEDS, ""), 256);
    write_twice(FOUR_BLOCKS "constraints: [BLOCK <= 128]\n");
    result ran = assert_status(emit("--measure"), 0);
    assert_contains(ran.err, "it breaks the constraint 'BLOCK <= 128': BLOCK=256");
    assert_winner(ran.out, 128);
    assert_json(ran.out, "$.shapes[0].verified", "1");
    assert_json(ran.out, "$.shapes[0].serves_other_shapes", "0");
    assert_lacks(read_file("twice_tuned.h"), "BLOCK=256");
    build_fake_client("twice");
    assert_contains(assert_status(on_fake("", "./twice 1000"), 0).out, "exact: BLOCK=128 ");

    write_twice("tune: {BLOCK: [32, 64]}\n");
    ran = assert_status(tune(NO_GPU, "--arch sm_90"), 0);
    assert_contains(ran.err, "BLOCK no longer has the value 256");
    assert_winner(ran.out, 64);

    write_twice(FOUR_BLOCKS);
    assert_winner(assert_status(emit(""), 0).out, 256);
}

static void an_earlier_winner_returns_with_its_cubin_and_a_failed_variant_never(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    assert_winner(tuned(SPEEDS, "--max-evals 2"), 64);
    const char *header = read_file("twice_tuned.h");
    assert_winner(tuned(SPEEDS "kernel tuned block=128: does=nan", ""), 256);
    write_twice(FOUR_BLOCKS "constraints: [BLOCK <= 128]\n");
    assert_status(emit(""), 0);
    assert_string_equal(read_file("twice_tuned.h"), header);
}

static void with_no_verified_variant_left_it_is_estimated_or_refused(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [256]}\n");
    tuned("device: orin", "");
    write_twice("tune: {BLOCK: [96]}\n");
    assert_contains(assert_status(emit("--measure"), 3).err, "No verified variant can take its place");
    const char *json = assert_status(emit(""), 0).out;
    assert_winner(json, 96);
    assert_json(json, "$.shapes[0].origin", "estimated");

    assert_status(on_fake("", "env AUTOTUNE_LOCK_DIR=. autotune retune twice.yaml --out out"), 0);
    assert_lacks(read_file("out/twice_tuned.h"), "Orin");
    assert_lacks(read_file("out/twice_tuned.h"), "estimated");
}

static void a_toolkit_other_than_the_trials_gives_an_estimate(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    tuned(SPEEDS, "");
    change_store("autotune.db", "UPDATE conditions SET nvrtc = '11.8'");
    write_twice(FOUR_BLOCKS "constraints: [BLOCK <= 128]\n");
    assert_json(assert_status(emit(""), 0).out, "$.shapes[0].origin", "estimated");
}

static const char *emit_family(const char *lines) {
    write_file("mm.yaml", format("kernel: matmul\nshapes: [{M: 16, N: 16, K: 16}]\n%s", lines));
    return assert_status(on_fake(NO_GPU, "autotune emit --spec mm.yaml --json -"), 0).out;
}

static void only_the_users_words_forbid_the_winner_of_a_built_in_family(void **state) {
    (void)state;
    write_file("mm.yaml", "kernel: matmul\nshapes: [{M: 16, N: 16, K: 16}]\nstrategies: [shared]\n");
    assert_status(on_fake("", "autotune --spec mm.yaml --max-evals 1"), 0);
    assert_json(emit_family("strategies: [naive]\n"), "$.shapes[0].config.strategy", "naive");

    change_store("autotune.db", "DROP TRIGGER promotions_stay; DELETE FROM trials; UPDATE promotions"
                                " SET config = 'strategy=shared TILE=24 RETIRED=1' WHERE purpose = 0");
    assert_json(emit_family(""), "$.shapes[0].config.TILE", "24");
    assert_json(emit_family("strategies: [shared]\nconstraints: [TILE < 24]\n"), "$.shapes[0].origin", "estimated");
    assert_json(emit_family("strategies: [shared]\ntune: {TILE: [16]}\n"), "$.shapes[0].config.TILE", "16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_best_allowed_trial_takes_the_place_of_a_forbidden_winner),
        TEST(an_earlier_winner_returns_with_its_cubin_and_a_failed_variant_never),
        TEST(with_no_verified_variant_left_it_is_estimated_or_refused),
        TEST(a_toolkit_other_than_the_trials_gives_an_estimate),
        TEST(only_the_users_words_forbid_the_winner_of_a_built_in_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
