/* Imported models, run on the host runner, against the operators' own definitions. */
#include <string.h>

#include "gen/onnx/model.h"
#include "gen/read/load.h"
#include "gen/spec/formula.h"
#include "gen/spec/graph.h"
#include "tests/kernels/cases.h"
#include "tests/kernels/graph_runner.h"
#include "tests/support/models.h"

static bool has_runner;

#define NEED_MODELS()                                                                                                  \
    do {                                                                                                               \
        if (!has_runner) SKIP_BECAUSE("the host runner needs g++ with its AddressSanitizer");                          \
        if (!onnx_is_built_in) SKIP_BECAUSE("the program was built without protobuf-c");                               \
    } while (0)

/* Returns the worst output's distance. */
static double run_spec(const char *path, const char *script, int64_t batch) {
    diagnostic error;
    spec_t *spec = spec_load(path, &(template_path){0}, &error);
    if (!spec) fail_msg("%s", error.message);
    if (!spec) return 1;
    const int64_t dims[ATRT_DIM_LIMIT] = {batch};
    bindings known = bind_values(NULL, NULL, dims);
    model_tensor expected[ATRT_MAX_ARGS];
    void *buffers[ATRT_MAX_ARGS];
    for (size_t i = 0; i < spec->arg_count; i++) {
        expected[i] = evaluate_model(script, batch, spec->args[i].name);
        assert_int_equal(formula_value(&spec->args[i].size, &known, 0), expected[i].count);
        buffers[i] = as_floats(&expected[i]);
        if (spec->args[i].role == ROLE_OUT) memset(buffers[i], 0xff, (size_t)expected[i].count * sizeof(float));
    }
    const char *problem = run_graph_on_host(spec, dims, buffers);
    if (problem) fail_msg("%s", problem);
    double worst = 0;
    for (size_t i = 0; i < spec->arg_count; i++)
        if (distance_from(&expected[i], buffers[i]) > worst) worst = distance_from(&expected[i], buffers[i]);
    spec_destroy(spec);
    return worst;
}

/* The families of the spec's nodes, in order. */
static const char *import(const char *script, const char *flags) {
    write_model("m.onnx", script);
    assert_status(shell("autotune import m.onnx --force %s", flags), 0);
    return shell("sed -n 's/^  kernel: //p' m.yaml | tr '\\n' ' '").out;
}

#define assert_within(distance, bound)                                                                                 \
    do {                                                                                                               \
        double found = (distance);                                                                                     \
        if (!(found <= (bound))) fail_msg("the distance is %g, and at most %g is allowed", found, (double)(bound));    \
    } while (0)

static void a_residual_network_fuses_into_a_node_for_each_layer_and_takes_any_batch(void **state) {
    (void)state;
    NEED_MODELS();
    assert_string_equal(import(small_network, "--dtype f16 --batch 1,32"), "map conv pool conv conv pool matmul ");
    assert_contains(read_file("m.yaml"), "fuses: [Conv, BatchNormalization, Relu]");
    assert_contains(read_file("m.yaml"), "fuses: [Conv, Add, Relu]");
    assert_within(run_spec("m.yaml", small_network, 1), 2e-3);
    assert_within(run_spec("m.yaml", small_network, 3), 2e-3);
}

static void calibration_gives_a_network_in_i8_that_stays_close(void **state) {
    (void)state;
    NEED_MODELS();
    import(small_network, "--dtype f16");
    model_tensor samples = evaluate_model(small_network, 6, "x");
    write_npy_tensor("samples.npy", &samples);
    const char *json =
        assert_status(shell("autotune calibrate --spec m.yaml --data samples.npy --jobs 1 --json -"), 0).out;
    static const char *const expected[] = {"map f32 -> i8",  "conv i8",  "pool i8",          "conv i8",
                                           "conv i8 -> f16", "pool f16", "matmul f16 -> f32"};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_string_equal(json_at(json, format("$.nodes[%zu].type", i)), expected[i]);
    double distance = run_spec("m_i8.yaml", small_network, 6), reported = json_real(json, "$.outputs[0].error");
    assert_within(distance, 0.02);
    assert_true(distance > 0.001 && reported > 0.8 * distance && reported < 1.2 * distance);
}

