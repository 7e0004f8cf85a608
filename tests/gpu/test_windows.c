/* The conv and pool families on a real GPU. A client checks each strategy's estimated variants against the CPU, and the
 * tuner checks a sample of others against the reference. Tuners that share a GPU are slow, so only the clients do. */
#include <string.h>

#include "gen/base/types.h"
#include "tests/gpu/gpu.h"

enum { POOL, DEPTHWISE = -1, SIDE = 23, IMAGES = 3 };

typedef struct window_case {
    const char *strategy, *in, *out, *more;
    int groups, channels, filters;
    const char *filter, *stride, *dilation, *padding; /* as the insides of lists */
    bool is_large;
} window_case;

#define WINDOW(f, s, d, p) .filter = (f), .stride = (s), .dilation = (d), .padding = (p)
#define SAME WINDOW("3, 3", "1, 1", "1, 1", "1, 1, 1, 1")
#define HALVING WINDOW("3, 3", "2, 2", "1, 1", "1, 1, 1, 1")
#define UNEVEN WINDOW("2, 3", "2, 1", "3, 2", "3, 0, 1, 4")
#define STEM WINDOW("7, 7", "2, 2", "1, 1", "3, 3, 3, 3")
#define CASE(name, from, to, g, c, k)                                                                                  \
    .strategy = (name), .in = (from), .out = (to), .groups = (g), .channels = (c), .filters = (k)

static const window_case portable[] = {
    {CASE("mma", "f16", "f16", 1, 64, 48), SAME, .is_large = true},
    {CASE("mma", "i8", "i8", 2, 64, 72), UNEVEN},
    {CASE("mma", "f32", "f32", 1, 24, 40), HALVING, .more = "math: tf32\n"},
    {CASE("tiled", "f32", "f32", 1, 32, 40), UNEVEN},
    {CASE("stem", "bf16", "bf16", 1, 3, 32), STEM, .is_large = true},
    {CASE("stem", "i8", "f16", 1, 3, 24), HALVING},
    {CASE("depthwise", "f16", "f16", DEPTHWISE, 96, 0), HALVING, .is_large = true},
    {CASE("patch", "i8", "i8", POOL, 64, 0), HALVING, .more = "op: max\n", .is_large = true},
    {CASE("shared", "f16", "f32", POOL, 72, 0), WINDOW("0, 0", "1, 1", "1, 1", "0, 0, 0, 0"), .more = "op: average\n"},
};

static const window_case for_hopper[] = {
    {CASE("wgmma", "f16", "f16", 1, 64, 128), SAME, .is_large = true},
    {CASE("wgmma", "i8", "i8", 1, 80, 144), UNEVEN},
    {CASE("wgmma", "i8", "i8", 1, 48, 96), SAME, .more = "tune: {LINE: [64], SWAPPED: [0]}\n"},
    {CASE("wgmma_cluster", "i8", "i8", 1, 176, 80), HALVING, .more = "tune: {LINE: [64], SWAPPED: [1]}\n"},
    {CASE("wgmma", "f32", "f32", 1, 40, 37), STEM, .more = "math: tf32\n"},
    {CASE("wgmma_cluster", "bf16", "f32", 1, 136, 72), HALVING},
};

static void write_case(const char *folder, const window_case *c) {
    const char *groups = c->groups == DEPTHWISE ? "groups: depthwise\n" : format("groups: %d\n", c->groups);
    write_file(format("%s/layer.yaml", folder),
               format("kernel: %s\nstrategies: [%s]\ndtype: %s\nout_dtype: %s\n%s%sfilter: %s\nstride: [%s]\n"
                      "dilation: [%s]\npadding: [%s]\nargs: {bias: {type: f32, shape: [%s]}}\n"
                      "epilogue: out = acc * 0.25f + bias;\nshapes: [{N: %d, H: %d, W: %d, C: %d%s}]\n",
                      c->groups ? "conv" : "pool", c->strategy, c->in, c->out, c->groups ? groups : "",
                      c->more ? c->more : "", *c->filter == '0' ? "global" : format("[%s]", c->filter), c->stride,
                      c->dilation, c->padding, c->filters ? "K" : "C", IMAGES, SIDE, SIDE, c->channels,
                      c->filters ? format(", K: %d", c->filters) : ""));
    write_file(format("%s/case.h", folder),
               format("#define IN ((type_id)%d)\n#define OUT ((type_id)%d)\n#define GROUPS %d\n#define CHANNELS %d\n"
                      "#define FILTERS %d\n#define IS_MAX %d\n"
                      "static const int filter[] = {%s}, stride[] = {%s}, dilation[] = {%s}, padding[] = {%s};\n",
                      type_named(c->in), type_named(c->out), c->groups, c->channels, c->filters,
                      c->more && strstr(c->more, "max"), c->filter, c->stride, c->dilation, c->padding));
}

