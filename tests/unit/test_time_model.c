/* Time models: their terms, their fit, and the choices that the runtime makes by them. */
#include <math.h>
#include <string.h>

#include "gen/read/load.h"
#include "gen/space/space.h"
#include "gen/spec/ranges.h"
#include "runtime/table/ranking.h"
#include "runtime/table/select_cache.h"
#include "tests/support/support.h"
#include "tuner/predict/coverage.h"
#include "tuner/predict/fit.h"

#define VARIANT(name, lines) "variant 87;12060;" name "\nkernel k;k\n" lines "launch 0;1;1;1;32;1;1;0\nparam C\n"
#define ALIGNED "guard !(C & 15);C aligned to 16 bytes\n"

static const char head[] = "name f\ndim M\ndim N\ndim K\nbuffer C;4;out;M * N\n";
static const char variants[] = VARIANT("small", ALIGNED) VARIANT("large", ALIGNED) VARIANT("relaxed", "")
    VARIANT("general", "") "target 87;8;1020;Orin\n";

static const atrt_gpu orin = {.arch = 87, .sms = 8, .clock_mhz = 1020, .shared_limit = 160 * 1024};
static atrt_program program;
static atrt_call call;
static uint64_t serial;

static atrt_status parse(const char *signature, const char *entries) {
    static const atrt_blob blobs[8];
    const char *pieces[] = {head, signature, variants, entries, NULL};
    atrt_arena_free(&program.arena);
    serial++;
    return atrt_program_parse(&program, &(atrt_table){ATRT_TABLE_FORMAT, {0}, pieces, blobs, COUNT(blobs)});
}

static const atrt_entry *entry_for(const int64_t *dims, uint64_t output) {
    call = (atrt_call){.program = &program, .gpu = &orin, .target = program.targets};
    assert_int_equal(atrt_call_bind(&call, dims, (const void *[]){&output}), ATRT_OK);
    const atrt_entry *entry = atrt_select_entry(&call, NULL);
    assert_ptr_equal(atrt_recent_entry(&call, serial), entry);
    return entry;
}

static double predicted_ns(const int64_t *dims) { return atrt_entry_predicted_time(&call, entry_for(dims, 256)); }

static const char *served(int64_t m, int64_t k, uint64_t output) {
    return entry_for((int64_t[]){m, 1, k}, output)->variant->config;
}

static const char modelled[] = "entry 0;near;verified;1;64 1 1\nlet cdiv(M, 16)\nterm 0;100;0;cdiv(atrt_0, sms)\n"
                               "entry 1;cover;verified;1;1 1 1\nterm 0;300;0;cdiv(cdiv(M, 64), sms)\n"
                               "entry 2;cover;verified;1;1 1 1\nterm 0;1000;0;M\n"
                               "entry 0;near;verified;1;4096 1 1\n"
                               "entry 3;general;verified;0;0 0 0\n";

static void the_least_predicted_time_wins_except_on_a_tuned_shape(void **state) {
    (void)state;
    assert_int_equal(parse("", modelled), ATRT_OK);
    assert_string_equal(served(512, 1, 256), "large");
    assert_true(atrt_entry_predicted_time(&call, atrt_select_entry(&call, NULL)) == 300);
    assert_string_equal(served(513, 1, 256), "small");
    assert_string_equal(served(4095, 1, 256), "large");
    assert_string_equal(served(4096, 1, 256), "small");
    assert_true(atrt_entry_predicted_time(&call, atrt_select_entry(&call, NULL)) == 3200);
    assert_string_equal(served(1, 1, 256), "small");
    for (int again = 0; again < 2; again++) assert_string_equal(served(512, 1, 260), "relaxed");
    assert_string_equal(served(512, 1, 256), "large");
}

static atrt_status list_entry(void *list, const atrt_entry *entry) {
    text_print(list, "%s ", entry->variant->config);
    return ATRT_OK;
}

static void preparing_leaves_out_kernels_that_no_pointers_can_lead_to(void **state) {
    (void)state;
    assert_int_equal(parse("", modelled), ATRT_OK);
    const atrt_entry *first = entry_for((int64_t[]){512, 1, 1}, 256);
    text list = {0};
    call.has_pointers = false;
    assert_int_equal(atrt_each_possible_entry(&call, first, list_entry, &list), ATRT_OK);
    assert_string_equal(list.bytes, "large relaxed ");
    text_free(&list);
}

static void nearby_probes_correct_a_model(void **state) {
    (void)state;
    assert_int_equal(parse("", "probes 16 1 1 1048576 1 1\n"
                               "entry 0;cover;verified;1;1 1 1\nterm 0;100;0;1\ncorrections 1000 2000\n"
                               "entry 1;cover;verified;1;1 1 1\nterm 0;150;0;1\ncorrections 1000 1000\n"),
                     ATRT_OK);
    assert_string_equal(served(20, 1, 256), "small");
    assert_string_equal(served(1000000, 1, 256), "large");
}

