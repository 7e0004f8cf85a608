/* conv and pool compile with the real NVRTC, for the types and strategies that no shipped spec has. */
#include <stdlib.h>
#include <string.h>

#include "runtime/base/library.h"
#include "runtime/cuda/nvrtc.h"
#include "tests/support/support.h"

#define FUSED                                                                                                          \
    "args: {scale: {type: f32, shape: [Q, N]}, bias: {type: i8, shape: []}}\nepilogue: out = acc * scale + bias;\n"
#define LAYER(channels)                                                                                                \
    "kernel: conv\nfilter: [3, 5]\nstride: 2\nshapes: {N: 2, H: 20, W: 20, K: 64, C: " #channels "}\n"
#define PLANES "shapes: {N: 2, H: 20, W: 20, C: 64}\n"

static void every_strategy_builds(void **state) {
    (void)state;
    static const struct {
        const char *strategy, *arch, *spec;
    } cases[] = {
        {"tiled", "sm_87", LAYER(32) "groups: 2\n" FUSED},
        {"mma", "sm_87", LAYER(48) "dtype: i8\nout_dtype: i8\n" FUSED},
        {"mma", "sm_75", LAYER(24) "dtype: f16\n"},
        {"stem", "sm_87", LAYER(3) "dtype: i8\n"},
        {"wgmma", "sm_90", LAYER(64) "math: tf32\n" FUSED},
        {"wgmma_cluster", "sm_90", LAYER(64) "dtype: i8\nout_dtype: bf16\n" FUSED},
        {"depthwise", "sm_87", "kernel: conv\nfilter: 5\ngroups: depthwise\ndtype: i8\nout_dtype: u8\n" FUSED PLANES},
        {"patch", "sm_87", "kernel: pool\nfilter: 2\nop: average\nceil_mode: true\ndtype: i8\n" FUSED PLANES},
        {"shared", "sm_75", "kernel: pool\nfilter: global\ndtype: bf16\n" PLANES},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!is_sampled(i)) continue;
        write_file("layer.yaml", format("%sstrategies: [%s]\n", cases[i].spec, cases[i].strategy));
        result ran = assert_status(shell("autotune --spec layer.yaml --arch %s --estimate --json -", cases[i].arch), 0);
        assert_string_equal(json_at(ran.out, "$.shapes[0].config.strategy"), cases[i].strategy);
    }
}

/* A lane has 8 columns in each of 4 rows, and there is one epilogue for inner tiles and one for those at an edge. */
static void the_bias_is_read_once_for_all_of_a_lanes_rows(void **state) {
    (void)state;
    write_file("layer.yaml",
               LAYER(32) "dtype: f16\nargs: {bias: {type: f32, shape: [K]}}\nepilogue: out = acc + bias;\n"
                         "strategies: [mma]\n"
                         "tune: {WM: [32], WN: [32], SPLITS: [1], PIECE: [16], ALIGNED: [1]}\n");
    assert_status(shell("autotune gen --spec layer.yaml --arch sm_87 --max-evals 1 --out variants"), 0);
    const atrt_source source = {.arch = "compute_87", .text = shell("cat variants/*.cu").out, .flags = "", .names = ""};
    atrt_nvrtc nvrtc;
    atrt_build *build;
    assert_int_equal(atrt_nvrtc_bind(&nvrtc, atrt_library_open("nvrtc", ATRT_ANY_MAJOR)), ATRT_OK);
    assert_int_equal(atrt_nvrtc_compile(&nvrtc, &source, &build), ATRT_OK);
    int reads = 0;
    for (const char *at = atrt_build_part(build, ATRT_PART_CUBIN); (at = strstr(at, "ld.global")); at++) reads++;
    free(build);
    assert_int_equal(reads, 2 * 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_strategy_builds),
                                       TEST(the_bias_is_read_once_for_all_of_a_lanes_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