static void calibration_rounds_for_a_product_whose_neighbour_is_kept(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    NEED_MODELS();
    static const char mlp[] = "input x batch,24\nweight w1 24,32\nweight w2 32,32\nweight b2 32\nweight w3 32,8\n"
                              "a = MatMul x w1\nr = Relu a\nb = Gemm r w2 b2\nt = Tanh b\ny = MatMul t w3\noutput y\n";
    import(mlp, "");
    model_tensor samples = evaluate_model(mlp, 11, "x");
    write_npy_tensor("samples.npy", &samples);
    result ran = assert_status(
        shell("autotune calibrate --spec m.yaml --data samples.npy --keep a --percentile 100 --out q.yaml --jobs 1"),
        0);
    assert_contains(ran.out, "The whole model's y has an error of");
    assert_string_equal(shell("sed -n 's/^  dtype: //p' q.yaml | tr '\\n' ' '").out, "f32 i8 i8 ");
    assert_contains(read_file("q.yaml"), "rounding to i8");
    assert_within(run_spec("q.yaml", mlp, 11), 0.03);
}

typedef struct model_case {
    const char *name, *script, *families;
    const char *spec_has;
} model_case;

static const model_case cases[] = {
    {.name = "activations and broadcasts become one map",
     .script =
         "input x batch,3,5\ninput other 3,1\nweight row 5\npositive divisor 3,5\nscalar low -0.4\nscalar high 0.9\n"
         "a = Sub x other\nb = LeakyRelu a alpha=0.3\nc = Mul b row\nd = Sigmoid c\ne = Div d divisor\nf = HardSwish "
         "e\n"
         "g = Gelu f\nh = Erf g\ni = Dropout h\nj = Add i a\nk = Clip j low high\nl = HardSigmoid k alpha=0.7\n"
         "m = Gelu l approximate=tanh\nn = Identity m\ny = Tanh n\noutput y\n",
     .families = "map "},
    {.name = "groups, depthwise, dilation and uneven padding",
     .script = "input x batch,4,7,6\nweight w1 6,2,3,2\nweight w2 6,1,3,3\nweight b2 6\nscalar low 0\nscalar high 0.3\n"
               "a = Conv x w1 group=2 dilations=1,2 strides=2,1 pads=2,0,1,1\nb = Conv a w2 b2 group=6 pads=1,1,1,1\n"
               "y = Clip b low high\noutput y\n",
     .families = "map conv conv map ",
     .spec_has = "groups: depthwise"},
    {.name = "a squeeze and excitation, a concatenation and two outputs",
     .script = "input x batch,4,3,5\nweight w1 4,4,1,1\nweight w2 4,4,1,1\na = Conv x w1\nm = ReduceMean a axes=2,3\n"
               "b = Conv m w2\ns = Sigmoid b\nc = Mul a s\ny = Concat c a x axis=1\noutput y\noutput s\n",
     .families = "map conv pool conv map map map map "},
    {.name = "windows over one and three dimensions",
     .script =
         "input x batch,2,11\ninput volume batch,2,4,5,4\nweight w 3,2,3\na = Conv x w pads=1,0\n"
         "y = AveragePool a kernel_shape=3, strides=2, ceil_mode=1\n"
         "z = AveragePool volume kernel_shape=2,3,2 strides=2,2,1 pads=1,1,0,0,0,1 ceil_mode=1 count_include_pad=1\n"
         "output y\noutput z\n",
     .families = "map conv pool map map map map "},
    {.name = "attention, with the shape arithmetic that exporters write",
     .script =
         "input x batch,5,8\nweight gain 8\nweight bias 8\nweight wq 8,8\nweight bq 8\nnumbers first 0,\n"
         "numbers heads 5,2,4\nscalar root 2\nnumbers back 0,5,-1\n"
         "n = LayerNormalization x gain bias\np = MatMul n wq\nq = Add p bq\n"
         "s = Shape q\nb = Gather s first\nsplit = Concat b heads axis=0\nr = Reshape q split\n"
         "t = Transpose r perm=0,2,1,3\nk = Transpose t perm=0,1,3,2\nscores = MatMul t k\nd = Div scores root\n"
         "w = Softmax d\nv = MatMul w t\nu = Transpose v perm=0,2,1,3\no = Reshape u back\ny = Add o x\noutput y\n",
     .families = "rows matmul map map matmul rows matmul map map "},
    {.name = "patches stay in NHWC as tokens, and are split, sliced and gathered",
     .script = "input x batch,2,4,6\nweight w 7,2,2,2\nnumbers flat 0,0,-1\nnumbers parts 3,4\nnumbers from 5,\n"
               "numbers to 0,\nnumbers axis 1,\nnumbers step -2,\nnumbers offsets -1,4,-3\nnumbers length 4,\n"
               "c = Conv x w strides=2,2\nr = Reshape c flat\nt = Transpose r perm=0,2,1\n"
               "a,b = Split t parts axis=-1\ns = Slice a from to axis step\nplaces = Mod offsets length\n"
               "g = Gather b places axis=2\nh = Gather g step axis=1\ny = Add s h\noutput y\n",
     .families = "map conv map map map map map map "},
    {.name = "gemm's attributes, a softmax down columns, and a mean",
     .script = "input x 6,4\nweight w 6,5\nweight c 4,5\na = Gemm x w c transA=1 alpha=0.5 beta=2.0\n"
               "s = Softmax a axis=0\ny = ReduceMean s axes=1,\noutput y\n",
     .families = "matmul rows reduce "},
    {.name = "pairs of QuantizeLinear and DequantizeLinear run in i8",
     .script =
         "input x batch,16,4,4\nscalar sx 0.0078125\nscalar sy 0.5\nzero z\nbytes qw 16,16,3,3\npositive sw 16\nweight "
         "b 16\n"
         "qx = QuantizeLinear x sx z\ndx = DequantizeLinear qx sx z\nw = DequantizeLinear qw sw axis=0\n"
         "c = Conv dx w b pads=1,1,1,1\nscalar small 0.02\nm = Mul c small\nr = Relu m\nqy = QuantizeLinear r sy z\n"
         "dy = DequantizeLinear qy sy z\ny = Conv dy w\noutput y\n",
     .families = "map conv conv map ",
     .spec_has = "dtype: i8\n  out_dtype: i8"},
};

