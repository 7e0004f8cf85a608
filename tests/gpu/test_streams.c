/* Specs with `residence: host` on a real GPU. */
#include "tests/gpu/gpu.h"

#define SQUARE "kernel: map\nargs: {x: {type: f32}, y: {type: f32, role: out}}\nbody: y = x * x;\n"
#define VECTOR "shapes: {n: 100003}\n"
#define IMAGE "shapes: {rows: 200, cols: 200}\n"
#define COPIED "tune: {streams: [3], chunks: [7], memory: [copy]}\n"

static const struct {
    const char *name, *text;
} specs[] = {
    {"square", SQUARE VECTOR COPIED},
    {"zero_copy", SQUARE VECTOR "tune: {memory: [mapped]}\n"},
    {"total", "kernel: reduce\n" VECTOR COPIED},
    {"counts", "kernel: histogram\ndtype: f32\nbins: 8\nlower: -4\nupper: 4\n" VECTOR COPIED},
    {"filter", "kernel: conv2d\nfilter: 5\npitched: true\n" IMAGE COPIED},
    {"spread", "kernel: stencil\nboundary: zero\nbody: out = at(-1, 0) + at(1, 1);\n" IMAGE COPIED},
    {"product", "kernel: matmul\nshapes: {M: 256, N: 64, K: 64}\n" COPIED},
    {"half_total", "kernel: reduce\ndtype: f16\n" VECTOR COPIED},
    {"batches", "kernel: matmul\ndtype: f16\nbatched: true\nshapes: {M: 64, N: 64, K: 64, batch: 9}\n" COPIED},
};

static void every_family_that_splits_agrees_with_the_cpu_on_every_kind_of_memory(void **state) {
    (void)state;
    NEED_GPU();
    for (size_t i = 0; i < COUNT(specs); i++)
        write_file(format("%s.yaml", specs[i].name), format("residence: host\n%s", specs[i].text));
    /* Times do not matter here, so several tuners share the GPU. */
    assert_status(shell("ls *.yaml | xargs -P $(nproc) -I{} autotune --spec {} --db {}.db --json {}.json"
                        " --max-evals 2 --timeout 30s"),
                  0);
    for (size_t i = 0; i < COUNT(specs); i++)
        assert_string_equal(json_at(read_file(format("%s.yaml.json", specs[i].name)), "$.statuses.ok"), "2");
    build_client("check_host");
    assert_status(shell("./check_host"), 0);
    if (shell("command -v compute-sanitizer").status == 0)
        assert_status(shell("compute-sanitizer --error-exitcode 9 ./check_host"), 0);
    else printf("# note: compute-sanitizer is missing, so memcheck is left out\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_family_that_splits_agrees_with_the_cpu_on_every_kind_of_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
