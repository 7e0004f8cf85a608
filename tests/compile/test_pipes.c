/* The kernels that measure the arithmetic ceilings, for an Orin and a Hopper. */
#include "tests/support/rig.h"

static void every_pipe_compiles_and_is_measured(void **state) {
    (void)state;
    static const char *const uses[][2] = {{"f64", "fma"},      {"f16", "__hfma2"},       {"i8", "dp4a"},
                                          {"f64", "mma.sync"}, {"f32", "mma.sync.tf32"}, {"f16", "mma.sync"},
                                          {"i8", "mma.sync"}};
    static const char *const gpus[] = {"device: orin", "device: arch=90"};
    for (size_t k = 0; k < COUNT(gpus); k++) {
        assert_status(shell("rm -f autotune.db"), 0);
        for (size_t i = 0; i < COUNT(uses); i++) {
            write_file(
                "k.cu",
                format("#define USES \"%s\"\nextern \"C\" __global__ void k(int n, const void *x, float *y) {}\n",
                       uses[i][1]));
            write_file(
                "k.yaml",
                format("source: k.cu\nargs: {x: {type: %s, size: n}, y: {type: f32, size: n, role: inout}}\n"
                       "launch: {entry: k, grid: 1, block: n}\nreference: none\noperations: n\nshapes: {n: 32}\n",
                       uses[i][0]));
            result ran = on_fake(gpus[k], "autotune --spec k.yaml");
            assert_lacks(assert_status(ran, 0).err, "cannot measure");
        }
        assert_stored("SELECT count(DISTINCT pipe) FROM pipe_ceilings", "7");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_pipe_compiles_and_is_measured)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