static void a_kernel_that_was_not_timed_nearby_comes_after_those_that_were(void **state) {
    (void)state;
    assert_int_equal(parse("", "probes 1 1 1 2 1 1 3 1 1 4 1 1 5 1 1 6 1 1 7 1 1 8 1 1 1048576 1 1\n"
                               "entry 0;cover;verified;1;1 1 1\nterm 0;900;0;1\ncorrections 1000 0 0 0 0 0 0 1000 0\n"
                               "entry 2;cover;verified;1;1 1 1\nterm 0;100;0;1\ncorrections 0 0 0 0 0 0 0 0 1000\n"),
                     ATRT_OK);
    assert_string_equal(served(3, 1, 256), "small");
    assert_string_equal(served(3, 1, 260), "relaxed");
    assert_string_equal(served(1000000, 1, 256), "relaxed");
}

/* Entry i is the fastest where M is i, and takes 1000 + i there. */
static void models_that_fill_several_sets_all_count(void **state) {
    (void)state;
    enum { MODELS = 5 * ATRT_SET_MODELS };
    text entries = {0};
    for (int i = 1; i <= MODELS; i++) {
        text_print(&entries, "entry %d;cover;verified;1;1 1 1\nlet M - %d\nterm 0;%d;0;1\n", i % 3, i, 1000 + i);
        for (int k = 0; k < i / 50 + 1; k++) text_print(&entries, "term 0;2;0;atrt_0 * atrt_0 * %d\n", k + 1);
    }
    assert_int_equal(parse("", entries.bytes), ATRT_OK);
    for (int64_t m = 1; m <= MODELS; m++) {
        const atrt_entry *chosen = entry_for((int64_t[]){m, 1, 1}, 256);
        int place = 1;
        for (const atrt_entry *next = program.targets->entries; next != chosen; next = next->next) place++;
        assert_int_equal(place, m);
    }
    text_free(&entries);
}

static void a_model_that_cannot_be_computed_comes_last(void **state) {
    (void)state;
    static const char last[] = "entry 1;cover;verified;1;1 1 1\nterm 0;900;0;1\n";
    assert_int_equal(parse("", format("entry 0;cover;verified;1;1 1 1\nlet 100 / (M - 1)\nterm 0;1;0;1\n"
                                      "term 1;1;0;K == 1 ? atrt_0 : 5\n%s",
                                      last)),
                     ATRT_OK);
    assert_string_equal(served(1, 1, 256), "large");
    assert_string_equal(served(1, 2, 256), "small");
    assert_string_equal(served(2, 1, 256), "small");

    text huge = {0};
    text_print(&huge, "entry 0;cover;verified;1;1 1 1\n");
    for (int i = 0; i < 500; i++) text_print(&huge, "term 0;1;-20;M * %d + N * %d\n", i, i);
    assert_int_equal(parse("", format("%s%s", huge.bytes, last)), ATRT_OK);
    assert_string_equal(served(1, 1, 256), "large");
    text_free(&huge);
}

static void a_stride_is_no_distance(void **state) {
    (void)state;
    static const char entries[] = "entry 0;near;verified;1;128 1 16384\nentry 1;near;verified;1;1024 1 1048576\n";
    assert_int_equal(parse("", entries), ATRT_OK);
    assert_string_equal(served(1024, 0, 256), "small");
    assert_int_equal(parse("stride 2\n", entries), ATRT_OK);
    assert_string_equal(served(1024, 0, 256), "large");
    assert_string_equal(served(900, 0, 256), "large");
    assert_false(atrt_entry_is_exact(&call, atrt_select_entry(&call, NULL)));
}

