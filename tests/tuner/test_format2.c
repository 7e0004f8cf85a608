/* Table format 2, schema 2 and the first recording, as the release that introduced them wrote them on the fake GPU. The
 * fixtures never change. Those in tables/ are the texts of tables whose kernels would be too large to keep. */
#include "runtime/table/graph.h"
#include "tests/support/rig.h"
#include "tests/support/stores.h"

#define ORIN "device: orin"

static void copy_fixtures(void) {
    assert_status(shell("cd '%s' && cp twice.* format2/*.* \"$OLDPWD\"", source_path("tests/tuner/fixtures")), 0);
    change_store("2.db", read_file("schema2.sql"));
}

static void the_header_runs_and_loads_the_table_file(void **state) {
    (void)state;
    copy_fixtures();
    write_file("twice_tuned.h", read_file("header.txt"));
    build_fake_client("twice");
    const char *said = assert_status(on_fake(ORIN, "./twice 777"), 0).out;
    assert_contains(said, "nearest: BLOCK=128 (measured for Orin");
    assert_contains(said, "chosen by predicted time, 1.98 us");
    assert_contains(assert_status(on_fake(ORIN, "./twice twice.atrt 777"), 0).out, "exact: BLOCK=128 ");
}

static void the_store_is_merged_whole_and_emitted(void **state) {
    (void)state;
    static const char *const tables[] = {"devices",    "device_limits", "conditions", "trials",
                                         "searches",   "promotions",    "workloads",  "ceilings",
                                         "recordings", "pipe_ceilings", "coverings",  "blobs"};
    copy_fixtures();
    assert_status(shell("autotune merge 2.db --db merged.db"), 0);
    for (size_t i = 0; i < COUNT(tables); i++) {
        const char *count = format("SELECT count(*) FROM %s", tables[i]);
        assert_string_not_equal(query_store("2.db", count), "0");
        assert_string_equal(query_store("merged.db", count), query_store("2.db", count));
    }
    assert_string_equal(query_store("merged.db", "SELECT pipe FROM workloads WHERE spec = 'wide'"), "f64");
    assert_string_equal(query_store("merged.db", "SELECT min(clock_share) FROM promotions"), "1.0");

    assert_status(shell("autotune emit --spec ranged.yaml --measure --db merged.db --out merged.h"), 0);
    assert_status(shell("autotune emit --spec ranged.yaml --measure --db 2.db && cmp twice_tuned.h merged.h"), 0);
    build_fake_client("twice");
    /* The first shape is there by the stored recording, and the second is served by the stored time models. */
    assert_contains(assert_status(on_fake(ORIN, "./twice 777"), 0).out, "exact: BLOCK=128 ");
    assert_contains(assert_status(on_fake(ORIN, "./twice 2000"), 0).out, "chosen by predicted time, 2.44 us");
    assert_status(shell("autotune emit --spec chain.yaml --measure --db 2.db"), 0);
    assert_contains(read_file("chain_tuned.h"), "BLOCK=64");
}

static void the_recording_is_read_and_added_to(void **state) {
    (void)state;
    copy_fixtures();
    write_file("twice_tuned.h", read_file("header.txt"));
    build_fake_client("twice");
    assert_status(on_fake(ORIN, "env ATRT_RECORD=calls.csv ./twice 777"), 0);
    const char *said =
        assert_status(shell("autotune --spec ranged.yaml --db 2.db --profile orin-nx --shapes-from calls.csv"), 0).err;
    assert_contains(said, "calls.csv has 5 calls of twice in 2 shapes.");
    assert_lacks(said, "skip");
}

static atrt_program program;

static const atrt_variant *parse(const char *name, size_t blob_count) {
    static char zeros[1 << 20];
    atrt_blob blobs[6];
    for (size_t i = 0; i < COUNT(blobs); i++) blobs[i] = (atrt_blob){.atrt_data = zeros, .atrt_size = sizeof zeros};
    const char *const pieces[] = {read_file(source_path(format("tests/tuner/fixtures/format2/tables/%s.txt", name))),
                                  NULL};
    atrt_table table = {.atrt_format = 2, .atrt_text = pieces, .atrt_blobs = blobs, .atrt_blob_count = blob_count};
    atrt_arena_free(&program.arena);
    if (atrt_program_parse(&program, &table) != ATRT_OK) fail_msg("%s: %s", name, atrt_last_error());
    return program.variants;
}

