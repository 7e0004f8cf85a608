/* What the families map, reduce, scan and histogram refuse and accept, without a GPU. */
#include <string.h>

#include "tests/support/support.h"

#define MAP "kernel: map\nargs: {x: {type: f32}, y: {type: f32, role: out}}\n"
#define HISTOGRAM "kernel: histogram\n"

static result run_on(const char *spec, const char *command) {
    write_file("a.yaml", format("%s\nshapes: [{n: 100000}]\n", spec));
    return shell("autotune %s --spec a.yaml --arch sm_87", command);
}

static void a_bad_spec_is_refused_at_its_line(void **state) {
    (void)state;
    static const struct {
        const char *spec;
        int line;
        const char *cause;
    } cases[] = {
        {MAP "body: |\n  float t = x;\n  y = t * gain;", 5, "\"gain\" is undefined"},
        {MAP "body: |\n  y = x +;", 4, "in the body: expected an expression"},
        {MAP "body: float t = x;", 3, "never assigns 'y'"},
        {MAP, 1, "'body'"},
        {"kernel: map\nargs: {x: {type: f32}}\nbody: x;", 2, "no argument is an output"},
        {"kernel: map\nargs: {y: {type: f32, role: out, size: 2 * n}}\nbody: y = 1;", 2, "has the size n"},
        {MAP "body: y = x;\nstrategies: [fast_math]", 4, "does not cover"},
        {"kernel: reduce\nbody: |\n  float t = in;\n  out = u;", 4, "\"u\" is undefined"},
        {"kernel: reduce\nbody: float t = in;", 2, "never assigns 'out'"},
        {"kernel: reduce\nargs: {a: {type: f32}}", 2, "no 'body' that uses them"},
        {"kernel: reduce\nargs: {a: {type: f32, role: out}}\nbody: out = a;", 2, "are inputs"},
        {"kernel: reduce\nargs: {out: {type: f32}}\nbody: out = 1;", 2, "a meaning of its own"},
        {"kernel: reduce\nop: mean", 2, "no op 'mean'"},
        {"kernel: scan\nexclusive: maybe", 2, "no exclusive 'maybe'"},
        {"kernel: scan\nbody: out = in;", 2, "unknown key 'body'"},
        {HISTOGRAM "bins: 65537\nlower: 0\nupper: 1", 2, "from 1 to 65536"},
        {HISTOGRAM "bins: 0\nlower: 0\nupper: 1", 2, "from 1 to 65536"},
        {HISTOGRAM "bins: 4\nlower: 0", 1, "'upper'"},
        {HISTOGRAM "bins: 4\nlower: 7\nupper: 7", 4, "upper must be above lower"},
        {HISTOGRAM "bins: 4\nlower: 0.75\nupper: 0.25\ndtype: f32", 4, "upper must be above lower"},
        {HISTOGRAM "bins: 4\nlower: 0.5\nupper: 9", 3, "must be a whole number"},
        {HISTOGRAM "bins: 4\nlower: 0\nupper: 9.5", 4, "must be a whole number"},
        {HISTOGRAM "bins: 7\nlower: 0\nupper: 2**50\ndtype: i64", 4, "a multiple of bins"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *error = assert_status(run_on(cases[i].spec, "--estimate"), 2).err;
        assert_contains(error, format("a.yaml:%d:", cases[i].line));
        assert_contains(error, cases[i].cause);
    }
    assert_false(file_exists("a_tuned.h"));
}

static void arguments_may_have_the_names_that_templates_use(void **state) {
    (void)state;
    static const char inputs[] = "T: {type: f32}, i: {type: u8}, first: {type: f16}, row: {type: i64}, COUNT: {type: "
                                 "f32, value: 1}, total: {type: bf16, value: 2}, width: {type: i8, value: 3}";
    assert_status(run_on(format("kernel: map\nargs: {%s, result: {type: f16, role: out}}\n"
                                "body: float own = T + i + first + row; result = own * COUNT + total + width;",
                                inputs),
                         "--estimate"),
                  0);
    assert_status(
        run_on(format("kernel: reduce\nargs: {%s}\nbody: out = T + i + first + row + COUNT + total + width;", inputs),
               "--estimate"),
        0);
}

static void fast_math_needs_a_tolerance_and_a_measurement(void **state) {
    (void)state;
    double precise =
        json_real(assert_status(run_on(MAP "body: y = expf(x);", "check --json -"), 0).out, "$.space.valid");
    const char *tolerant = MAP "body: y = expf(x);\ntolerance: 1e-4";
    assert_true(json_real(assert_status(run_on(tolerant, "check --json -"), 0).out, "$.space.valid") > precise);
    assert_lacks(assert_status(run_on(tolerant, "--estimate"), 0).out, "fast_math");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_bad_spec_is_refused_at_its_line),
        TEST(arguments_may_have_the_names_that_templates_use),
        TEST(fast_math_needs_a_tolerance_and_a_measurement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
