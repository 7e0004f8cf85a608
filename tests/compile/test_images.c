/* Every strategy of transpose, stencil and conv2d compiles, over a spread of options. */
#include "tests/support/support.h"

static void compiles(const char *strategy, const char *rest, const char *archs) {
    if (!is_thorough()) archs = "sm_87";
    write_file("image.yaml", format("strategies: [%s]\n%s\n", strategy, rest));
    result ran = assert_status(shell("autotune --spec image.yaml --estimate --arch %s --force", archs), 0);
    assert_contains(ran.out, format("strategy=%s", strategy));
}

static const char both[] = "sm_87,sm_90";

#define TRANSPOSE "kernel: transpose\nshapes: [{rows: 4096, cols: 2048}]\n"
static void transpose(void **state) {
    (void)state;
    compiles("naive", TRANSPOSE "dtype: i64", both);
    compiles("tiled", TRANSPOSE "dtype: u8\npitched: true", "sm_75,sm_87,sm_90");
    compiles("tiled", TRANSPOSE "dtype: f64\ntune: {SWIZZLE: [0]}", both);
    compiles("skewed", TRANSPOSE "dtype: bf16", both);
}

/* The arguments have the names of variables in the kernels. */
#define STENCIL                                                                                                        \
    "kernel: stencil\nshapes: [{rows: 1080, cols: 1920, steps: 4}]\n"                                                  \
    "args: {place: {type: f16, value: 0.25}, to: {type: u8, size: rows * cols}}\n"                                     \
    "body: out = place * (at(-RADIUS, 0) + at(1, RADIUS) + at(0, -1)) + to[row * cols + col];\n"
static void stencil(void **state) {
    (void)state;
    compiles("naive", STENCIL "dtype: f64\nradius: 4", both);
    compiles("shared", STENCIL "dtype: f16\nout_dtype: u8\nradius: 3\nboundary: zero", both);
    compiles("registers", STENCIL "dtype: u8\nout_dtype: f64\nboundary: clamp\npitched: true", both);
    compiles("march", STENCIL "dtype: u8\nout_dtype: f16\nradius: 2\nboundary: clamp", "sm_75,sm_87,sm_90");
}

/* Specs had these names to themselves before they were options. */
static void a_spec_may_use_the_names_of_newer_options(void **state) {
    (void)state;
    compiles("registers",
             "kernel: stencil\nshapes: [{rows: 64, cols: 64}]\n"
             "args: {channels: {type: i32, value: 2}, planes: {type: f32, size: 4}, wrap: {type: f32, value: 1}}\n"
             "body: const int CHANNELS = 3, DIMENSIONS = 1, index = 2; out = at(0, 1) * wrap + planes[channels] * "
             "CHANNELS + index - DIMENSIONS;",
             "sm_87");
}

#define CONV2D "kernel: conv2d\nshapes: [{rows: 1080, cols: 1920}]\n"
static void conv2d(void **state) {
    (void)state;
    compiles("naive", CONV2D "filter: 1\ndtype: f16", both);
    compiles("shared", CONV2D "filter: 17\ndtype: u8\nboundary: clamp\npitched: true", "sm_75,sm_87,sm_90");
    compiles("registers", CONV2D "filter: [3, 4]\nout_dtype: u8", both);
}

static void an_error_in_the_body_points_at_its_line(void **state) {
    (void)state;
    write_file("image.yaml",
               "kernel: stencil\nshapes: [{rows: 8, cols: 8}]\nbody: |\n  float a = at(0, 1);\n  out = a + b;\n");
    assert_contains(assert_status(shell("autotune --spec image.yaml --estimate --arch sm_87"), 2).err,
                    "image.yaml:5:3: in the body");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(transpose), TEST(stencil), TEST(conv2d),
                                       TEST(a_spec_may_use_the_names_of_newer_options),
                                       TEST(an_error_in_the_body_points_at_its_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
