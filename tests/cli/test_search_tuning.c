/* The search inside the tuner, on the fake GPU. A kernel's time grows with how far its knobs are from 6. */
#include <stdlib.h>

#include "tests/support/support.h"

static void write_spec(const char *knobs, const char *shapes) {
    const char *lists = "", *distance = "0";
    for (; *knobs; knobs++) {
        lists = format("%s  %c: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n", lists, *knobs);
        distance = format("%s + max(%c - 6, 6 - %c)", distance, *knobs, *knobs);
    }
    write_file("k.cu", "extern \"C\" __global__ void k(int distance, float *y) {}\n");
    write_file("k.yaml", format("source: k.cu\nargs: {y: {type: f32, size: n, role: out}}\nreference: none\n"
                                "shapes: [{n: [%s]}]\ntune:\n%sconstraints: [A + B != 7]\n"
                                "launch: {entry: k, args: [\"%s\", y], grid: 1, block: 32}\n",
                                shapes, lists, distance));
}

static const char *tune(const char *options) {
    const char *script = "";
    for (int distance = 0; distance <= 72; distance++)
        script = format("%skernel arg0=%d: us=%d;", script, distance, 20 + 4 * distance);
    return assert_status(shell("FAKE_CUDA='%s' fake-gpu autotune --spec k.yaml --jobs 1 --json - %s", script, options),
                         0)
        .out;
}

static void a_space_of_a_trillion_is_tuned_beyond_its_sample_and_resumed(void **state) {
    (void)state;
    write_spec("ABCDEFGHIJKL", "64");
    result checked = assert_status(shell("autotune check --spec k.yaml --arch sm_87"), 0);
    assert_contains(checked.out, "sm_87: about 9");
    assert_contains(checked.out, "estimates");

    assert_string_equal(json_at(tune("--max-evals 80"), "$.evaluated"), "80");
    const char *resumed = tune("--max-evals 200");
    assert_string_equal(json_at(resumed, "$.evaluated"), "120");
    assert_string_equal(query_store("autotune.db", "SELECT count(DISTINCT config) FROM trials"), "200");
    /* One configuration in three billion is this close. */
    assert_true(json_real(resumed, "$.shapes[0].time_us") <= 20 + 4 * 2);
}

static void the_search_ends_by_itself_and_the_next_shape_starts_from_the_winner(void **state) {
    (void)state;
    write_spec("ABCD", "64, 128");
    const char *out = tune("");
    assert_string_equal(json_at(out, "$.shapes[0].time_us"), "20");
    assert_string_equal(query_store("autotune.db", "SELECT group_concat(ended) FROM searches"), "converged,converged");
    assert_string_equal(query_store("autotune.db", "SELECT config FROM trials WHERE conditions = (SELECT id FROM"
                                                   " conditions WHERE shape = 'n=128') ORDER BY id LIMIT 1 OFFSET 1"),
                        "A=6 B=6 C=6 D=6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_space_of_a_trillion_is_tuned_beyond_its_sample_and_resumed),
        TEST(the_search_ends_by_itself_and_the_next_shape_starts_from_the_winner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
