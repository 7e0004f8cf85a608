/* A recorded space that has been through a spreadsheet replays as the clean file does. */
#include "tests/support/support.h"

#define ROWS "64,0.5,ok,1.25\n128,1.5,failed,\n256,2.5,ok,3\n"
#define EUROPEAN "block;scale;status;time_ms\n64;0,5;ok;1,25\n128;1,5;failed;\n256;2,5;ok;3\n"
static const char clean[] = "block,scale,status,time_ms\n" ROWS;

static const char *replayed(void) {
    return assert_status(shell("autotune replay space.csv --strategy exhaustive --json -"), 0).out;
}

static const char *replay(const char *contents) {
    write_file("space.csv", contents);
    return replayed();
}

static void titles_headings_and_decimal_commas(void **state) {
    (void)state;
    const char *expected = replay(clean);
    const char *const saved[] = {
        "block,scale,STATUS,TIME_MS\n" ROWS,
        "block,scale,Status,Time (ms)\n" ROWS,
        format("Results for Orin\n\nBoard: nano; 15 W\n%s", clean),
        format("Results,,,\n,,,\n%s", clean),
        EUROPEAN,
        "sep=;\r\n" EUROPEAN,
        "Orin, 15 W\n" EUROPEAN,
    };
    for (size_t i = 0; i < COUNT(saved); i++) assert_string_equal(replay(saved[i]), expected);
}

static void utf_16(void **state) {
    (void)state;
    const char *expected = replay(clean);
    unsigned char wide[2 * sizeof clean] = {0xff, 0xfe};
    for (size_t i = 0; clean[i]; i++) wide[2 * i + 2] = (unsigned char)(clean[i] == ',' ? '\t' : clean[i]);
    write_bytes("space.csv", wide, sizeof wide);
    assert_string_equal(replayed(), expected);
    write_bytes("space.csv", wide, sizeof wide - 1);
    assert_contains(assert_status(shell("autotune replay space.csv"), 2).err, "starts as UTF-16");
}

static void a_pair_stays_a_pair_where_times_have_points(void **state) {
    (void)state;
    assert_string_equal(json_at(replay("tile;time_ms\n16,8;1.5\n"), "$.evaluations[0].config.tile"), "16,8");
}

static void another_unit_is_not_taken_for_milliseconds(void **state) {
    (void)state;
    static const char *const headings[] = {"time", "time_us", "Time (\xc2\xb5ms)", "time_ms_max"};
    for (size_t i = 0; i < COUNT(headings); i++) {
        write_file("space.csv", format("block,scale,status,%s\n" ROWS, headings[i]));
        assert_contains(assert_status(shell("autotune replay space.csv"), 2).err, "has no column 'time_ms'");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(titles_headings_and_decimal_commas),
        TEST(utf_16),
        TEST(a_pair_stays_a_pair_where_times_have_points),
        TEST(another_unit_is_not_taken_for_milliseconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
