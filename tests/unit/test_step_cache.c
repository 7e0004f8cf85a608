/* A launch that is kept from an earlier call must be the one that the present call would work out. */
#include <stdlib.h>
#include <string.h>

#include "runtime/launch/recipe.h"
#include "tests/support/recipes.h"
#include "tests/support/support.h"

static atrt_program program;
static atrt_module module;
static text launched;
static int encodings;
static void (*during_launch)(void);

static cu_result encode(void *map, int type, uint32_t rank, cu_pointer address, const uint64_t *sizes,
                        const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,
                        int swizzle, int promotion, int filler) {
    (void)type, (void)rank, (void)strides, (void)box, (void)steps, (void)interleave, (void)swizzle, (void)promotion;
    (void)filler;
    snprintf(map, ATRT_MAP_BYTES, "%d+%d", (int)address, (int)sizes[0]);
    encodings++;
    return CU_OK;
}

static cu_result launch(cu_function kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, atrt_stream stream, void **params,
                        void **extra) {
    (void)kernel, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y, (void)block_z, (void)shared, (void)stream;
    (void)extra;
    void (*interruption)(void) = during_launch;
    during_launch = NULL;
    if (interruption) interruption();
    text_print(&launched, "(%u %d %s)", grid_x, (int)*(const int64_t *)params[0], (const char *)params[1]);
    return CU_OK;
}

static int set_up(void **state) {
    (void)state;
    static const char records[] = "name k\ndim n\nbuffer x;1;in;n\nvariant 90;12060;A=1\nkernel k;k\n"
                                  "launch 0;600 / n;1;1;32;1;1;0\nrepeat n == 2 ? 2 : 1\nparam x + 10 * n + iteration\n"
                                  "tensor x;1;0;n;;;;;;;;;64;;;;;;;;;;;;;;;";
    use_driver((atrt_driver){.launch = launch, .encode_map = encode});
    module.steps = atrt_step_cache_create();
    encodings = 0;
    return parse_recipe(&program, 2, records) != ATRT_OK;
}

static int tear_down(void **state) {
    (void)state;
    free(module.steps);
    atrt_arena_free(&program.arena);
    return 0;
}

/* The grid, the parameter and the map of each launch. */
static const char *run(int64_t n, int64_t x) {
    atrt_call call = {.program = &program, .slots = {[ATRT_SLOT_DIMS] = n, [ATRT_SLOT_ARGS] = x}};
    atrt_status status = atrt_recipe_run(&call, program.variants, &module, NULL);
    const char *said = format("%s", status == ATRT_OK ? text_string(&launched) : atrt_last_error());
    text_free(&launched);
    return said;
}

static void a_map_is_made_again_only_when_an_argument_changes(void **state) {
    (void)state;
    assert_string_equal(run(3, 1000), "(200 1030 1000+3)");
    assert_string_equal(run(3, 1000), "(200 1030 1000+3)");
    assert_int_equal(encodings, 1);
    assert_string_equal(run(3, 2000), "(200 2030 2000+3)");
    assert_int_equal(encodings, 2);
}

static void more_shapes_than_places_do_not_mix(void **state) {
    (void)state;
    for (int turn = 0; turn < 200; turn++) {
        int n = 3 + turn / 2 % 50;
        assert_string_equal(run(n, 1000), format("(%d %d 1000+%d)", 600 / n, 1000 + 10 * n, n));
    }
}

static void each_iteration_has_its_own_values(void **state) {
    (void)state;
    for (int turn = 0; turn < 2; turn++) assert_string_equal(run(2, 1000), "(300 1020 1000+2)(300 1021 1000+2)");
}

static void a_fault_is_reported_every_time(void **state) {
    (void)state;
    for (int turn = 0; turn < 2; turn++) assert_contains(run(0, 1000), "division by zero");
}

static void call_with_another_buffer(void) { assert_string_equal(run(3, 2000), "(200 2030 2000+3)"); }

/* As another thread's call would. */
static void a_call_during_a_launch_leaves_its_values_alone(void **state) {
    (void)state;
    during_launch = call_with_another_buffer;
    assert_string_equal(run(3, 1000), "(200 1030 1000+3)");
    assert_int_equal(encodings, 2);
}

#define WITH_TABLE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_TABLE(a_map_is_made_again_only_when_an_argument_changes), WITH_TABLE(more_shapes_than_places_do_not_mix),
        WITH_TABLE(each_iteration_has_its_own_values), WITH_TABLE(a_fault_is_reported_every_time),
        WITH_TABLE(a_call_during_a_launch_leaves_its_values_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
