/* Users' own kernels through the real NVRTC, judged by the table that the header gets. */
#include "runtime/base/library.h"
#include "runtime/cuda/nvrtc.h"
#include "tests/support/npy_file.h"
#include "tests/support/support.h"

#define ARGS "args: {y: {type: f32, size: n, role: out}}\n"
#define LAUNCH "launch: {entry: k, grid: 1, block: 32}\n"
#define UNVERIFIED "reference: none\n"
#define KERNEL "__global__ void k(int n, float *y) { *y = n; }\n"

static result estimate(const char *spec, const char *source) {
    write_file("own/k.yaml", format("source: k.cu\nshapes: {n: 8}\n%s", spec));
    write_file("own/k.cu", source);
    return shell("autotune --spec own/k.yaml --arch sm_87 --estimate --json -");
}

static const char *header_of(const char *spec, const char *source) {
    assert_status(estimate(spec, source), 0);
    return read_file("k_tuned.h");
}

static void entries_may_be_mangled_templated_or_in_a_namespace(void **state) {
    (void)state;
    static const char source[] = KERNEL "extern \"C\" __global__ void c(long long n, float *y) {}\n"
                                        "namespace space { __global__ void inner(short n, float *y) {} }\n"
                                        "template <int BLOCK, typename T> __global__ void pair(int n, T *y) {}\n";
    const char *header = header_of(ARGS UNVERIFIED "tune: {BLOCK: [64], T: [float]}\n"
                                                   "launch:\n"
                                                   "  - {entry: k, grid: 1, block: 32}\n"
                                                   "  - {entry: _Z1kiPf, grid: 1, block: 32}\n"
                                                   "  - {entry: c, grid: 1, block: 32}\n"
                                                   "  - {entry: 'space::inner', grid: 1, block: 32}\n"
                                                   "  - {entry: pair<BLOCK, T>, grid: 1, block: BLOCK}\n",
                                   source);
    assert_contains(header, "kernel _Z1kiPf;k\\n");
    assert_contains(header, "kernel _Z1kiPf;_Z1kiPf\\n");
    assert_contains(header, "kernel c;c\\n");
    assert_contains(header, "kernel _ZN5space5innerEsPf;space::inner\\n");
    assert_contains(header, "kernel _Z4pairILi64EfEviPT0_;pair<64, float>\\n");
    assert_contains(header, "launch 4;1;1;1;64;1;1;0\\n");
    assert_contains(header, "guard n < 32768;n to fit a 16-bit parameter");
    assert_contains(header, "these kernels are unverified");
}

static void includes_and_flags_reach_the_compiler_and_its_cache(void **state) {
    (void)state;
    static const char source[] = "#include \"near.cuh\"\n#include <far.cuh>\n#include <other.cuh>\n"
                                 "static_assert(NEAR + FAR + OTHER == 6 && GIVEN > 0, \"\");\n" KERNEL;
    static const char spec[] =
        ARGS LAUNCH UNVERIFIED "flags: [-I../lib, --include-path=more, --use_fast_math, -DGIVEN=";
    write_file("own/near.cuh", "#define NEAR 1\n");
    write_file("lib/far.cuh", "#define FAR 2\n");
    write_file("own/more/other.cuh", "#define OTHER 3\n");
    assert_contains(header_of(format("%s1]", spec), source), "flag --use_fast_math\\n");
    assert_string_equal(json_at(estimate(format("%s1]", spec), source).out, "$.compiled"), "0");
    assert_string_equal(json_at(estimate(format("%s2]", spec), source).out, "$.compiled"), "1");

    const char *header = read_file("k_tuned.h");
    write_file("own/more/other.cuh", "\n#define OTHER 3\nnonsense;\n");
    assert_contains(assert_status(estimate(format("%s2]", spec), source), 1).err, "more/other.cuh:3: error");
    assert_string_equal(read_file("k_tuned.h"), header);
}

static void a_header_that_is_only_in_the_working_folder_is_not_found(void **state) {
    (void)state;
    write_file("stray.h", "");
    assert_contains(assert_status(estimate(ARGS LAUNCH UNVERIFIED, "#include \"stray.h\"\n" KERNEL), 1).err, "stray.h");
}

static void the_c_library_headers_that_kernels_use_are_there(void **state) {
    (void)state;
    assert_status(estimate(ARGS LAUNCH UNVERIFIED,
                           "#include <cuda_runtime.h>\n#include <stdint.h>\n#include <cstdint>\n#include <float.h>\n"
                           "#include <math.h>\n#include <stdio.h>\n#include <string.h>\n#include <assert.h>\n"
                           "__global__ void k(std::uint32_t n, float *y) {\n"
                           "    assert(n < INT32_MAX);\n"
                           "    memcpy(y, y + 1, 4);\n"
                           "    printf(\"%f\", fminf(FLT_MAX, sqrtf(*y * M_PI)) + uint64_t(n) + size_t(1));\n"
                           "}\n"),
                  0);
}

static void the_toolkits_headers_are_there_and_do_not_see_the_knobs(void **state) {
    (void)state;
    static atrt_nvrtc nvrtc;
    assert_int_equal(atrt_nvrtc_bind(&nvrtc, atrt_library_open("nvrtc", ATRT_ANY_MAJOR)), ATRT_OK);
    if (!nvrtc.include[0]) SKIP_BECAUSE("%s has no headers beside it", nvrtc.path);
    static const char source[] =
        "#include <stdint.h>\n#include <cuda_fp16.h>\n#include <cuda_pipeline.h>\n"
        "#include <cooperative_groups.h>\n"
        "static_assert(__LINE__ == 5 && N == 4 && sizeof(T) == 2, \"\");\n"
        "__global__ void k(int n, T *y) { *y = __float2half(n); cooperative_groups::this_thread_block().sync(); }\n";
    assert_contains(
        header_of("args: {y: {type: half, size: n, role: out}}\ntune: {T: __half, N: 4}\n" LAUNCH UNVERIFIED, source),
        "k_run(int64_t n_arg, void *y_arg, ");
}

