/* The transpose, stencil and conv2d families on a real GPU. An argument such as 'stencil march*' picks cases. The tuner
 * checks candidates against the reference, and the client checks its winners against the CPU. */
#include <string.h>

#include "tests/gpu/gpu.h"

typedef struct image_case {
    const char *family, *strategy, *in, *out, *boundary;
    int size[2]; /* the radius, or the filter's rows and columns */
    bool pitched, large;
} image_case;

static image_case cases[] = {
    {"transpose", "naive", "f32", "f32", "zero", {1, 1}, true, false},
    {"transpose", "tiled", "u8", "u8", "zero", {1, 1}, false, true},
    {"transpose", "tiled", "f16", "f16", "zero", {1, 1}, true, false},
    {"transpose", "tiled", "f64", "f64", "zero", {1, 1}, false, false},
    {"transpose", "skewed", "u16", "u16", "zero", {1, 1}, true, true},
    {"stencil", "naive", "f32", "u8", "clamp", {2, 1}, true, false},
    {"stencil", "shared", "f16", "f16", "keep", {3, 1}, true, false},
    {"stencil", "registers", "u8", "u8", "zero", {1, 1}, true, true},
    {"stencil", "registers", "f64", "f64", "clamp", {4, 1}, false, false},
    {"stencil", "march", "f32", "f32", "keep", {1, 1}, false, false},
    {"stencil", "march", "u8", "u8", "clamp", {2, 1}, true, true},
    {"stencil", "march", "u8", "f16", "zero", {1, 1}, true, false},
    {"stencil", "march", "f64", "f64", "clamp", {1, 1}, false, false},
    {"conv2d", "naive", "f16", "f32", "clamp", {2, 5}, true, false},
    {"conv2d", "shared", "u8", "u8", "clamp", {7, 7}, true, true},
    {"conv2d", "shared", "f32", "f16", "zero", {17, 17}, false, false},
    {"conv2d", "registers", "f32", "f32", "zero", {7, 7}, false, false},
    {"conv2d", "registers", "u8", "i16", "clamp", {6, 16}, true, false},
};

/* It is C as well as CUDA. It has no symmetry, never smooths out, and saturates both ways. Its products are exact, so a
 * CPU that fuses them gives the same bits. */
static const char body[] = "  out = row % 3 - col % 2;\n"
                           "  for (int dy = -RADIUS; dy <= RADIUS; dy++)\n"
                           "      for (int dx = -RADIUS; dx <= RADIUS; dx++)\n"
                           "          out += at(dy, dx) * (1 << (2 * dy + dx + 12) % 3);\n"
                           "  out = out * gain * (at(0, 0) < 40 ? -1 : at(0, 0) > 200 && at(0, 0) < 256 ? 2 : 1);\n";

static void write_case(const image_case *c, int rows, int cols, int steps) {
    bool is_stencil = strcmp(c->family, "stencil") == 0, is_transpose = strcmp(c->family, "transpose") == 0;
    double gain = 3.0 / 7 / (2 * c->size[0] + 1) / (2 * c->size[0] + 1);
    const char *options = is_transpose ? "" : format("out_dtype: %s\nboundary: %s\n", c->out, c->boundary);
    const char *own =
        is_transpose ? ""
        : is_stencil ? format("radius: %d\nin_min: 0\nin_max: 255\nargs: {gain: {type: f32, value: %f}}\nbody: |\n%s",
                              c->size[0], gain, body)
                     : format("filter: [%d, %d]\n", c->size[0], c->size[1]);
    const char *pitches = format(", in_pitch: %d, out_pitch: %d", cols + 16, (is_transpose ? rows : cols) + 48);
    write_file("image.yaml",
               format("kernel: %s\nstrategies: [%s]\ndtype: %s\npitched: %s\n%s%sshapes: [{rows: %d, cols: %d%s%s}]\n",
                      c->family, c->strategy, c->in, c->pitched ? "true" : "false", options, own, rows, cols,
                      is_stencil ? format(", steps: %d", steps) : "", c->pitched ? pitches : ""));
    write_file("body.h", body);
    write_file("case.h",
               format("#define %s\n#define IN %s\n#define OUT %s\n#define REAL %s\n#define BOUNDARY %s\n"
                      "#define PITCHED %d\n#define RADIUS %d\n#define FILTER_ROWS RADIUS\n#define FILTER_COLS %d\n"
                      "#define GAIN %ff\n",
                      is_transpose ? "TRANSPOSE"
                      : is_stencil ? "STENCIL"
                                   : "CONV2D",
                      c->in, c->out, strcmp(c->in, "f64") ? "float" : "double", c->boundary, c->pitched, c->size[0],
                      c->size[1], gain));
}

static void is_right_and_clean(void **state) {
    const image_case *c = *state;
    NEED_GPU();
    int steps = strcmp(c->strategy, "march") == 0 ? 13 : strcmp(c->family, "stencil") == 0 ? 3 : 1;
    write_case(c, 592, 400, steps);
    const char *json = tune_spec("image.yaml", "--strategy random --max-evals 6");
    assert_true(json_real(json, "$.evaluated") > 0);
    assert_string_equal(json_at(json, "$.statuses.ok"), json_at(json, "$.evaluated"));

    build_client("check_image");
    assert_status(shell("./check_image random 30"), 0);
    const char *call = format("./check_image shape 592 400 %d", steps);
    assert_contains(assert_status(shell("%s", call), 0).out, format("exact: strategy=%s", c->strategy));
    if (c->large && json_real(shell("autotune devices --device 0 --json -").out, "$.devices[0].memory_bytes") > 12e9)
        assert_status(shell("./check_image large"), 0);
    else if (c->large) printf("# note: the GPU is too small for more than 2^31 elements\n");
    if (shell("command -v compute-sanitizer").status == 0)
        assert_status(shell("export ONE_CALL=1; compute-sanitizer --error-exitcode 9 %s & "
                            "compute-sanitizer --tool racecheck --error-exitcode 9 %s && wait $!",
                            call, call),
                      0);
    else printf("# note: compute-sanitizer is missing, so memcheck and racecheck are left out\n");
}

static void a_computed_offset_beyond_the_radius_is_a_spec_error(void **state) {
    (void)state;
    NEED_GPU();
    write_file("wide.yaml", "kernel: stencil\nshapes: [{rows: 8, cols: 8}]\n"
                            "body: for (int dx = 0; dx < 3; dx++) { out = out + at(0, dx); }\n");
    const char *said = assert_status(shell("autotune --spec wide.yaml"), 2).err;
    assert_contains(said, "wide.yaml:3:");
    assert_contains(said, "at() stays within the radius");
}

int main(int count, char **arguments) {
    static char names[COUNT(cases)][64];
    struct CMUnitTest tests[COUNT(cases) + 1] = {TEST(a_computed_offset_beyond_the_radius_is_a_spec_error)};
    for (size_t i = 0; i < COUNT(cases); i++) {
        snprintf(names[i], sizeof names[i], "%s %s %s to %s", cases[i].family, cases[i].strategy, cases[i].in,
                 cases[i].out);
        tests[i + 1] = (struct CMUnitTest){names[i], is_right_and_clean, enter_scratch, leave_scratch, &cases[i]};
    }
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
