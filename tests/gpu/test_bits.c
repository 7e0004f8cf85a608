/* matmul with fewer bits on a real GPU: quantised weights, `math: split` and fp8. */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/gpu.h"

static int gpu_arch(void) {
    const char *arch = json_at(shell("autotune devices --device 0 --json -").out, "$.devices[0].arch");
    return (int)strtol(arch + strlen("sm_"), NULL, 10);
}

/* Each line is the arguments of one check_bits.sh. */
static void check_cases(const char *cases) {
    write_file("cases", cases);
    result ran = shell("xargs -L 1 -P $(nproc) '%s' <cases", source_path("tests/gpu/check_bits.sh"));
    if (file_exists("failures")) fprintf(stderr, "%s", read_file("failures"));
    assert_status(ran, 0);
}

static void every_form_that_this_gpu_has_is_right(void **state) {
    (void)state;
    NEED_GPU();
    int arch = gpu_arch();
    if (arch < 80) SKIP_BECAUSE("this GPU lacks some of the types");
    check_cases(format("sm_%d tiled split\nsm_%d mma split\nsm_%d quantised_mma f16 u4 32 1\n%s%s%s", arch, arch, arch,
                       arch >= 87 ? "orin mma split\norin quantised_mma bf16 i8 channel 0\n" : "",
                       arch >= 89 ? format("sm_%d mma e4m3\n", arch) : "",
                       arch == 90 ? "sm_90 wgmma_fit split\nsm_90 wgmma_cluster split\n"
                                    "sm_90 wgmma_fit e4m3\nsm_90 wgmma_cluster e5m2\n"
                                    "sm_90 quantised_wgmma f16 u4 128 0\nsm_90 quantised_cluster bf16 i8 channel 1\n"
                                  : ""));
    printf("%s", shell("grep -E '^(72x304|16x16|24x16).*data [01]' sm_*fit*/checked | sed 's/^/# /'").out);
}

static void large_tiles_pass_the_tuners_checks(void **state) {
    (void)state;
    NEED_GPU();
    int arch = gpu_arch();
    if (arch < 80) SKIP_BECAUSE("this GPU lacks some of the types");
#define LARGE "kernel: matmul\nlayout: nt\nshapes: [{M: 2048, N: 2048, K: 1024}]\n"
    write_file("u4.yaml", LARGE "dtype: f16\nweights: u4\ngroup: 128\n");
    write_file("split.yaml", LARGE "math: split\n");
    if (arch >= 89) write_file("fp8.yaml", LARGE "dtype: e4m3\nout_dtype: bf16\n");
    run_for_each("*.yaml", "autotune --spec $1 --db $1.db --json $1.json --max-evals 3");
    static const char *const names[] = {"u4", "split", "fp8"};
    for (size_t i = 0; i < COUNT(names) - (arch < 89); i++) {
        const char *json = read_file(format("%s.yaml.json", names[i]));
        if (strcmp(json_at(json, "$.statuses.ok"), "3") != 0)
            fail_msg("%s", read_file(format("%s.yaml.log", names[i])));
    }
    if (arch >= 89) assert_true(json_real(read_file("fp8.yaml.json"), "$.shapes[0].baseline.default_us") > 0);
}

static void the_kernels_are_clean_under_the_sanitizer(void **state) {
    (void)state;
    NEED_GPU();
    if (shell("command -v compute-sanitizer").status != 0) SKIP_BECAUSE("compute-sanitizer is missing");
    int arch = gpu_arch();
    if (arch < 80) SKIP_BECAUSE("this GPU lacks some of the types");
    check_cases(
        format("sm_%d tiled split\nsm_%d mma split\nsm_%d quantised_mma f16 u4 32 1\n%s", arch, arch, arch,
               arch == 90 ? "sm_90 wgmma_fit split\nsm_90 wgmma_fit e4m3\nsm_90 quantised_wgmma f16 u4 128 0\n" : ""));
    assert_status(shell("for c in sm_*/check; do echo memcheck $c; echo racecheck $c; done | xargs -L 1 -P $(nproc) "
                        "sh -c 'compute-sanitizer --error-exitcode 9 --tool $0 $1 72 304 1280'"),
                  0);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        TEST(every_form_that_this_gpu_has_is_right),
        TEST(large_tiles_pass_the_tuners_checks),
        TEST(the_kernels_are_clean_under_the_sanitizer),
    };
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
