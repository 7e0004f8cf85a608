/* Calls across GPUs with kernels that really compute, and the fake NCCL between the ranks. */
#include "tests/support/across.h"
#include "tests/support/examples.h"
#include "tests/support/host.h"

/* Its recipe needs scratch memory, which the slice's ends must share with its interior. An estimate
 * serves only the listed shapes, so the slices with their halos are among them. */
static void write_kernel_with_scratch(void) {
    write_file("smooth.cu", "__global__ void smooth(int n, const float *x, float *y) {\n"
                            "    int i = blockIdx.x * 64 + threadIdx.x;\n"
                            "    if (i < n) y[i] = (i > 0 ? x[i - 1] : 1) + 8 * (i + 1 < n ? x[i + 1] : 2);\n"
                            "}\n");
    write_file("smooth.yaml", "across: gpus\nsource: smooth.cu\nsplit: {dim: n, multiple: 4, halo: 2}\n"
                              "shapes: [{n: [48, 1001], ranks: [1, 4]}, {n: [20, 253, 260]}]\n"
                              "args: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
                              "scratch: {once: {type: f32, size: n}}\nreference: {config: {}}\nlaunch:\n"
                              "  - {entry: smooth, args: [n, x, once], grid: 'cdiv(n, 64)', block: 64}\n"
                              "  - {entry: smooth, args: [n, once, y], grid: 'cdiv(n, 64)', block: 64}\n");
}

static void every_family_gives_on_four_ranks_what_it_gives_on_one_gpu(void **state) {
    (void)state;
    NEED_HOST_RUNNER();
    write_across_specs();
    write_kernel_with_scratch();
    assert_status(shell("for spec in *.yaml; do host-gpu autotune --spec $spec --estimate || exit; done"), 0);
    build_across_client(fake_nccl_flags());
    assert_status(shell("host-gpu ./check_across 4 4 %s", across_cases), 0);
    /* Each of these overlaps its exchange. The second of a pair has slices that are barely long enough for that. */
    assert_status(shell("host-gpu ./check_across 4 4 fused:101,64,6:m fused:52,8,13:m frames:43,20,1,24,28:m "
                        "frames:20,5,4,7,5:m filter:50,20,24,21:m filter:20,3,3,3:m smooth:1001:gm "
                        "smooth:48:m ring:25,3,5,1,11,13:m ring:12,2,3,3,6,6:m"),
                  0);
    /* These halos are deeper than a slice, and so travel in hops. The first takes all its steps in one launch. */
    assert_status(shell("host-gpu ./check_across 4 4 fused:10,8,6:m frames:9,5,7,7,5:m ring:4,2,3,5,6,6:m"), 0);
}

static void the_examples_are_right_under_mpirun(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    static const char *const commands[] = {"./jacobi 100 27", "./black_scholes 1001", "./conjugate_gradient 4"};
    NEED_HOST_RUNNER();
    if (!has_mpi()) SKIP_BECAUSE("Open MPI is missing");
    make_example("across", "--estimate", format("AUTOTUNE='host-gpu autotune' CUDA_FLAGS=\"%s\"", fake_nccl_flags()));
    for (size_t i = 0; i < COUNT(commands); i++) {
        const char *said = assert_status(shell("%s", mpirun(3, format("host-gpu %s", commands[i]))), 0).out;
        assert_contains(said, "3 ranks, ");
        assert_contains(said, ": right\n");
    }
    /* With the values that cross between ranks lost, a check that can fail does. */
    assert_contains(assert_status(shell("FAKE_CUDA='nccl: loses' %s", mpirun(2, "host-gpu ./jacobi 9 2")), 1).out,
                    ": WRONG\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_family_gives_on_four_ranks_what_it_gives_on_one_gpu),
                                       TEST(the_examples_are_right_under_mpirun)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
