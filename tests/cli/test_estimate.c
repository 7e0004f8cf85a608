/* The main job for a GPU that is not here. */
#include "tests/support/support.h"

static void an_orin_header_is_marked_estimated_and_repeats_exactly(void **state) {
    (void)state;
    const char *command =
        format("autotune --spec '%s' --arch sm_87 --estimate --json -", source_path("specs/matmul.yaml"));
    result first = assert_status(shell("%s", command), 0);
    assert_string_equal(json_at(first.out, "$.measured"), "0");
    assert_string_equal(json_at(first.out, "$.shapes[5].time_us"), "null");
    const char *header = read_file("matmul_tuned.h");
    assert_contains(header, "Estimated, without a GPU");

    result second = assert_status(shell("%s", command), 0);
    assert_string_equal(json_at(second.out, "$.compiled"), "0");
    assert_contains(second.err, "up to date");
    assert_string_equal(read_file("matmul_tuned.h"), header);
    assert_false(file_exists("autotune.db"));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(an_orin_header_is_marked_estimated_and_repeats_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