static void an_early_start_may_depend_on_the_dimensions(void **state) {
    (void)state;
#define STARTING(early)                                                                                                \
    "args: {y: {type: f32, size: n, role: out}}\ntune: {MOST: 64}\nlaunch: {entry: k, grid: 1, block: 32, "            \
    "early: " early "}\n" UNVERIFIED
    assert_contains(header_of(STARTING("n < 2 * MOST"), KERNEL), "early n < 128");
    assert_lacks(header_of(STARTING("MOST == 1"), KERNEL), "\"early ");
}

static void constant_symbols_are_filled_before_the_launch(void **state) {
    (void)state;
    const char *header = header_of("args:\n"
                                   "  taps: {type: f32, size: 5, symbol: true}\n"
                                   "  gain: {type: f32, value: 2, symbol: 'filter::level'}\n"
                                   "  y: {type: f32, size: n, role: out}\n" LAUNCH UNVERIFIED,
                                   "__constant__ float taps[5];\nnamespace filter { __constant__ float level; }\n"
                                   "__global__ void k(int n, float *y) { *y = taps[n] * filter::level; }\n");
    assert_contains(header, "k_run(int64_t n_arg, const float *taps_arg, float gain_arg, float *y_arg, ");
    assert_contains(header, ";_ZN6filter5levelE;&filter::level\\n");
    assert_contains(header, "copy atrt_symbol_taps;20;taps\\n");
    assert_contains(header, "fill atrt_symbol_gain;4;");
}

static void steps_may_fill_copy_repeat_and_use_scratch(void **state) {
    (void)state;
    const char *header = header_of(
        ARGS UNVERIFIED "tune: {BLOCK: 64}\n"
                        "scratch: {other: {type: f64, size: 2 * n}}\n"
                        "launch:\n"
                        "  - {fill: other, byte: 255}\n"
                        "  - {entry: k, args: [iteration, 'iteration % 2 ? y : other'], grid: cdiv(n, BLOCK),\n"
                        "     block: [8, BLOCK / 8], shared: 4 * BLOCK, repeat: n}\n"
                        "  - {copy: other, to: y, when: n % 2}\n",
        KERNEL);
    static const char *const lines[] = {"scratch other;(2 * n) * 8",
                                        "fill other;(2 * n) * 8;4294967295",
                                        "launch 0;cdiv(n, 64);1;1;8;8;1;256",
                                        "repeat n",
                                        "param (iteration % 2) ? y : other",
                                        "copy y;n * 4;other",
                                        "repeat n % 2 != 0"};
    for (size_t i = 0; i < COUNT(lines); i++) assert_contains(header, format("\"%s\\n\"", lines[i]));
}

static void npy_files_beside_the_spec_can_be_the_reference(void **state) {
    (void)state;
    write_npy_vector("own/data/x.npy", "<u2", 8, 1);
    write_npy_vector("own/data/y.npy", "<f4", 8, 2);
    const char *header = header_of("args:\n"
                                   "  x: {type: bf16, size: n, file: data/x.npy}\n"
                                   "  y: {type: f32, size: n, role: out}\n"
                                   "reference: {files: {y: data/y.npy}}\n" LAUNCH,
                                   "__global__ void k(int n, const short *x, float *y) { *y = x[n]; }\n");
    assert_lacks(header, "unverified");
    assert_contains(header, "(this shape only)");
}

static void an_estimate_passes_over_what_does_not_compile_or_fit(void **state) {
    (void)state;
    result ran = assert_status(
        estimate(ARGS LAUNCH UNVERIFIED "tune: {SIZE: [-1, 20000, 100]}\n",
                 "__global__ void k(int n, float *y) { __shared__ float s[SIZE]; s[n] = 1; *y = s[*y > 0]; }"),
        0);
    assert_string_equal(json_at(ran.out, "$.shapes[0].config"), "{\"SIZE\":100}");
}

static void check_shows_the_compilers_error_in_the_users_file(void **state) {
    (void)state;
    assert_status(estimate(ARGS LAUNCH UNVERIFIED "tune: {A: [1, 2]}", "// A\n\n__global__ void k() { z = 1; }"), 1);
    assert_contains(assert_status(shell("autotune check --spec own/k.yaml --arch 87"), 2).err, "k.cu:3: error");
    assert_contains(estimate(ARGS LAUNCH UNVERIFIED "flags: --no-such-flag", KERNEL).err, "--no-such-flag");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(entries_may_be_mangled_templated_or_in_a_namespace),
        TEST(includes_and_flags_reach_the_compiler_and_its_cache),
        TEST(a_header_that_is_only_in_the_working_folder_is_not_found),
        TEST(the_c_library_headers_that_kernels_use_are_there),
        TEST(the_toolkits_headers_are_there_and_do_not_see_the_knobs),
        TEST(an_early_start_may_depend_on_the_dimensions),
        TEST(constant_symbols_are_filled_before_the_launch),
        TEST(steps_may_fill_copy_repeat_and_use_scratch),
        TEST(npy_files_beside_the_spec_can_be_the_reference),
        TEST(an_estimate_passes_over_what_does_not_compile_or_fit),
        TEST(check_shows_the_compilers_error_in_the_users_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
