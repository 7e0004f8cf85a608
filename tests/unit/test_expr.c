/* The expression language: parsing, checked evaluation, folding and printing. */
#include <inttypes.h>
#include <string.h>

#include "gen/spec/formula.h"
#include "runtime/expr/batch.h"
#include "tests/support/support.h"

static atrt_arena arena;
static const char *const names[SLOT_COUNT] = {[ATRT_SLOT_DIMS] = "a", "b", [SLOT_KNOBS] = "KNOB"};
static const bindings known = {{[ATRT_SLOT_DIMS] = 6, 4, [SLOT_KNOBS] = 1}};

static const atrt_expr *resolve(void *scope, const char *name, size_t length) {
    (void)scope;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (names[slot] && strlen(names[slot]) == length && memcmp(names[slot], name, length) == 0)
            return expr_slot(&arena, slot);
    return NULL;
}

static const atrt_expr *parse(const char *written) {
    atrt_syntax_error error;
    const atrt_expr *expr = atrt_expr_parse(&arena, written, resolve, NULL, &error);
    if (!expr) fail_msg("%s: %s", written, error.message);
    return must((void *)expr);
}

static const char *printed(const atrt_expr *expr) {
    text out = {0};
    expr_print(&out, expr, names);
    return text_keep(&out, &arena);
}

/* The value as text, or the fault. */
static const char *outcome_of(const atrt_expr *expr, const bindings *values) {
    const char *fault = NULL;
    int64_t value = atrt_expr_value(expr, values->slots, &fault);
    return fault ? fault : format("%" PRId64, value);
}

static void expect_outcomes(const char *const (*cases)[2], size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_string_equal(format("%s is %s", cases[i][0], outcome_of(parse(cases[i][0]), &known)),
                            format("%s is %s", cases[i][0], cases[i][1]));
}

static void numbers_have_several_spellings(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0", "0"},         {"0x400", "1024"},    {"0XfF", "255"},   {"1_000_000", "1000000"},
        {"1e6", "1000000"}, {"1E+3", "1000"},     {"2.5e3", "2500"}, {"1.500e3", "1500"},
        {"1024.0", "1024"}, {"True + true", "2"}, {"false", "0"},    {"9223372036854775807", "9223372036854775807"},
    };
    expect_outcomes(cases, COUNT(cases));
}

static void operators_bind_as_in_c_with_pythons_additions(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a + b * 2", "14"},
        {"a - b - 1", "1"},
        {"24 / a / 2", "2"},
        {"1 << 2 + 1", "8"},
        {"a & 3 == 2", "0"},
        {"a | 1 ^ 3 & 2", "7"},
        {"1 or 0 and 0", "1"},
        {"a && b", "1"},
        {"!a == 1", "0"},
        {"not a == 1", "1"},
        {"not a and 0", "0"},
        {"~a", "-7"},
        {"2**3**2", "512"},
        {"-2**2", "-4"},
        {"2 * 3**2", "18"},
        {"0**0", "1"},
        {"0 ? 1 : 0 ? 2 : 3", "3"},
        {"a > b ? a : b", "6"},
        {"min(a, b, 5)", "4"},
        {"max (a, b, 9)", "9"},
        {"32 <= a * b <= 1024", "0"},
        {"1 < b < a < 7", "1"},
        {"(9 > a) > b", "0"},
        {"9 > a > b", "1"},
        {"a == 6 == a", "1"},
        {"a\n+\tb ", "10"},
    };
    expect_outcomes(cases, COUNT(cases));
}

static void each_division_rounds_its_own_way(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"7 / 2", "3"},        {"-7 / 2", "-3"},      {"7 // 2", "3"},     {"-7 // 2", "-4"},
        {"7 // -2", "-4"},     {"-7 // -2", "3"},     {"cdiv(7, 2)", "4"}, {"cdiv(8, 2)", "4"},
        {"cdiv(-7, 2)", "-3"}, {"cdiv(-7, -2)", "4"}, {"-7 % 2", "-1"},    {"cdiv(2**62 - 1 + 2**62, 2**62)", "2"},
    };
    expect_outcomes(cases, COUNT(cases));
}

