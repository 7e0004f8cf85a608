/* Calls across GPUs on the fake driver and the fake NCCL: many ranks, the order of the work, memory, and failures. */

#include "tests/support/across.h"
#include "tests/support/rig.h"

static void estimate(const char *name, const char *spec) {
    write_file(format("%s.yaml", name), format("across: gpus\n%s", spec));
    assert_status(on_fake("", format("autotune --spec %s.yaml --estimate", name)), 0);
}

static int build_client(void **state) {
    enter_scratch(state);
    estimate("fused", "kernel: stencil\nstrategies: march\ntune: {FUSE: [3]}\nexchange_every: 6\n" SCRAMBLE
                      "shapes: {rows: 400, cols: 4, steps: 14, ranks: 4}");
    estimate("shallow", "kernel: stencil\nstrategies: naive\nexchange_every: 1\n" SCRAMBLE
                        "shapes: {rows: 400, cols: 4, steps: 14, ranks: 4}");
    estimate("deep", "kernel: stencil\nstrategies: march\ntune: {FUSE: [8]}\nexchange_every: 24\n" SCRAMBLE
                     "shapes: {rows: 400, cols: 4, steps: 50, ranks: 4}");
    estimate("filter", "kernel: conv2d\nfilter: [5, 1]\npitched: true\nstrategies: naive\nshapes: {rows: 50, cols: 9}");
    estimate("total", "kernel: reduce\nshapes: {n: 5000, ranks: 2}");
    write_twice("across: gpus\nsplit: {dim: n, multiple: 8}\nconstraints: n % 8 == 0\ntune: {BLOCK: [32]}\n"
                "shapes: {n: 1024, ranks: 2}\n");
    tuned("", "");
    build_across_client(fake_nccl_flags());
    return 0;
}

static const char *check(const char *script, const char *arguments) {
    return assert_status(on_fake(script, format("./check_across %s", arguments)), 0).out;
}

/* The client checks that the slices cover the range once. The fake NCCL checks that each send meets its receive. */
static void up_to_64_ranks_give_what_one_gives_and_never_deadlock(void **state) {
    (void)state;
    assert_status(shell("fake-gpu ./check_across 1 64 fused:449,3,8:u fused:37,3,2 filter:131,1,1,1 total:41"), 0);
}

static void a_captured_call_replays_on_new_data(void **state) {
    (void)state;
    check("", "1 3 fused:401,4,14:g filter:131,3,5,4:g total:1001:gt twice:16:g");
}

static void a_rank_takes_no_more_memory_than_one_gpu_would_for_its_slice(void **state) {
    (void)state;
    check("", "1 3 fused:3001,64,14:m fused:3001,64,1:m filter:1001,64,64,64:m total:100000:m twice:800:m");
    check("", "1 8 filter:16,3,3,3:m filter:25,5,7,9:m filter:41,64,64,70:m filter:131,3,5,4:gm");
    check("", "63 64 fused:449,3,8:m shallow:200,3,2:m deep:1100,4,25:m filter:331,3,5,4:m");
}

/* The slices run from empty, through those too thin to overlap, to many halos. The results are compared too. */
static void the_rule_on_memory_holds_for_any_size_steps_and_depth_of_halo(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    static const char *const stencils[] = {"shallow", "fused", "deep"};
    static const int rows[] = {3, 13, 20, 35, 51, 103, 401}, steps[] = {0, 1, 2, 3, 6, 7, 8, 13, 24, 25, 50};
    enum { MOST_RANKS = 6 };
    for (size_t i = 0; i < COUNT(stencils); i++) {
        const char *cases = "";
        for (size_t r = 0; r < COUNT(rows); r++)
            for (size_t s = 0; s < COUNT(steps); s++)
                cases = format("%s %s:%d,12,%d:m", cases, stencils[i], rows[r], steps[s]);
        check("", format("1 %d %s", MOST_RANKS, cases));
    }
}

/* The first lines of the log that queue work or order streams, as one letter each, in upper case for the second stream.
 */
static const char *queued_work(void) {
    return shell("awk '/^(cuLaunchKernel|fake_launch|cuMemcpy2DAsync|cuMemcpyAsync|cuStreamWaitEvent)/ {\n"
                 "  letter = /nccl/ ? \"x\" : /^cuLaunch/ ? \"k\" : /^cuMemcpy/ ? \"c\" : \"w\"\n"
                 "  if (letter == \"x\" && !first) first = $NF\n"
                 "  printf \"%%s\", letter == \"w\" || $NF == first ? letter : toupper(letter) }' calls | head -c 40")
        .out;
}

static void one_deep_halo_serves_several_passes_and_its_exchange_overlaps_the_interior(void **state) {
    (void)state;
    assert_status(shell("rm -f calls; RANK_1_CUDA='log: calls=calls' fake-gpu ./check_across 3 3 fused:300,4,14"), 0);
    /* Fork, exchange, the interior on the second stream, and join. Each end follows, between the copies that save and
     * restore what it spoils. Of the 14 steps, 6 follow each exchange, 3 to a pass. The run of the whole grid comes
     * last. */
    assert_string_equal(queued_work(), "wxKwckcckck"
                                       "wxKwckcckck"
                                       "wxKwckcckc"
                                       "kkkkk");
}

static void one_rank_queues_what_run_does(void **state) {
    (void)state;
    check("", "1 1 fused:400,4,14 total:1000");
    assert_string_equal(shell("grep -c '^cuLaunchKernel .*stencil' calls").out, "10\n");
    assert_int_equal(count_lines("calls", "nccl|^cuLaunchKernel reduce_merge|cuStreamWaitEvent"), 0);
}

