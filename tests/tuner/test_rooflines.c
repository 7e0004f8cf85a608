/* What a tuning run leaves in the store for a roofline. */
#include "tests/support/rig.h"
#include "tuner/gpu/ceilings.h"

#define ONE_BLOCK "tune: {BLOCK: [32]}\n"
/* Little memory beside the buffer that flushes L2 shortens the copy. */
#define SMALL_ORIN "device: orin memory_mib=16"
#define WORKLOADS "SELECT group_concat(shape || ':' || coalesce(operations, '-') || ':' || bytes, ' ') FROM workloads"

static void a_run_stores_the_work_and_the_ceilings_and_a_rerun_adds_only_changes(void **state) {
    (void)state;
    write_twice(ONE_BLOCK "operations: n\nshapes: [{n: [1000, 2000]}]\n");
    tuned(SMALL_ORIN, "");
    assert_stored(WORKLOADS, "n=1000:1000.0:8000.0 n=2000:2000.0:16000.0");
    assert_stored("SELECT round(copy_gb_s) || ' ' || (fma_gflop_s > 0) FROM ceilings", "60.0 1");

    tuned(SMALL_ORIN, "");
    assert_in_range(count_lines("calls", "cuLaunchKernel"), 0, 1); /* an Orin tries CUPTI on one kernel */
    assert_stored("SELECT (SELECT count(*) FROM workloads) || ' ' || count(*) FROM ceilings", "2 1");

    write_twice(ONE_BLOCK "operations: 3 * n\n");
    tuned(SMALL_ORIN, "");
    assert_stored("SELECT operations FROM workloads WHERE shape = 'n=1000' ORDER BY at DESC LIMIT 1", "3000.0");
}

static void a_spec_that_states_no_work_has_its_buffers_counted_and_the_ceilings_measured(void **state) {
    (void)state;
    write_twice(ONE_BLOCK);
    tuned(SMALL_ORIN, "");
    assert_stored(WORKLOADS, "n=1000:-:8000.0");
    assert_stored("SELECT count(*) FROM ceilings", "1");
}

static void the_ceilings_are_those_from_before_the_tuning_slowed_the_gpu(void **state) {
    (void)state;
    write_twice(ONE_BLOCK);
    tuned(SMALL_ORIN "; kernel twice: throttles", "");
    assert_stored("SELECT round(copy_gb_s) FROM ceilings", "60.0");
}

static void shards_store_them_too_and_a_merge_keeps_each_with_its_device(void **state) {
    (void)state;
    write_twice(ONE_BLOCK "operations: n\n");
    assert_status(on_fake(SMALL_ORIN " sms=4", "autotune --spec twice.yaml --shard 1/1 --db 4.db"), 0);
    assert_status(on_fake(SMALL_ORIN " count=2", "autotune --spec twice.yaml --device all --db 8.db"), 0);
    assert_status(shell("autotune merge 4.db 8.db --db autotune.db && autotune merge 8.db 4.db --db autotune.db"), 0);
    assert_stored("SELECT count(*) FROM workloads", "2");
    assert_stored("SELECT count(*) FROM ceilings", "2");
    assert_stored("SELECT round(sum(fma_gflop_s * (sms = 8)) / sum(fma_gflop_s * (sms = 4))) FROM ceilings"
                  " JOIN devices ON id = device",
                  "2.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_run_stores_the_work_and_the_ceilings_and_a_rerun_adds_only_changes),
        TEST(a_spec_that_states_no_work_has_its_buffers_counted_and_the_ceilings_measured),
        TEST(the_ceilings_are_those_from_before_the_tuning_slowed_the_gpu),
        TEST(shards_store_them_too_and_a_merge_keeps_each_with_its_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