static void faults_are_reported_unless_their_branch_is_skipped(void **state) {
    (void)state;
    static const char overflow[] = "the value overflows 64 bits";
    static const char *const cases[][2] = {
        {"a / 0", "division by zero"},
        {"a % (b - 4)", "division by zero"},
        {"cdiv(a, 0)", "division by zero"},
        {"2**63", overflow},
        {"2**62 + 2**62", overflow},
        {"2**32 * 2**31", overflow},
        {"2 << 62", overflow},
        {"(-2)**63 / -1", overflow},
        {"-((-2)**63)", overflow},
        {"(-2)**63 - 1", overflow},
        {"2**-1", "a negative exponent"},
        {"1 << 63", "a shift count outside 0 to 62"},
        {"1 >> -1", "a shift count outside 0 to 62"},
        {"0 and a / 0", "0"},
        {"1 or a / 0", "1"},
        {"1 ? 2 : a / 0", "2"},
        {"1**(2**62)", "1"},
    };
    expect_outcomes(cases, COUNT(cases));
}

static void syntax_errors_have_a_place_and_a_cause(void **state) {
    (void)state;
    static const struct {
        const char *written;
        size_t offset;
        const char *cause;
    } cases[] = {
        {"", 0, "ends where"},
        {"a +", 3, "ends where"},
        {"a + * b", 4, "expected a number"},
        {"(a", 2, "expected ')'"},
        {"a b", 2, "expected an operator"},
        {"a = 1", 2, "write '=='"},
        {"a ? b", 5, "expected ':'"},
        {"1 + abc", 4, "unknown name 'abc'"},
        {"nota", 0, "unknown name 'nota'"},
        {"log(a)", 0, "unknown function 'log'"},
        {"cdiv(a)", 6, "takes two"},
        {"cdiv(a, b, 2)", 12, "takes two"},
        {"min(a, b", 8, "to close min("},
        {"1.5", 0, "not a whole number"},
        {"4k", 0, "not a whole number"},
        {"0x", 0, "not a whole number"},
        {"1e-3", 0, "not a whole number"},
        {"2.000", 0, "separates thousands"},
        {"a + 024", 4, "cannot start with 0"},
        {"9223372036854775808", 0, "overflows"},
        {"1e19", 0, "overflows"},
        {"1e99999999999999999999", 0, "overflows"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        atrt_syntax_error error;
        if (atrt_expr_parse(&arena, cases[i].written, resolve, NULL, &error)) fail_msg("%s parses", cases[i].written);
        assert_contains(error.message, cases[i].cause);
        assert_string_equal(format("%s at %zu", cases[i].written, error.offset),
                            format("%s at %zu", cases[i].written, cases[i].offset));
    }
}

static void endless_nesting_is_refused_before_the_stack_ends(void **state) {
    (void)state;
    static const char *const pieces[] = {"(", "-", "not ", "a + ", "2**", "a ? b : ", "min(a, "};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        text written = {0};
        for (int k = 0; k < 200000; k++) text_add(&written, pieces[i], strlen(pieces[i]));
        atrt_syntax_error error;
        assert_null(atrt_expr_parse(&arena, text_keep(&written, &arena), resolve, NULL, &error));
        assert_contains(error.message, "nests deeper");
    }
}

static void folding_puts_in_knobs_and_keeps_dimensions(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"cdiv(a, 64 * KNOB)", "cdiv(a, 64)"},
        {"a * KNOB + 0", "a"},
        {"a % KNOB == 0", "1"},
        {"KNOB ? a : b", "a"},
        {"KNOB and a < b", "a < b"},
        {"KNOB and a", "1 && a"},
        {"KNOB or a / 0", "1"},
        {"a + 1 / (KNOB - 1)", "a + 1 / 0"},
        {"a * (KNOB - 3)", "a * (-2)"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(printed(expr_fold(&arena, parse(cases[i][0]), &known)), cases[i][1]);
}

static uint64_t seed = 2024;

static size_t below(size_t end) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(seed >> 33) % end;
}

static int64_t random_number(void) {
    static const int64_t numbers[] = {0, 1, 1, 2, 3, 7, 62, -1, -5, 1 << 30, INT64_MAX, INT64_MIN};
    return numbers[below(COUNT(numbers))];
}

