/* The applications in runtime/examples, as far as they go without a GPU. */
#include "gen/onnx/model.h"
#include "tests/support/examples.h"
#include "tests/support/models.h"

#define ESTIMATE "--estimate --arch sm_87"

static void assert_fails(const char *command, int status, const char *message) {
    result ran = assert_status(shell("CUDA_VISIBLE_DEVICES= %s", command), status);
    assert_contains(ran.err, message);
    assert_string_equal(ran.out, "");
}

/* sm_75 is the oldest, and has other tensor instructions. */
static void every_spec_estimates_without_spills(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    static const char *const examples[][2] = {
        {"conjugate_gradient", "matvec_tuned.h advance_tuned.h"},
        {"mlp", "mlp_f32_tuned.h mlp_f16_tuned.h mlp_i8_tuned.h"},
        {"sobel", "edges_tuned.h"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        assert_lacks(make_example(examples[i][0], "--estimate --arch sm_75,sm_87", examples[i][1]).err, "spills");
        assert_status(shell("for header in %s; do grep -q sm_75 $header || exit 1; done", examples[i][1]), 0);
    }
}

static void conjugate_gradient_builds_and_says_what_it_lacks(void **state) {
    (void)state;
    NEED_CUDA_RUNTIME();
    make_example("conjugate_gradient", ESTIMATE, "");
    assert_fails("./conjugate_gradient", 1, "conjugate_gradient: no usable GPU: ");
    assert_fails("./conjugate_gradient 0", 2, "Usage: ");
    assert_fails("./conjugate_gradient 32x", 2, "Usage: ");
}

static void mlp_builds_and_says_what_it_lacks(void **state) {
    (void)state;
    NEED_CUDA_RUNTIME();
    make_example("mlp", ESTIMATE, "");
    assert_fails("./mlp", 1, "mlp: no usable GPU: ");
    assert_fails("./mlp -1", 2, "Usage: ");
    assert_fails("./mlp 99999999999999999999", 2, "Usage: ");
}

/* Models with the same inputs and outputs stand in for PyTorch's. */
static void the_examples_that_start_from_onnx_build_and_say_what_they_lack(void **state) {
    (void)state;
    NEED_CUDA_RUNTIME();
    if (!onnx_is_built_in) SKIP_BECAUSE("the program was built without protobuf-c");
    write_model("resnet18.onnx", "input x 1,3,224,224\ny = Relu x\noutput y\n");
    make_example("resnet18", ESTIMATE, "PYTHON=false");
    assert_fails("./classify", 2, "Usage: ");
    write_file("in.ppm", "P6 # a comment\n2 1\n255\nabcdef");
    assert_fails("./classify in.ppm", 1, "classify: no usable GPU: ");
    write_file("in.ppm", "P6 2 1 255\nabc");
    assert_fails("./classify in.ppm", 1, "ends before its last pixel");
    assert_fails("./classify resnet18.onnx", 1, "not a binary PPM file");

    write_model("layers.onnx", "input x 1,16\ny = Relu x\noutput y\n");
    assert_status(shell("autotune import layers.onnx --batch 1 --out layers_i8.yaml"), 0);
    make_example("mlp", ESTIMATE, "PYTHON=false -o layers_i8.yaml from_onnx");
    assert_fails("./from_onnx", 1, "inputs.f32: it is missing or short");
}

static void sobel_builds_and_says_what_is_wrong_with_a_file(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"P5 # a comment\n2 #\r1\n255\nab", "sobel: no usable GPU: "},
        {"", "in.pgm: not a binary PGM file"},
        {"P2 2 1 255 1 2", "in.pgm: not a binary PGM file"},
        {"P5 2 0 255\n", "lacks a positive width, height or maximum"},
        {"P5 2 -1 255\nab", "lacks a positive width, height or maximum"},
        {"P5 99999999999999999999 1 255\nab", "lacks a positive width, height or maximum"},
        {"P5 1 1 65535\nab", "more than 8 bits a pixel"},
    };
    NEED_CUDA_RUNTIME();
    make_example("sobel", ESTIMATE, "");
    assert_fails("./sobel in.pgm", 2, "Usage: ");
    assert_fails("./sobel in.pgm out.pgm", 1, "in.pgm: No such file");
    for (size_t i = 0; i < COUNT(files); i++) {
        write_file("in.pgm", files[i][0]);
        assert_fails("./sobel in.pgm out.pgm", 1, files[i][1]);
    }
    assert_false(file_exists("out.pgm"));
}