/* With every dimension at 10. */
static int64_t value_of(const atrt_expr *expr) {
    int64_t slots[ATRT_SLOT_COUNT] = {[ATRT_SLOT_GROUP_ITERATION] = 7};
    for (int i = 0; i < ATRT_DIM_LIMIT; i++) slots[ATRT_SLOT_DIMS + i] = 10;
    const char *fault = NULL;
    return atrt_expr_value(expr, slots, &fault);
}

static void the_records_of_a_launch_keep_their_meaning(void **state) {
    (void)state;
    const atrt_variant *variant = parse("launches", 2);
    const atrt_step *first = variant->steps, *second = first->next, *last = second->next->next;
    assert_true(variant->by_nvcc);
    assert_contains(variant->warnings, "y is a buffer of f64");
    assert_int_equal(value_of(first->cluster), 2);
    assert_true(first->early && value_of(first->early) == 0 && !second->early);
    assert_true(first->members[0].struct_bytes == 16 && first->members[1].offset == 8 && first->members[2].bytes == 0);
    assert_int_equal(first->textures->param, 2);
    assert_int_equal(value_of(first->textures->fields[ATRT_TEXTURE_HEIGHT]), 10);
    assert_int_equal(value_of(first->textures->fields[ATRT_TEXTURE_PITCH]), 256);
    assert_true(!first->is_cooperative && second->is_cooperative);
    assert_true(!first->group && second->group == second->next->group && !last->group);
    assert_int_equal(value_of(second->group->repeat), 3);
    assert_int_equal(value_of(second->params[0]), 7);

    assert_string_equal(parse("approximate", 2)->checked_on, "x in -1..1");

    const atrt_tensor_map *maps = parse("conv", 6)->steps->maps;
    assert_int_equal(value_of(maps[0].fields[ATRT_MAP_STRIDES + 2]), 2000);
    assert_int_equal(value_of(maps[0].fields[ATRT_MAP_LOWER]), -1);
    assert_int_equal(value_of(maps[1].fields[ATRT_MAP_BOX + 2]), 32);
    assert_null(maps[1].fields[ATRT_MAP_SIZES + 3]);

    const atrt_packing *packing = parse("packed", 4)->packing;
    assert_true(packing->into == 1 && packing->dims == 6 && packing->recipe.scratch_count == 2);
    assert_int_equal(value_of(packing->recipe.scratch[0]), 50);
}

static void the_records_of_slices_and_graphs_keep_their_meaning(void **state) {
    (void)state;
    const atrt_variant *variant = parse("ring", 4);
    const atrt_rounds rounds = program.rounds;
    assert_true(program.split.across_gpus && program.split.is_ring);
    assert_true(!program.is_stride[2] && program.is_stride[3] && program.is_stride[4]);
    assert_true(rounds.input == 0 && rounds.output == 1 && rounds.dim == 2 && rounds.most == 8);
    assert_true(rounds.input_pitch == 3 && rounds.output_pitch == 4);
    assert_true(variant->fused_steps == 4 && variant->resuming_kernel == 1);

    parse("graph", 2);
    const atrt_graph *graph = program.graph;
    const atrt_node *last = &graph->nodes[graph->node_count - 1];
    assert_string_equal(graph->weights[0].shape, "2 4");
    assert_true(graph->tensors[1].below_count == 1 && value_of(graph->tensors[1].bytes) == 32);
    assert_string_equal(graph->parts[0].variants[0].config, "BLOCK=32");
    assert_int_equal(graph->nodes[0].wires[0].kind, ATRT_WIRE_WEIGHT);
    assert_string_equal(last->name, "last");
    assert_int_equal(value_of(last->dims[0]), 40);
    assert_true(last->wires[0].kind == ATRT_WIRE_TENSOR && last->wires[0].number == 1);
    assert_int_equal(last->wires[1].kind, ATRT_WIRE_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_header_runs_and_loads_the_table_file),
        TEST(the_store_is_merged_whole_and_emitted),
        TEST(the_recording_is_read_and_added_to),
        TEST(the_records_of_a_launch_keep_their_meaning),
        TEST(the_records_of_slices_and_graphs_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
