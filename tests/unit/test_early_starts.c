/* Which of matmul's calls start early on an H200. Each long call here was timed there both ways, back to back. */
#include <string.h>

#include "gen/read/load.h"
#include "gen/spec/config.h"
#include "gen/spec/formula.h"
#include "tests/support/support.h"

static bool starts_early(const char *dtype, int m, int n, int k, const char *knobs) {
    const char *yaml = format("kernel: matmul\ndtype: %s\nshapes: [{M: %d, N: %d, K: %d}]\n", dtype, m, n, k);
    diagnostic error;
    spec_t *spec = must(spec_parse("m.yaml", yaml, strlen(yaml), &(template_path){0}, &error));
    device gpu;
    config chosen;
    assert_true(device_from_profile("h200", &gpu));
    assert_true(config_parse(spec, knobs, &chosen));
    bindings known = bind_values(&gpu, &chosen, spec->shapes[0].dims);
    const step *first = chosen.strategy->steps;
    while (formula_value(&first->repeat, &known, 1) == 0) first++;
    bool is_early = formula_value(&first->early, &known, 0) != 0;
    spec_destroy(spec);
    return is_early;
}

static const char *in_clusters(const char *knobs) {
    return format("strategy=wgmma_cluster SWAPPED=1 %s ALIGNED=1 REPACK=0", knobs);
}

static void clusters_start_early_when_two_grids_fit_or_one_fills_the_gpu(void **state) {
    (void)state;
    assert_true(starts_early("f16", 7, 4736, 8448, in_clusters("BM=8 BN=128 RESIDENT=2 SPLITS=3")));
    assert_true(starts_early("f16", 6, 1280, 10624, in_clusters("BM=8 BN=64 RESIDENT=2 SPLITS=5")));
    assert_true(starts_early("f16", 35, 3584, 6144, in_clusters("BM=56 BN=128 RESIDENT=1 SPLITS=4")));
}

/* These fill less than half of the GPU, but clusters cannot use all of its SMs. */
static void clusters_wait_when_two_grids_just_fail_to_fit(void **state) {
    (void)state;
    assert_false(starts_early("f16", 3, 5376, 11520, in_clusters("BM=8 BN=128 RESIDENT=2 SPLITS=3")));
    assert_false(starts_early("f16", 8, 1536, 7424, in_clusters("BM=8 BN=64 RESIDENT=2 SPLITS=5")));
    assert_false(starts_early("f16", 26, 2048, 9088, in_clusters("BM=48 BN=128 RESIDENT=1 SPLITS=4")));
}

static void stream_k_on_the_cores_starts_early_only_in_short_calls(void **state) {
    (void)state;
    const char *knobs =
        "strategy=split_k SPLITS=0 BM=128 BN=32 TM=16 TN=4 SLICES=1 BK=8 STAGES=2 TRANSPOSE=1 ORDER=1 VEC=1";
    assert_true(starts_early("f32", 255, 257, 259, knobs));
    assert_false(starts_early("f32", 1023, 1025, 1027, knobs));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(clusters_start_early_when_two_grids_fit_or_one_fills_the_gpu),
        TEST(clusters_wait_when_two_grids_just_fail_to_fit),
        TEST(stream_k_on_the_cores_starts_early_only_in_short_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
