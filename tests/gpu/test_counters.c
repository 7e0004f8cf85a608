/* `explain` with real hardware counters, on kernels whose counts are known. */
#include <string.h>

#include "tests/gpu/gpu.h"

/* Each of 2^24 threads reads a float, passes it through shared memory, and writes it. A stride of 32 words puts a
 * warp's 32 accesses in one bank. The kernel is launched twice. */
static const char *explain_with_stride(int stride) {
    write_file("through.cu", "__global__ void through(const float *x, float *y) {\n"
                             "    __shared__ volatile float kept[256 * STRIDE];\n"
                             "    size_t i = blockIdx.x * 256ull + threadIdx.x;\n"
                             "    kept[threadIdx.x * STRIDE] = x[i];\n"
                             "    y[i] = kept[threadIdx.x * STRIDE];\n"
                             "}\n");
    write_file("through.yaml", format("name: through_%d\nsource: through.cu\n"
                                      "args: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
                                      "tune: {STRIDE: [%d]}\nconstraints: [n %% 256 == 0]\nreference: none\n"
                                      "launch: {entry: through, args: [x, y], grid: n / 256, block: 256, repeat: 2}\n"
                                      "shapes: [{n: 16777216}]\n",
                                      stride, stride));
    tune_spec("through.yaml", "");
    return assert_status(shell("autotune explain --spec through.yaml --json -"), 0).out;
}

static void counters_match_what_the_kernel_does(void **state) {
    (void)state;
    NEED_GPU();
#ifdef __SANITIZE_ADDRESS__
    SKIP_BECAUSE("CUPTI opens its metric library with RTLD_DEEPBIND, which AddressSanitizer refuses");
#endif
    const double elements = 2.0 * 16777216;
    const char *plain = explain_with_stride(1), *why = json_at(plain, "$.shapes[0].why_no_counters");
    if (strstr(why, "need root") || strstr(why, "was not found") || strstr(why, "this CUPTI has no"))
        SKIP_BECAUSE("%s", why);
    assert_string_equal(why, "null");
    printf("# note: %s\n", json_at(plain, "$.shapes[0].counters"));
    assert_string_equal(json_at(plain, "$.shapes[0].counters.launches"), "2");
    /* The first launch finds L2 cold, and the second may not. */
    assert_in_range(json_real(plain, "$.shapes[0].counters.dram_read_bytes"), 0.45 * 4 * elements, 1.2 * 4 * elements);
    assert_true(json_real(plain, "$.shapes[0].counters.l2_bytes") >= 0.95 * 8 * elements);
    assert_true(json_real(plain, "$.shapes[0].counters.tensor_percent") < 1);

    const char *strided = explain_with_stride(32);
    printf("# note: %s\n", json_at(strided, "$.shapes[0].counters"));
    double conflicts = json_real(strided, "$.shapes[0].counters.bank_conflicts"), expected = 2 * 31 * elements / 32;
    assert_in_range(conflicts, 0.9 * expected, 1.2 * expected);
    assert_true(json_real(plain, "$.shapes[0].counters.bank_conflicts") < conflicts / 10);
    assert_contains(json_at(strided, "$.shapes[0].explanation"), "bank conflicts");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(counters_match_what_the_kernel_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
