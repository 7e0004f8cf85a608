/* The strategies, on made-up landscapes over a grid of four knobs. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "tuner/search/search.h"

enum { KNOBS = 4, LEVELS = 8, POINTS = LEVELS * LEVELS * LEVELS * LEVELS, SEEDS = 5 };

/* Out of order, as a spec may list them. */
static const double values[LEVELS] = {5, 1, 8, 3, 7, 2, 6, 4};
static const search_knob knobs[KNOBS] = {{values, LEVELS}, {values, LEVELS}, {values, LEVELS}, {values, LEVELS}};
static const char *const strategies[] = {"surrogate", "ranked", "random", "exhaustive"};

typedef double landscape(size_t point);

static uint16_t level_of(size_t point, size_t knob) { return (uint16_t)(point >> 3 * knob & (LEVELS - 1)); }

static double off(size_t point, size_t knob, double ideal) { return pow(values[level_of(point, knob)] - ideal, 2) / 8; }

/* Exactly one point takes 1. */
static double bowl(size_t point) {
    return 1 + off(point, 0, 3) + off(point, 1, 6) + off(point, 2, 2) + off(point, 3, 7);
}
static double blind_estimate(size_t point) { return 40 * (1 + off(point, 0, 3) + off(point, 1, 6) + off(point, 2, 3)); }
static double wrong_estimate(size_t point) { return 1 + off(point, 0, 8) + off(point, 1, 1); }
static double half_failing(size_t point) { return values[level_of(point, 0)] > 4 ? 0 : bowl(point); }
static double flat(size_t point) { return (void)point, 1; }

static search *start(const char *strategy, search_space layout, size_t count, landscape *estimate, uint64_t seed) {
    layout.knobs = knobs;
    layout.knob_count = KNOBS;
    search *state = search_create(strategy, &layout, seed);
    for (size_t point = 0; point < count; point++) {
        uint16_t levels[KNOBS];
        for (size_t k = 0; k < KNOBS; k++) levels[k] = level_of(point, k);
        search_add(state, levels, estimate ? estimate(point) : 0, point);
    }
    return state;
}

/* Results come back a batch at a time, the last first. Destroys the search. */
static size_t evaluations_to_the_best(search *state, landscape *truth, size_t batch) {
    size_t count = 0, pending[16];
    for (bool found = false; !found && count < 400;) {
        for (size_t i = 0; i < batch; i++) pending[i] = search_propose(state);
        for (size_t i = batch; i-- > 0; count++) {
            search_observe(state, pending[i], truth(pending[i]));
            found |= truth(pending[i]) == 1;
        }
    }
    search_destroy(state);
    return count;
}

static size_t mean_evaluations(landscape *estimate, size_t batch) {
    size_t sum = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        sum += evaluations_to_the_best(start("surrogate", (search_space){0}, POINTS, estimate, seed), bowl, batch);
    return sum / SEEDS;
}

static void every_strategy_gives_the_default_and_then_each_point_once(void **state) {
    (void)state;
    static const size_t counts[] = {1, 2, 13, 400};
    for (size_t i = 0; i < COUNT(strategies) * COUNT(counts); i++) {
        size_t count = counts[i % COUNT(counts)];
        search *s = start(strategies[i / COUNT(counts)], (search_space){.has_default = true}, count, NULL, i);
        bool seen[400] = {0};
        for (size_t k = 0; k < count; k++) {
            size_t point = search_propose(s);
            assert_in_range(point, 0, k ? count - 1 : 0);
            assert_false(seen[point]);
            seen[point] = true;
            search_observe(s, point, half_failing(point));
        }
        assert_true(search_propose(s) == NO_POINT);
        assert_int_equal(search_patience(s), 0);
        search_destroy(s);
    }
}

/* Random draws would need about 2,000. */
static void the_model_finds_the_best_alone_and_in_batches(void **state) {
    (void)state;
    assert_in_range(mean_evaluations(NULL, 1), 1, 60);
    assert_in_range(mean_evaluations(NULL, 16), 1, 100);
}

static void a_rough_estimate_helps_and_a_wrong_one_is_overcome(void **state) {
    (void)state;
    assert_true(mean_evaluations(blind_estimate, 1) < mean_evaluations(NULL, 1) * 2 / 3);
    assert_in_range(mean_evaluations(wrong_estimate, 1), 1, 120);
}