static const char *gpu_arch(void) {
    return json_at(shell("autotune devices --device 0 --json -").out, "$.devices[0].arch");
}

static bool has_hopper(void) { return strcmp(gpu_arch(), "sm_90") == 0; }

static void check_cases(const window_case *cases, size_t count, bool as_orin_ptx) {
    bool has_room = json_real(shell("autotune devices --device 0 --json -").out, "$.devices[0].memory_bytes") > 40e9,
         has_sanitizer = shell("command -v compute-sanitizer").status == 0;
    if (!has_room) printf("# note: the GPU is too small for more than 2^31 elements\n");
    if (!has_sanitizer) printf("# note: compute-sanitizer is missing, so memcheck and racecheck are left out\n");
    const char *tuning = format("autotune --spec layer.yaml --arch %s --estimate --jobs 2\n%s",
                                as_orin_ptx ? "sm_87" : gpu_arch(), as_orin_ptx ? "export ATRT_FORCE_PTX=1\n" : "");
    for (const window_case *c = cases; c < cases + count; c++) {
        const char *folder = format("%td_%s_%s", c - cases, c->strategy, c->in),
                   *call = format("./check shape %d %d %d", IMAGES, SIDE, c->channels),
                   *sanitizing = format("for tool in memcheck racecheck; do\n"
                                        "ONE_CALL=1 compute-sanitizer --tool $tool --error-exitcode 9 %s; done\n",
                                        call);
        write_case(folder, c);
        write_file(format("%s/check.sh", folder),
                   format("%s${CC:-cc} -O2 $SANITIZERS -I. -I\"$SOURCE_DIR\" -I\"$SOURCE_DIR/runtime\" -D_GNU_SOURCE "
                          "\"$SOURCE_DIR/tests/gpu/clients/check_window.c\" \"$SOURCE_DIR/gen/base/types.c\" "
                          "\"$BUILD_DIR/libatrt.a\" -ldl -lm -pthread -o check\n"
                          "./check random 9\n%s >served\ngrep 'strategy=%s' served\n%s%s",
                          tuning, call, c->strategy, c->is_large && has_room && !as_orin_ptx ? "./check large\n" : "",
                          has_sanitizer && !as_orin_ptx ? sanitizing : ""));
    }
    run_for_each("*/", "cd $1; . ./check.sh");
}

static void every_portable_strategy_is_right_and_clean(void **state) {
    (void)state;
    NEED_GPU();
    check_cases(portable, COUNT(portable), false);
}

static void so_are_those_for_hopper(void **state) {
    (void)state;
    NEED_GPU();
    if (!has_hopper()) SKIP_BECAUSE("this GPU has no wgmma");
    check_cases(for_hopper, COUNT(for_hopper), false);
}

static void the_code_for_orin_is_right_as_ptx(void **state) {
    (void)state;
    NEED_GPU();
    if (!has_hopper()) SKIP_BECAUSE("this is for a GPU that is newer than Orin");
    check_cases(portable, COUNT(portable), true);
}

static void a_sample_of_the_variants_is_verified(void **state) {
    (void)state;
    NEED_GPU();
    write_file("layer.yaml", "kernel: conv\ndtype: f16\nfilter: 3\npadding: 1\n"
                             "strategies: [mma, wgmma, wgmma_cluster]\ntune: {ALIGNED: [1]}\n"
                             "args: {bias: {type: f16, shape: [K]}, skip: {type: f16, shape: [N, P, Q, K]}}\n"
                             "epilogue: out = fmaxf(acc + bias + skip, 0);\n"
                             "shapes: {N: 3, H: 23, W: 19, C: 136, K: 200}\n");
    const char *json = tune_spec("layer.yaml", "--strategy random --max-evals 32 --budget 6s");
    assert_true(json_real(json, "$.evaluated") > 0);
    assert_string_equal(json_at(json, "$.statuses.ok"), json_at(json, "$.evaluated"));
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {TEST(every_portable_strategy_is_right_and_clean), TEST(so_are_those_for_hopper),
                                       TEST(the_code_for_orin_is_right_as_ptx),
                                       TEST(a_sample_of_the_variants_is_verified)};
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
