/* The families map, reduce, scan and histogram on a real GPU. clients/cases_1d.h has each spec's twin for the CPU. */
#include "tests/gpu/gpu.h"

static const struct {
    const char *name, *family, *strategy, *rest;
} specs[] = {
    {"mixed", "map", "vector",
     "args: {x: {type: f16}, y: {type: u8}, k: {type: f32, value: 90}, sum: {type: f64, role: inout},"
     " q: {type: i8, role: out}, h: {type: bf16, role: out}}\nbody: sum += x * y; q = narrow<i8>(x * k); h = x + y;"},
    {"triple", "map", "vector", "args: {x: {type: u8}, y: {type: u8, role: out}}\nbody: y = 3 * x + 1;"},
    {"saxpy", "map", "naive",
     "args: {a: {type: f32, value: 2}, x: {type: f32}, y: {type: f32, role: inout}}\nbody: y += a * x;"},
    {"logistic", "map", "fast_math",
     "args: {x: {type: f32}, y: {type: f32, role: out}}\nbody: y = 1 / (1 + expf(-x));\ntolerance: 1e-5"},
    {"dot", "reduce", "one_launch", "args: {a: {type: f32}, b: {type: f32}}\nbody: out = a * b;"},
    {"total", "reduce", "one_launch", "dtype: u64\nargs: {x: {type: u8}}\nbody: out = x;"},
    {"roots", "reduce", "one_launch", "args: {x: {type: f32, range: [0, 9]}}\nbody: out = sqrtf(x);"},
    {"peak", "reduce", "two_pass", "dtype: f16\nop: max\nbody: out = fabsf(in);"},
    {"least", "reduce", "two_pass", "dtype: i32\nop: min"},
    {"offsets", "scan", "look_back", "exclusive: true"},
    {"running", "scan", "look_back", "dtype: f64"},
    {"wrapping", "scan", "look_back", "dtype: u8"},
    {"wrapping_tree", "scan", "blelloch", "dtype: u8"},
    {"record", "scan", "blelloch", "dtype: i32\nop: max\nexclusive: true"},
    {"trough", "scan", "look_back", "dtype: f16\nop: min"},
    {"bytes", "histogram", "shared", "dtype: u8\nbins: 256\nlower: 0\nupper: 256"},
    {"words", "histogram", "shared", "dtype: u16\nbins: 65536\nlower: 0\nupper: 65536"},
    {"uneven", "histogram", "shared", "dtype: i32\nbins: 77\nlower: -1000\nupper: 9001"},
    {"reals", "histogram", "shared", "dtype: f32\nbins: 1000\nlower: -0.3\nupper: 0.7"},
    {"halves", "histogram", "global", "dtype: f16\nbins: 10\nlower: -4\nupper: 4"},
};

static void tune_every_spec(void) {
    text includes = {0};
    for (size_t i = 0; i < COUNT(specs); i++) {
        write_file(format("%s.yaml", specs[i].name),
                   format("kernel: %s\nstrategies: [%s]\n%s\nshapes: [{n: 1000003}]\n", specs[i].family,
                          specs[i].strategy, specs[i].rest));
        text_print(&includes, "#include \"%s_tuned.h\"\n", specs[i].name);
    }
    write_file("all_tuned.h", includes.bytes);
    text_free(&includes);
    /* Times do not matter here, so several tuners share the GPU. */
    assert_status(
        shell("ls *.yaml | xargs -P $(( ($(nproc) + 1) / 2 )) -I{} autotune --spec {} --db {}.db --json {}.json"
              " --strategy random --max-evals 8 --timeout 30s"),
        0);
    for (size_t i = 0; i < COUNT(specs); i++) {
        const char *json = read_file(format("%s.yaml.json", specs[i].name));
        assert_true(json_real(json, "$.evaluated") > 0);
        if (json_real(json, "$.statuses.ok") != json_real(json, "$.evaluated"))
            fail_msg("%s: %s", specs[i].name,
                     query_store(format("%s.yaml.db", specs[i].name),
                                 "SELECT config || ': ' || detail FROM trials WHERE status != 'ok'"));
        assert_string_equal(json_at(json, "$.shapes[0].config.strategy"), specs[i].strategy);
    }
}

static void every_strategy_agrees_with_the_cpu_and_is_clean(void **state) {
    (void)state;
    NEED_GPU();
    tune_every_spec();
    build_client("check_1d");
    assert_status(shell("./check_1d all"), 0);
    if (json_real(shell("autotune devices --device 0 --json -").out, "$.devices[0].memory_bytes") > 6e9)
        assert_status(shell("./check_1d large"), 0);
    else printf("# note: the GPU is too small for more than 2^31 elements\n");
    if (shell("command -v compute-sanitizer").status == 0)
        assert_status(shell("compute-sanitizer --error-exitcode 9 ./check_1d brief & "
                            "compute-sanitizer --tool racecheck --error-exitcode 9 ./check_1d brief && wait $!"),
                      0);
    else printf("# note: compute-sanitizer is missing, so memcheck and racecheck are left out\n");
}

static void the_fast_normal_distribution_holds_far_into_its_tail(void **state) {
    (void)state;
    NEED_GPU();
    write_file("tail.yaml", "kernel: map\nstrategies: [fast_math]\nbody: y = normcdff(x);\nshapes: [{n: 1000003}]\n"
                            "args: {x: {type: f32, range: [-12, 12]}, y: {type: f32, role: out}}\n"
                            "tolerance: {abs: 0, rel: 1e-5}\n");
    assert_string_equal(json_at(tune_spec("tail.yaml", "--max-evals 2"), "$.statuses.ok"), "2");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        TEST(every_strategy_agrees_with_the_cpu_and_is_clean),
        TEST(the_fast_normal_distribution_holds_far_into_its_tail),
    };
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