static void check_case(void **state) {
    NEED_MODELS();
    const model_case *asked = *state;
    assert_string_equal(import(asked->script, ""), asked->families);
    if (asked->spec_has) assert_contains(read_file("m.yaml"), asked->spec_has);
    assert_within(run_spec("m.yaml", asked->script, 2), 1e-5);
}

static void batch_frees_a_size_that_constant_shapes_spell_out(void **state) {
    (void)state;
    NEED_MODELS();
    static const char rest[] = "r = Reshape x flat\nweight w 12,3\ny = MatMul r w\noutput y\n";
    import(format("input x 1,3,4\nnumbers flat 1,-1\nexternal m.data\n%s", rest), "");
    assert_lacks(read_file("m.yaml"), "batch");
    import(format("input x 1,3,4\nnumbers flat 1,-1\nexternal m.data\n%s", rest), "--batch 1,8");
    assert_within(run_spec("m.yaml", format("input x batch,3,4\nnumbers flat 0,-1\n%s", rest), 5), 1e-5);
}

static void batch_repeats_a_token_that_was_exported_for_one_sample(void **state) {
    (void)state;
    NEED_MODELS();
    static const char rest[] = "weight token 1,1,4\ny = Concat x token axis=1\noutput y\n";
    import(format("input x 1,3,4\n%s", rest), "--batch 2");
    assert_within(run_spec("m.yaml", format("input x batch,3,4\n%s", rest), 3), 1e-5);
}

int main(int count, char **arguments) {
    (void)count;
    has_runner = enter_host_runner(arguments);
    enum { FIXED = 5 };
    struct CMUnitTest tests[FIXED + COUNT(cases)] = {
        TEST(a_residual_network_fuses_into_a_node_for_each_layer_and_takes_any_batch),
        TEST(calibration_gives_a_network_in_i8_that_stays_close),
        TEST(calibration_rounds_for_a_product_whose_neighbour_is_kept),
        TEST(batch_repeats_a_token_that_was_exported_for_one_sample),
        TEST(batch_frees_a_size_that_constant_shapes_spell_out),
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        tests[FIXED + i] = (struct CMUnitTest){.name = cases[i].name,
                                               .test_func = check_case,
                                               .setup_func = enter_scratch,
                                               .teardown_func = leave_scratch,
                                               .initial_state = (void *)&cases[i]};
    if (arguments[1]) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