static void damaged_models_are_refused(void **state) {
    (void)state;
    static const char *const lines[] = {"term 4;1;0;M", "term 0;-1;0;M", "term 0;1;9999;M", "term 0;1;0;atrt_0",
                                        "let C",        "corrections",   "corrections 1 2", "corrections 99999",
                                        "probes 1 1 1", "stride 3",      "corrections -1"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_int_equal(parse("", format("probes 1 1 1\nentry 0;near;verified;1;1 1 1\nterm 0;1;0;M\n%s\n", lines[i])),
                         ATRT_ERROR_TABLE);
    assert_int_equal(parse("", "probes 1 1 1\nentry 0;near;verified;1;1 1 1\ncorrections 1000\n"), ATRT_ERROR_TABLE);
    assert_int_equal(parse("", "probes 1 1\n"), ATRT_ERROR_TABLE);
    assert_int_equal(parse("", "term 0;1;0;M\n"), ATRT_ERROR_TABLE);
}

static spec_t *read_spec(const char *written) {
    diagnostic error;
    spec_t *spec = spec_parse("m.yaml", written, strlen(written), &(template_path){0}, &error);
    if (!spec) fail_msg("%s", error.message);
    return spec;
}

/* A GPU on which the strategy's own constants are all wrong. */
static double true_ns(const int64_t *dims) {
    int64_t waves = (((dims[0] + 15) / 16) * ((dims[1] + 15) / 16) + 7) / 8;
    double bytes = 4 * (double)(dims[0] * dims[2] + dims[2] * dims[1] + dims[0] * dims[1]);
    return 4000 + fmax(3.0 * (double)(waves * dims[2]), bytes / 20);
}

static void a_fitted_model_predicts_shapes_that_it_has_not_seen(void **state) {
    (void)state;
    enum { SEEN = 120 };
    spec_t *spec = read_spec("kernel: matmul\nstrategies: [shared]\nshapes: {M: 1..4096, N: 16..4096, K: 16..4096}");
    device gpu = device_typical(87);
    config chosen = {.strategy = spec->strategies, .values = {16}};
    cost_terms terms = cost_terms_of(&spec->arena, spec, &chosen, &gpu);
    static observation seen[SEEN];
    for (size_t i = 0; i < SEEN; i++) {
        shape next = range_sample(spec, spec->ranges, i, true);
        bindings known = bind_values(&gpu, NULL, next.dims);
        /* One reading in twenty is spoilt. */
        seen[i] = (observation){.time = true_ns(next.dims) * (i % 20 ? 1 : 3), .weight = 1};
        for (size_t k = 0; k < terms.count; k++)
            seen[i].terms[k] = (double)formula_value(&(formula){.expr = terms.of[k]}, &known, 0);
    }
    time_fit fitted = fit_times(seen, SEEN, terms.count);
    weighted_term weighted[MAX_FITTED_TERMS];
    for (size_t i = 0; i < fitted.count; i++)
        weighted[i] = (weighted_term){
            .value = terms.of[fitted.of[i].term], .group = fitted.of[i].group, .weight = fitted.of[i].weight};
    text lines = {0};
    text_print(&lines, "entry 0;cover;verified;1;1 1 1\n");
    time_model_write(&lines, spec, weighted, fitted.count);
    assert_int_equal(parse("", lines.bytes), ATRT_OK);
    double error = 0;
    for (size_t i = 0; i < 200; i++) {
        shape next = range_sample(spec, spec->ranges, 1000 + i, false);
        error += fabs(log(predicted_ns(next.dims) / true_ns(next.dims))) / 200;
    }
    if (error > 0.05) fail_msg("the mean error is %g with\n%s", error, lines.bytes);
    text_free(&lines);
    spec_destroy(spec);
}

static void a_cost_written_as_a_model_gives_the_same_time(void **state) {
    (void)state;
    spec_t *spec = read_spec("kernel: matmul\ndtype: f16\nshapes: {M: 1..4096, N: 64..4096 by 64, K: 64..4096 by 64}");
    device gpu = device_typical(87);
    text lines = {0};
    text_print(&lines, "entry 0;cover;estimated;1;1 1 1\n");
    time_model_write_cost(&lines, spec, &spec->initial, &gpu);
    assert_contains(lines.bytes, "\nlet ");
    assert_int_equal(parse("", lines.bytes), ATRT_OK);
    for (const shape *next = spec->shapes; next < spec->shapes + spec->shape_count; next++)
        assert_true(predicted_ns(next->dims) == config_cost(&spec->initial, &gpu, next->dims));
    text_free(&lines);
    spec_destroy(spec);
}

static void a_cover_takes_the_kernels_that_close_the_largest_gaps(void **state) {
    (void)state;
    coverage_row rows[] = {{.times = (double[]){10, 10, 30, 0}, .is_chosen = true},
                           {.times = (double[]){9.9, 10, 30, 0}},
                           {.times = (double[]){50, 50, 10, 0}},
                           {.times = (double[]){0, 0, 0, 99}}};
    static const size_t order[] = {3, 2, SIZE_MAX};
    for (size_t i = 0; i < COUNT(order); i++) {
        size_t next = coverage_next(rows, COUNT(rows), 4, NULL, 0.05);
        assert_int_equal(next, order[i]);
        if (next != SIZE_MAX) rows[next].is_chosen = true;
    }
    assert_int_equal(coverage_next(rows, COUNT(rows), 4, (double[]){10, 1, 1, 1}, 0.05), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_least_predicted_time_wins_except_on_a_tuned_shape),
        TEST(preparing_leaves_out_kernels_that_no_pointers_can_lead_to),
        TEST(nearby_probes_correct_a_model),
        TEST(a_kernel_that_was_not_timed_nearby_comes_after_those_that_were),
        TEST(models_that_fill_several_sets_all_count),
        TEST(a_model_that_cannot_be_computed_comes_last),
        TEST(a_stride_is_no_distance),
        TEST(damaged_models_are_refused),
        TEST(a_fitted_model_predicts_shapes_that_it_has_not_seen),
        TEST(a_cost_written_as_a_model_gives_the_same_time),
        TEST(a_cover_takes_the_kernels_that_close_the_largest_gaps),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    atrt_arena_free(&program.arena);
    return failures;
}
