/* The applications in runtime/examples, briefly tuned. Each checks its own answer. */
#include "tests/gpu/gpu.h"
#include "tests/support/examples.h"

static void tune_and_build(const char *name, const char *flags) {
    make_example(name, flags, "");
    assert_string_equal(query_store("autotune.db", "SELECT config || ': ' || detail FROM trials WHERE status IN "
                                                   "('wrong', 'crashed', 'timeout', 'compile_error')"),
                        "null");
}

/* The sanitizer's shadow memory would otherwise take addresses that the driver needs. */
static const char *run(const char *command) {
    const char *out = assert_status(shell("ASAN_OPTIONS=protect_shadow_gap=0 %s", command), 0).out;
    assert_contains(out, ": right\n");
    return out;
}

static void conjugate_gradient_converges_on_tuned_and_other_grids(void **state) {
    (void)state;
    NEED_GPU();
    NEED_CUDA_RUNTIME();
    tune_and_build("conjugate_gradient", "--max-evals 4");
    assert_contains(run("./conjugate_gradient"), "22500 unknowns");
    static const int sides[] = {1, 2, 32, 33};
    for (size_t i = 0; i < COUNT(sides); i++) run(format("./conjugate_gradient %d", sides[i]));
}

static void mlp_is_within_each_precisions_error_at_any_batch(void **state) {
    (void)state;
    NEED_GPU();
    NEED_CUDA_RUNTIME();
    tune_and_build("mlp", "--max-evals 6");
    static const int batches[] = {1, 17, 64, 4096, 13001};
    for (size_t i = 0; i < COUNT(batches); i++)
        assert_contains(run(format("./mlp %d", batches[i])), format("i8  at batch %d:", batches[i]));
}

static void sobel_finds_the_edges_in_files_of_any_size(void **state) {
    (void)state;
    NEED_GPU();
    NEED_CUDA_RUNTIME();
    tune_and_build("sobel", "--max-evals 4");
    static const char *const sizes[] = {"1 1", "1 700", "1031 517", "1920 1080"};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_status(shell("{ echo P5 %s 255; seq 400000; } >in.pgm", sizes[i]), 0);
        run("./sobel in.pgm out.pgm");
    }
    assert_status(shell("printf 'P5 4 2 200\\n\\0\\0dd\\0\\0dd' >in.pgm"), 0);
    run("./sobel in.pgm out.pgm");
    assert_status(shell("printf 'P5\\n4 2\\n200\\n\\0dd\\0\\0dd\\0' | cmp - out.pgm"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(conjugate_gradient_converges_on_tuned_and_other_grids),
        TEST(mlp_is_within_each_precisions_error_at_any_batch),
        TEST(sobel_finds_the_edges_in_files_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
