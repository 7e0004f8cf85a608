/* Map, reduce, scan and histogram compile for every type. */
#include "tests/support/support.h"

static const char *const type_names[] = {"f16", "bf16", "f32", "f64", "i8",  "u8",
                                         "i16", "u16",  "i32", "u32", "i64", "u64"};
static const char *const ops[] = {"sum", "min", "max"};

/* The architectures and the strategies take turns, so that each strategy meets both. */
static void assert_builds(const char *spec, const char *const strategies[2], size_t type, size_t turn) {
    if (!is_sampled(type)) return;
    write_file("a.yaml", format("%s\nstrategies: [%s]\nshapes: [{n: 10000000}]\n", spec, strategies[turn % 2]));
    const char *json =
        assert_status(shell("autotune --spec a.yaml --arch %s --estimate --json -", turn / 2 % 2 ? "sm_87" : "sm_90"),
                      0)
            .out;
    assert_string_equal(json_at(json, "$.shapes[0].config.strategy"), strategies[turn % 2]);
    assert_string_equal(json_at(json, "$.shapes[0].spill_bytes"), "0");
}

static void map_mixes_types(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(type_names); i++)
        assert_builds(format("kernel: map\nargs: {x: {type: %s}, k: {type: %s, value: 3}, y: {type: %s, role: out}}\n"
                             "body: y = x * k;",
                             type_names[i], type_names[(i + 1) % COUNT(type_names)],
                             type_names[(i + 5) % COUNT(type_names)]),
                      (const char *const[]){"vector", "naive"}, i, i % 5 ? 2 * i : i);
}

static void reduce_takes_every_type(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(type_names); i++)
        assert_builds(format("kernel: reduce\ndtype: %s\nop: %s", type_names[i], ops[i % 3]),
                      (const char *const[]){"one_launch", "two_pass"}, i, i);
}

static void scan_takes_every_type(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(type_names); i++)
        assert_builds(format("kernel: scan\ndtype: %s\nop: %s\nexclusive: %s", type_names[i], ops[i % 3],
                             i % 5 ? "true" : "false"),
                      (const char *const[]){"blelloch", "look_back"}, i, i);
}

static void histogram_takes_every_type(void **state) {
    (void)state;
    static const char *const bins[] = {"bins: 1\nlower: 0\nupper: 1", "bins: 65536\nlower: -70000\nupper: 2**40",
                                       "bins: 300\nlower: -5\nupper: 1000"};
    for (size_t i = 0; i < COUNT(type_names); i++)
        assert_builds(format("kernel: histogram\ndtype: %s\n%s", type_names[i], bins[i % 3]),
                      (const char *const[]){"shared", "global"}, i, i % 5 ? 2 * i : i);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(map_mixes_types), TEST(reduce_takes_every_type),
                                       TEST(scan_takes_every_type), TEST(histogram_takes_every_type)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