static void hints_from_a_similar_problem_shorten_the_search(void **state) {
    (void)state;
    search *s = start("surrogate", (search_space){0}, POINTS, NULL, 0);
    size_t leader = NO_POINT;
    for (size_t point = 5; point < POINTS; point += 29) {
        assert_true(bowl(point) > 1);
        search_add_hint(s, (search_hint){point, -log(bowl(point) + off(point, 0, 4) / 4), 0.5, point == 34});
        if (point == 34) leader = point;
    }
    assert_int_equal(search_propose(s), leader);
    search_observe(s, leader, bowl(leader));
    assert_true(evaluations_to_the_best(s, bowl, 1) < mean_evaluations(NULL, 1) / 2);
}

static void it_keeps_away_from_what_fails(void **state) {
    (void)state;
    search *s = start("surrogate", (search_space){0}, POINTS, NULL, 1);
    size_t failures = 0;
    for (size_t i = 0; i < 100; i++) {
        size_t point = search_propose(s);
        failures += half_failing(point) == 0;
        search_observe(s, point, half_failing(point));
    }
    assert_in_range(failures, 1, 25);
    search_destroy(s);
}

static bool every_third(void *context, size_t point) { return (void)context, point % 3 == 0; }

static void it_prefers_what_is_compiled(void **state) {
    (void)state;
    search *s = start("surrogate", (search_space){.is_compiled = every_third}, POINTS, blind_estimate, 0);
    size_t compiled = 0;
    for (size_t i = 0; i < 30; i++) {
        size_t point = search_propose(s);
        compiled += every_third(NULL, point);
        search_observe(s, point, bowl(point));
    }
    assert_in_range(compiled, 20, 30);
    search_destroy(s);
}

static size_t evaluations_until_it_stops(search *s, landscape *truth, double *best) {
    size_t count = 0;
    for (*best = INFINITY; search_patience(s) > 0; count++) {
        size_t point = search_propose(s);
        *best = fmin(*best, truth(point));
        search_observe(s, point, truth(point));
    }
    search_destroy(s);
    return count;
}

static void it_stops_when_gains_do_and_exhaustive_does_not(void **state) {
    (void)state;
    double best;
    assert_in_range(evaluations_until_it_stops(start("surrogate", (search_space){0}, POINTS, NULL, 0), bowl, &best), 97,
                    200);
    assert_true(best == 1);
    assert_int_equal(evaluations_until_it_stops(start("random", (search_space){0}, POINTS, NULL, 0), flat, &best), 97);
    assert_int_equal(evaluations_until_it_stops(start("exhaustive", (search_space){0}, POINTS, NULL, 0), flat, &best),
                     POINTS);
    search *hasty = start("surrogate", (search_space){.guided_patience = 20}, POINTS, blind_estimate, 0);
    assert_int_equal(evaluations_until_it_stops(hasty, flat, &best), 21);
}

static void thousands_of_stored_results_are_taken_up_and_not_repeated(void **state) {
    (void)state;
    search *s = start("surrogate", (search_space){0}, POINTS, NULL, 0);
    for (size_t point = 0; point < POINTS; point++)
        if (point % 2 && bowl(point) > 1.2) search_observe(s, point, bowl(point));
    bool found = false;
    for (size_t i = 0; i < 100; i++) {
        size_t point = search_propose(s);
        assert_false(point % 2 && bowl(point) > 1.2);
        found |= i < 30 && bowl(point) == 1;
    }
    assert_true(found);
    search_destroy(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_gives_the_default_and_then_each_point_once),
        cmocka_unit_test(the_model_finds_the_best_alone_and_in_batches),
        cmocka_unit_test(a_rough_estimate_helps_and_a_wrong_one_is_overcome),
        cmocka_unit_test(hints_from_a_similar_problem_shorten_the_search),
        cmocka_unit_test(it_keeps_away_from_what_fails),
        cmocka_unit_test(it_prefers_what_is_compiled),
        cmocka_unit_test(it_stops_when_gains_do_and_exhaustive_does_not),
        cmocka_unit_test(thousands_of_stored_results_are_taken_up_and_not_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
