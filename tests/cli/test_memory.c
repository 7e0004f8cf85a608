/* Shapes and scratch memory against the size of the fake GPU. */
#include "tests/support/support.h"

static const char twice[] = "extern \"C\" __global__ void twice(long long n, const float *x, float *y) {}\n";

static result tune(const char *device) {
    return shell("FAKE_CUDA='device: %s' fake-gpu autotune --spec k.yaml --jobs 1 --json -", device);
}

static void write_own(const char *sizes, const char *rest) {
    write_file("k.cu", twice);
    write_file("k.yaml", format("source: k.cu\nargs: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
                                "shapes: [{n: [%s]}]\ntune: {BLOCK: [32, 64, 128, 256]}\n"
                                "launch: {entry: twice, grid: 1, block: BLOCK}\n"
                                "reference: {entry: twice, grid: 1, block: 1}\n%s\n",
                                sizes, rest));
}

static void a_shape_that_does_not_fit_is_skipped_and_the_others_are_tuned(void **state) {
    (void)state;
    write_own("2**30, 64", "");
    result ran = assert_status(tune("memory_mib=4096"), 0);
    assert_contains(ran.err,
                    "skipping n=1073741824: it needs 12884901888 bytes of GPU memory, and 4294967296 are free");
    assert_string_equal(query_store("autotune.db", "SELECT group_concat(DISTINCT shape) FROM trials, conditions c "
                                                   "WHERE c.id = conditions"),
                        "n=64");
}

static void nothing_is_compiled_when_no_shape_fits(void **state) {
    (void)state;
    write_own("2**30", "");
    write_file("k.cu", "#error any compilation fails\n");
    for (int integrated = 0; integrated < 2; integrated++)
        assert_contains(assert_status(tune(integrated ? "orin memory_mib=4096" : "memory_mib=4096"), 1).err,
                        "no shape fits");
    assert_contains(assert_status(tune("memory_mib=16384"), 2).err, "does not compile");
}

static void finalists_share_large_scratch_memory(void **state) {
    (void)state;
    write_own("64", "scratch: {spare: {type: u8, size: \"n == 64 ? 300 * 2**20 : 0\"}}");
    result ran = assert_status(tune("orin memory_mib=512"), 0);
    assert_string_equal(json_at(ran.out, "$.statuses.ok"), "4");
    assert_contains(
        assert_status(shell("rm autotune.db; FAKE_CUDA='device: orin memory_mib=256' fake-gpu autotune --spec k.yaml"),
                      1)
            .err,
        "bytes of scratch memory, and");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_shape_that_does_not_fit_is_skipped_and_the_others_are_tuned),
        TEST(nothing_is_compiled_when_no_shape_fits),
        TEST(finalists_share_large_scratch_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