static void a_non_blocking_communicator_is_waited_for(void **state) {
    (void)state;
    check("nccl: polls=3", "3 3 fused:401,4,14:g total:1001");
}

static void bad_input_fails_on_every_rank_alike_before_anything_is_queued(void **state) {
    (void)state;
    static const struct {
        const char *script, *call, *said;
    } cases[] = {
        {"", "filter:7,3,3,3:e",
         "ATRT_ERROR_ARGUMENT: filter: rows=7 on 4 ranks leaves a slice of 1, which is thinner than the radius of 2"},
        {"", "total:100:e0", "ATRT_ERROR_ARGUMENT: the communicator is null"},
        {"", "total:0:e0", "ATRT_ERROR_ARGUMENT: the communicator is null"},
        {"", "fused:40,4,-1:e", "ATRT_ERROR_ARGUMENT: fused: steps is negative"},
        {"", "twice:100:e",
         "ATRT_ERROR_UNSUPPORTED: twice has no kernel for the slice of rank 3, with n=20: it needs n % 8 == 0"},
        {"nccl: device=1", "total:100:e", "the communicator is for GPU 1, and this thread is on GPU 0"},
        {"nccl Count: error=2", "total:100:e",
         "ATRT_ERROR_NCCL: counting the communicator's ranks: NCCL: system error"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_contains(check(cases[i].script, format("4 4 %s", cases[i].call)), cases[i].said);
        assert_int_equal(count_lines("calls", "^(cuLaunch|fake_launch|cuMemset|cuStreamWaitEvent)"), 0);
    }
}

static void a_failure_of_nccl_is_passed_on_with_its_text(void **state) {
    (void)state;
    assert_contains(check("nccl Send: error=2; nccl Recv: error=2", "2 2 fused:100,4,5:e"),
                    "ATRT_ERROR_NCCL: exchanging halos: NCCL: system error: the script said so");
    assert_int_equal(count_lines("calls", "^cuStreamWaitEvent"), 4); /* what has forked joins again */
    assert_contains(check("nccl AllGather: error=2", "2 2 total:100:e"),
                    "gathering the ranks' results: NCCL: system error");
}

static void no_call_loads_a_copy_of_nccl_and_a_slice_needs_no_gpu(void **state) {
    (void)state;
    build_fake_client("alone");
    const char *said = assert_status(shell("fake-gpu ./alone"), 0).out;
    assert_contains(said, "first 34, count 33, halo 6\n");
    assert_contains(said, "ATRT_ERROR_ARGUMENT: fused: there is no rank 3 among 3");
    assert_contains(said, "ATRT_ERROR_ARGUMENT: the pointer for the slice is null");
    assert_contains(said, "ATRT_ERROR_NCCL: a call across GPUs needs NCCL: ");
    assert_contains(said, "NCCL is not loaded");
}

static void tuning_takes_the_largest_slice_and_calls_the_exchange_estimated(void **state) {
    (void)state;
    write_twice("name: sliced\nacross: gpus\nsplit: {dim: n, halo: 2}\ntune: {BLOCK: [32]}\nshapes: {n: 1000, ranks: "
                "[3, 2]}\n");
    const char *document = tuned("", "--out sliced.h");
    assert_json(document, "$.shapes[0].dims.n", "334");
    assert_json(document, "$.shapes[1].dims.n", "500");
    assert_json(document, "$.across[0].dims.n", "1000");
    assert_json(document, "$.across[0].slice_us", json_at(document, "$.shapes[0].time_us"));
    assert_json(document, "$.across[0].exchange.origin", "estimated");
    assert_json(document, "$.across[0].exchange.bytes", "16");
    assert_json(document, "$.across[1].exchange.bytes", "8");
    assert_contains(assert_status(on_fake("", "autotune --spec twice.yaml --out sliced.h"), 0).out,
                    "No exchange was measured");
}

static void an_own_kernel_that_cannot_be_split_is_found_wrong(void **state) {
    (void)state;
    write_twice("name: backwards\nacross: gpus\nsplit: n\ntune: {BLOCK: [32]}\n"
                "launch: {entry: mirrored, grid: 1, block: BLOCK}\nreference: {entry: mirrored, grid: 1, block: 1}\n");
    assert_int_not_equal(tune("", "--db wrong.db --out wrong.h").status, 0);
    assert_contains(query_store("wrong.db", "SELECT status || ' ' || detail FROM trials"), "wrong in slices, ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(up_to_64_ranks_give_what_one_gives_and_never_deadlock),
        cmocka_unit_test(a_captured_call_replays_on_new_data),
        cmocka_unit_test(a_rank_takes_no_more_memory_than_one_gpu_would_for_its_slice),
        cmocka_unit_test(the_rule_on_memory_holds_for_any_size_steps_and_depth_of_halo),
        cmocka_unit_test(one_deep_halo_serves_several_passes_and_its_exchange_overlaps_the_interior),
        cmocka_unit_test(one_rank_queues_what_run_does),
        cmocka_unit_test(a_non_blocking_communicator_is_waited_for),
        cmocka_unit_test(bad_input_fails_on_every_rank_alike_before_anything_is_queued),
        cmocka_unit_test(a_failure_of_nccl_is_passed_on_with_its_text),
        cmocka_unit_test(no_call_loads_a_copy_of_nccl_and_a_slice_needs_no_gpu),
        cmocka_unit_test(tuning_takes_the_largest_slice_and_calls_the_exchange_estimated),
        cmocka_unit_test(an_own_kernel_that_cannot_be_split_is_found_wrong),
    };
    return cmocka_run_group_tests(tests, build_client, leave_scratch);
}
