/* A family whose strategy has a file of its own and is made of parts. */
#include <string.h>

#include "tests/support/support.h"

#define OPTIONS "--spec a.yaml --templates t --arch sm_87"
#define LAUNCH "launch: {entry: main_step, args: [problem, pieces], grid: pieces, block: BLOCK}\n"

static void write_family(const char *strategy) {
    write_file("a.yaml", "kernel: pieces\nshapes: {n: 4096}\n");
    write_file("t/pieces/family.yaml", "dims: [n]\noptions: {dtype: [f16, f64]}\n"
                                       "args: {y: {type: dtype, size: n, role: out}}\n"
                                       "lists: {problem: [n, y]}\n"
                                       "reference: {source: whole.cu, entry: k, args: problem, grid: 1, block: 1}\n"
                                       "general: {strategy: whole}\nstrategies: [whole]\n");
    write_file("t/pieces/whole.cu", "int uses[] = {BLOCK, PARTS, BYTES, FLOOR, RATE};\n");
    write_file("t/pieces/whole.yaml", strategy);
    write_file("t/pieces/parts/split.yaml", "use: common/floor\ntune: {PARTS: [1, 2, 3]}\n"
                                            "derive: {pieces: 'cdiv(n, step) * PARTS', BYTES: 1}\n"
                                            "constraints: ['pow2(PARTS, BLOCK)']\n"
                                            "scratch: {partials: {type: f32, size: pieces}}\n"
                                            "lists: {summed: [problem, partials]}\n"
                                            "before: {entry: first_step, args: summed, grid: 1, block: 1}\n"
                                            "after: {entry: last_step, args: summed, grid: 1, block: 1}\n");
    write_file("t/common/floor.yaml", "derive: {FLOOR: 5 * BYTES}\n");
}

static void parts_are_merged_and_the_strategy_wins(void **state) {
    (void)state;
    write_family("use: [parts/split, common/floor]\ntune: {BLOCK: [64, 96]}\n"
                 "derive: {twice: 2 * pieces, step: 4 * BLOCK, BYTES: sizeof(dtype) + sizeof(y) + sizeof(double),"
                 " RATE: mma_rate}\n" LAUNCH);
    assert_contains(assert_status(shell("autotune check " OPTIONS), 0).out, "2 of 6");
    const char *made = assert_status(shell("autotune gen " OPTIONS " --out v && cat v/*"), 0).out;
    assert_contains(made, "#define BYTES 12\n");
    assert_contains(made, "#define FLOOR 60\n");
    assert_contains(made, "#define RATE 817\n");
    const char *first = strstr(made, "first_step"), *middle = strstr(made, "main_step");
    assert_true(first && first < middle && middle < strstr(made, "last_step"));
    assert_contains(assert_status(shell("autotune init --kernel pieces --templates t && cat pieces.yaml"), 0).out,
                    "PARTS: [1, 2, 3]");
}

static void a_mistake_is_shown_at_its_line(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"\nuse: parts/spilt\n", "whole.yaml:2:6: there is no part 'parts/spilt'"},
        {"use: parts/ring\n", "ring.yaml:1:7: 'use' goes in a circle: t/pieces/whole.yaml uses t/pieces/parts/ring.yaml"
                              " uses t/pieces/whole.yaml"},
        {"use: parts/split\ntune: {BLOCK: 64}\nderive: {step: pieces}\n" LAUNCH,
         "split.yaml:3:27: the derived values go in a circle: pieces needs step"},
        {"derive: {a: sizeof(n)}\n" LAUNCH, "whole.yaml:1:13: in a: sizeof takes a type or an argument"},
        {"lists: {problem: [n, problem]}\nlaunch: {entry: k, args: problem, grid: 1, block: 1}\n",
         "the lists of arguments name each other in a circle"},
    };
    write_file("t/pieces/parts/ring.yaml", "use: [whole]\n");
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        write_family(mistakes[i][0]);
        assert_contains(assert_status(shell("autotune check " OPTIONS), 2).err, mistakes[i][1]);
    }
    write_family("tune: {BLOCK: 64}\nlaunch: {entry: k, args: problem, grid: 1, block: BLOCK}\n");
    assert_contains(assert_status(shell("echo 'patience: 0' >>t/pieces/family.yaml && autotune check " OPTIONS), 2).err,
                    "family.yaml:8:11: 'patience' must be at least 1");
    assert_contains(assert_status(shell("rm t/pieces/whole.yaml && autotune check " OPTIONS), 2).err,
                    "family.yaml:7:14: the strategy 'whole' has no file pieces/whole.yaml");
}

static void a_spec_may_use_the_new_names_and_measure_a_knob(void **state) {
    (void)state;
    write_file("k.cu", "int uses[] = {BEFORE, BYTES}; T t;\n");
    write_file("a.yaml", "source: k.cu\nshapes: {mma_rate: 8}\nreference: none\ntune: {T: double, pow2: 3}\n"
                         "args: {y: {type: f32, size: mma_rate, role: out}}\n"
                         "derive: {BEFORE: lanes, lanes: 7, BYTES: sizeof(T) * pow2 + lanes}\n"
                         "launch: {entry: k, grid: 1, block: 1}\n");
    const char *made = assert_status(shell("autotune gen --spec a.yaml --arch sm_87 --out v && cat v/*"), 0).out;
    assert_contains(made, "#define BEFORE 128\n");
    assert_contains(made, "#define BYTES 31\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(parts_are_merged_and_the_strategy_wins),
                                       TEST(a_mistake_is_shown_at_its_line),
                                       TEST(a_spec_may_use_the_new_names_and_measure_a_knob)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
