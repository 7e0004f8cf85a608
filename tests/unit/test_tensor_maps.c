/* Tensor maps, from a table's records to the driver's arguments. */
#include <string.h>

#include "runtime/launch/recipe.h"
#include "tests/support/recipes.h"
#include "tests/support/support.h"

static text described;

static void print_list(const char *name, size_t count, const uint64_t *wide, const uint32_t *narrow) {
    text_print(&described, " %s", name);
    for (size_t i = 0; i < count && (wide || narrow); i++)
        text_print(&described, " %d", wide ? (int)wide[i] : (int)narrow[i]);
}

static cu_result encode_tiled(void *map, int type, uint32_t rank, cu_pointer address, const uint64_t *sizes,
                              const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,
                              int swizzle, int promotion, int filler) {
    (void)address, (void)interleave, (void)promotion, (void)filler;
    memset(map, 0, ATRT_MAP_BYTES);
    text_print(&described, "type %d swizzle %d", type, swizzle);
    print_list("sizes", rank, sizes, NULL);
    print_list("strides", rank - 1, strides, NULL);
    if (box) print_list("box", rank, NULL, box);
    print_list("steps", rank, NULL, steps);
    return CU_OK;
}

static cu_result encode_im2col(void *map, int type, uint32_t rank, cu_pointer address, const uint64_t *sizes,
                               const uint64_t *strides, const int *lower, const int *upper, uint32_t channels,
                               uint32_t pixels, const uint32_t *steps, int interleave, int swizzle, int promotion,
                               int filler) {
    encode_tiled(map, type, rank, address, sizes, strides, NULL, steps, interleave, swizzle, promotion, filler);
    print_list("lower", rank - 2, NULL, (const uint32_t *)lower);
    print_list("upper", rank - 2, NULL, (const uint32_t *)upper);
    print_list("box", 2, NULL, (uint32_t[]){channels, pixels});
    return CU_OK;
}

static cu_result launch_nothing(cu_function kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                unsigned block_y, unsigned block_z, unsigned shared, atrt_stream stream, void **params,
                                void **extra) {
    (void)kernel, (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y, (void)block_z, (void)shared;
    (void)stream, (void)params, (void)extra;
    return CU_OK;
}

/* What the driver is told for a launch with this record, or "damaged". */
static const char *encoded(uint32_t table_format, const char *record) {
    const char *records = format("name k\nvariant 90;12060;A=1\nkernel k;k\nlaunch 0;1;1;1;32;1;1;0\n%s", record);
    atrt_program program;
    use_driver((atrt_driver){.launch = launch_nothing, .encode_map = encode_tiled, .encode_im2col_map = encode_im2col});
    if (parse_recipe(&program, table_format, records) == ATRT_OK)
        assert_int_equal(atrt_recipe_run(&(atrt_call){.program = &program}, program.variants, &(atrt_module){0}, NULL),
                         ATRT_OK);
    else text_print(&described, "damaged");
    atrt_arena_free(&program.arena);
    const char *said = format("%s", text_string(&described));
    text_free(&described);
    return said;
}

static void the_released_record_has_three_axes(void **state) {
    (void)state;
    assert_string_equal(encoded(1, "map 256;2;128;70;80;3;144;11520;64;32"),
                        "type 1 swizzle 3 sizes 70 80 3 strides 144 11520 box 64 32 1 steps 1 1 1");
}

static void the_sizes_give_the_rank(void **state) {
    (void)state;
    assert_string_equal(encoded(2, "tensor 256;1;0;70;;;;;;;;;64;;;;;;;;;;;;;;;"),
                        "type 0 swizzle 0 sizes 70 strides box 64 steps 1");
    assert_string_equal(encoded(2, "tensor 256;4;64;2;3;4;5;6;16;48;192;960;2;3;4;;;1;2;;;;;;;;;"),
                        "type 2 swizzle 2 sizes 2 3 4 5 6 strides 16 48 192 960 box 2 3 4 1 1 steps 1 2 1 1 1");
    assert_string_equal(encoded(2, "tensor 256;1;0;;;;;;;;;;64;;;;;;;;;;;;;;;"), "damaged");
}

static void corners_select_im2col(void **state) {
    (void)state;
    assert_string_equal(
        encoded(2, "tensor 256;2;128;8;5;6;2;;16;80;480;;64;96;;;;1;2;3;1;;-1;-2;;0;-3;"),
        "type 1 swizzle 3 sizes 8 5 6 2 strides 16 80 480 steps 1 2 3 1 lower -1 -2 upper 0 -3 box 64 96");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_released_record_has_three_axes), TEST(the_sizes_give_the_rank),
                                       TEST(corners_select_im2col)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