static const atrt_expr *random_tree(int depth) {
    static const int slots[] = {ATRT_SLOT_DIMS, ATRT_SLOT_DIMS + 1, SLOT_KNOBS};
    if (depth == 0 || below(6) == 0)
        return below(2) ? expr_number(&arena, random_number()) : expr_slot(&arena, slots[below(COUNT(slots))]);
    atrt_expr *tree = arena_array(&arena, 1, sizeof *tree);
    tree->op = (atrt_op)(ATRT_NEGATE + below(ATRT_OP_COUNT - ATRT_NEGATE));
    int count = tree->op <= ATRT_COMPLEMENT ? 1 : tree->op == ATRT_CHOOSE ? 3 : 2;
    for (int i = 0; i < count; i++) tree->operands[i] = random_tree(depth - 1);
    return tree;
}

/* This is the way of every formula from a spec to the runtime. Folding may drop a fault, as in (a / 0) % 1. */
static void a_folded_and_printed_tree_parses_to_the_same_values(void **state) {
    (void)state;
    size_t computed = 0;
    for (int i = 0; i < 5000; i++) {
        bindings values = {{0}};
        values.slots[SLOT_KNOBS] = random_number();
        const atrt_expr *tree = random_tree(4), *folded = expr_fold(&arena, tree, &values);
        const char *written = printed(folded);
        const atrt_expr *parsed = parse(written);
        assert_string_equal(printed(expr_fold(&arena, parsed, &values)), written);
        for (int k = 0; k < 4; k++) {
            values.slots[ATRT_SLOT_DIMS] = random_number();
            values.slots[ATRT_SLOT_DIMS + 1] = random_number();
            assert_string_equal(outcome_of(parsed, &values), outcome_of(folded, &values));
            const char *fault = NULL;
            atrt_expr_value(tree, values.slots, &fault);
            if (fault) continue;
            assert_string_equal(outcome_of(parsed, &values), outcome_of(tree, &values));
            computed++;
        }
    }
    assert_true(computed > 5000);
}

/* A batch cannot tell that number from a fault. */
static bool meets_least_integer(const atrt_expr *tree, const bindings *given) {
    const char *fault = NULL;
    bool meets = atrt_expr_value(tree, given->slots, &fault) == ATRT_NO_VALUE;
    for (int i = 0; i < 3 && tree->operands[i]; i++) meets |= meets_least_integer(tree->operands[i], given);
    return meets;
}

static void a_batch_gives_each_expression_the_value_that_it_has_alone(void **state) {
    (void)state;
    enum { TREES = 40 };
    size_t computed = 0, faulted = 0;
    for (int round = 0; round < 200; round++) {
        static atrt_batch batch;
        const atrt_expr *trees[TREES];
        int places[TREES];
        batch = (atrt_batch){0};
        for (int i = 0; i < TREES; i++) {
            trees[i] = random_tree(3);
            places[i] = atrt_batch_add(&batch, trees[i], SLOT_COUNT);
            assert_int_not_equal(places[i], 0);
        }
        for (int i = 0; i < TREES; i++) assert_int_equal(atrt_batch_add(&batch, trees[i], SLOT_COUNT), places[i]);
        bindings given = {{[ATRT_SLOT_DIMS] = (int64_t)below(100), (int64_t)below(3) - 1, [SLOT_KNOBS] = 1LL << 40}};
        atrt_batch_values values;
        atrt_batch_evaluate(&batch, given.slots, &values);
        for (int i = 0; i < TREES; i++) {
            const char *fault = NULL;
            int64_t alone = atrt_expr_value(trees[i], given.slots, &fault);
            if (meets_least_integer(trees[i], &given)) continue;
            assert_int_equal(values.at[places[i]], fault ? ATRT_NO_VALUE : alone);
            faulted += fault != NULL;
            computed += fault == NULL;
        }
    }
    assert_true(computed > 2000 && faulted > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(numbers_have_several_spellings),
        TEST(operators_bind_as_in_c_with_pythons_additions),
        TEST(each_division_rounds_its_own_way),
        TEST(faults_are_reported_unless_their_branch_is_skipped),
        TEST(syntax_errors_have_a_place_and_a_cause),
        TEST(endless_nesting_is_refused_before_the_stack_ends),
        TEST(folding_puts_in_knobs_and_keeps_dimensions),
        TEST(a_folded_and_printed_tree_parses_to_the_same_values),
        TEST(a_batch_gives_each_expression_the_value_that_it_has_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