/* The fake driver takes the pipeline's calls and runs no stencil. The CUDA runtime cannot work on it, so the three
 * functions that sobel needs are put in the driver's terms. */
static void sobel_refuses_a_wrong_answer_and_a_short_file(void **state) {
    (void)state;
    write_file("cuda_runtime_api.h",
               "#include \"tests/fake/cuda.h\"\n"
               "typedef enum { cudaSuccess } cudaError_t;\n"
               "#define cudaSetDevice(device) (cudaError_t)cuCtxCreate_v2(&(void *){0}, 0, device)\n"
               "#define cudaStreamSynchronize(stream) (cudaError_t)cuStreamSynchronize(stream)\n"
               "#define cudaGetErrorString(status) #status\n");
    make_example("sobel", "--estimate --arch sm_90",
                 format("CUDA_FLAGS=\"-I. -I'$SOURCE_DIR' '%s'\"", build_path("fake/libcuda.so.1")));
    assert_status(shell("{ echo P5 1920 1080 255; seq 400000; } >in.pgm; head -c 2000000 in.pgm >short.pgm"), 0);
    result ran = assert_status(shell("FAKE_CUDA='log: misuses=misuses' fake-gpu ./sobel in.pgm out.pgm"), 1);
    assert_contains(ran.out, "exact: strategy=registers");
    assert_contains(ran.out, "differ from the CPU's: WRONG");
    assert_fails("env -u CUDA_VISIBLE_DEVICES fake-gpu ./sobel short.pgm out.pgm", 1, "ends before its last pixel");
    assert_false(file_exists("out.pgm") || file_exists("misuses"));
}

/* The fake driver multiplies, and does nothing for a map. Python's -S hides every installed package. */
static void the_table_of_peers_lists_the_absent_and_refuses_wrong_answers(void **state) {
    (void)state;
    NEED_PYTHON();
    write_file("matmul.yaml", "kernel: matmul\nstrategies: naive\nshapes: {M: 20, N: 20, K: 20}\n");
    write_file("vector_add.yaml", "kernel: map\nstrategies: naive\nshapes: {n: 200}\nbody: c = a + b;\n"
                                  "args: {a: {type: f32}, b: {type: f32}, c: {type: f32, role: out}}\n");
    assert_status(shell("for name in matmul vector_add; do autotune --spec $name.yaml --estimate --arch sm_90 --shared "
                        "${name}_naive.so && cp ${name}_naive.so ${name}_tuned.so || exit 1; done"),
                  0);
    write_file("table.py", "import peers\npeers.ROUND_SECONDS = 0.001\n"
                           "assert peers.print_table([peers.Problem('product', 20, 20)])\n"
                           "assert not peers.print_table([peers.Problem('sum', 200)])\n");
    assert_status(
        shell("PYTHONPATH='%s' fake-gpu python3 -BS table.py >table", source_path("tests/bench/applications")), 0);
    assert_string_equal(shell("grep -cE '^(NumPy|PyTorch|CuPy|Numba).* not installed$' table").out, "10\n");
    assert_string_equal(shell("grep -cE '^ours, (naive|tuned) +[0-9.]+$' table").out, "2\n");
    assert_string_equal(shell("grep -cE '^ours, .* failed: .* should be' table").out, "2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_spec_estimates_without_spills),
        TEST(conjugate_gradient_builds_and_says_what_it_lacks),
        TEST(mlp_builds_and_says_what_it_lacks),
        TEST(the_examples_that_start_from_onnx_build_and_say_what_they_lack),
        TEST(sobel_builds_and_says_what_is_wrong_with_a_file),
        TEST(sobel_refuses_a_wrong_answer_and_a_short_file),
        TEST(the_table_of_peers_lists_the_absent_and_refuses_wrong_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
