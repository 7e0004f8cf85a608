/* The inputs of tests/cases whose right result shows without a GPU, and others of each kind. */
#include "runtime/base/library.h"
#include "runtime/cuda/nvrtc.h"
#include "tests/support/support.h"

#define WITHOUT_NVCC "CUDACXX=/absent/nvcc "
#define BUFFERS "args: {x: {type: f32, size: n}, y: {type: f32, size: n, role: out}}\n"
#define LAUNCH "launch: {entry: k, grid: 1, block: 32}\n"

#define NEED_NVCC()                                                                                                    \
    if (shell("nvcc --version").status != 0) SKIP_BECAUSE("there is no nvcc")

#define NEED_TOOLKIT_HEADERS()                                                                                         \
    if (!has_toolkit_headers()) SKIP_BECAUSE("NVRTC has no headers beside it")

static bool has_toolkit_headers(void) {
    static atrt_nvrtc nvrtc;
    return atrt_nvrtc_bind(&nvrtc, atrt_library_open("nvrtc", ATRT_ANY_MAJOR)) == ATRT_OK && nvrtc.include[0];
}

static void copy_case(const char *folder) {
    assert_status(shell("cp '%s'/* .", source_path(format("tests/cases/%s", folder))), 0);
}

/* With NVRTC alone, as on a Jetson. */
static result check_case(const char *name) {
    return shell(WITHOUT_NVCC "autotune check --spec '%s.yaml' --arch sm_90 --json -",
                 source_path(format("tests/cases/%s", name)));
}

static const char *warnings_of(result ran) { return json_at(assert_status(ran, 0).out, "$.warnings"); }

static result check_own(const char *spec, const char *source) {
    write_file("k.yaml", format("source: k.cu\nreference: none\nshapes: {n: 64}\n%s", spec));
    write_file("k.cu", source);
    return shell(WITHOUT_NVCC "autotune check --spec k.yaml --arch sm_87 --json -");
}

static void host_code_goes_to_nvcc_and_the_header_says_so(void **state) {
    (void)state;
    NEED_NVCC();
    copy_case("host-code");
    result ran = assert_status(
        shell("mkdir work && TMPDIR=$PWD/work autotune --spec k.yaml --arch sm_87 --estimate --json -"), 0);
    assert_contains(ran.err, "because NVRTC cannot take the host code at k.cu(6)");
    assert_string_equal(json_at(ran.out, "$.shapes[0].compiler"), "nvcc");
    assert_contains(read_file("k_tuned.h"), "Nothing can recompile it for an older GPU");
    assert_contains(read_file("k_tuned.h"), "kernel _Z5twiceiPKfPf;twice\\n");
    assert_string_equal(shell("ls work").out, "");
    assert_string_equal(json_at(shell("autotune --spec k.yaml --arch sm_87 --estimate --json -").out, "$.compiled"),
                        "0");
    assert_contains(assert_status(shell("sed -i s/twice,/thrice,/ k.yaml && autotune check --spec k.yaml"), 2).err,
                    "the source has no kernel 'thrice'");
}

static void nvcc_compiles_a_kernel_that_two_steps_launch(void **state) {
    (void)state;
    NEED_NVCC();
    write_file("k.cu", "__global__ void k(int n, float *y) {}");
    write_file("k.yaml", "source: k.cu\ncompiler: nvcc\nargs: {y: {type: f32, size: n, role: out}}\nreference: none\n"
                         "launch: [{entry: k, grid: 1, block: 1}, {entry: k, grid: 2, block: 1}]\nshapes: {n: 1}\n");
    assert_status(shell("autotune --spec k.yaml --arch sm_90 --estimate"), 0);
}

static void without_nvcc_one_message_names_host_code(void **state) {
    (void)state;
    const char *said = assert_status(check_case("host-code/k"), 2).err;
    assert_contains(said, "the source has host code, first at k.cu(6)");
    assert_contains(said, "#ifndef __CUDACC_RTC__");
    assert_lacks(said, "variant.cu");
    copy_case("host-code");
    assert_status(shell("sed -i '6i #ifndef __CUDACC_RTC__' k.cu && echo '#endif' >>k.cu && " WITHOUT_NVCC
                        "autotune check --spec k.yaml --arch sm_87"),
                  0);
    assert_contains(assert_status(check_own(BUFFERS LAUNCH "compiler: nvcc", "__global__ void k() {}"), 3).err,
                    "CUDACXX");
}

static void a_whole_program_gets_a_draft_that_passes_check(void **state) {
    (void)state;
    copy_case("whole-program");
    const char *draft = assert_status(shell("autotune init layer.cu --out -"), 0).out;
    assert_contains(draft, "dims: [B, T, C]\n");
    assert_contains(draft,
                    "  out: {type: f16, size: B * T * C, role: out}\n  in: {type: f16, size: B * T * C}\n"
                    "  gains: {type: f32, size: B * T * C}\n  peak: {type: f32, size: B * T * C, role: inout}\n");
    assert_contains(draft, "config: {ROUNDS: 1, THREADS: 256}");
    NEED_NVCC();
    NEED_TOOLKIT_HEADERS();
    write_file("draft.yaml", draft);
    assert_string_equal(warnings_of(shell("autotune check --spec draft.yaml --arch sm_87 --json -")), "[]");
    assert_string_equal(warnings_of(shell("autotune check --spec layer.yaml --arch sm_87 --json -")), "[]");
}

static void drafts_have_no_false_knob_and_know_roles_structs_and_textures(void **state) {
    (void)state;
    static const char *const expected[][2] = {
        {"bogus-knobs", "config: {BLOCK: 256}"},
        {"init-roles", "dims: [imageW, imageH]"},
        {"init-roles", "x: {type: f32, size: imageW * imageH}"},
        {"struct-arg", "args: [{n: n, gain: gain, x: x}, y]"},
        {"texture", "textures:\n  x: {channels: 1}"},
        {"cooperative", "cooperative: true"},
    };
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_contains(
            shell("autotune init '%s' --out -", source_path(format("tests/cases/%s/k.cu", expected[i][0]))).out,
            expected[i][1]);
    write_file("k.cu", "__global__ void k(int n, float *a, float *b, float *c, float *d, float *e) {\n"
                       "  a += n; b += n;\n"
                       "  reinterpret_cast<float4 *>(&b[1])[0] = *(float4 *)(a + 4);\n"
                       "  if (n) *c = __ldg(&d[0]);\n"
                       "  float *row = e + n; row[0] *= 2;\n}\n");
    assert_contains(
        shell("autotune init k.cu --out -").out,
        "  a: {type: f32, size: n}\n  b: {type: f32, size: n, role: out}\n  c: {type: f32, size: n, role: out}\n"
        "  d: {type: f32, size: n}\n  e: {type: f32, size: n, role: inout}\n");
    write_file("k.cu", "#define CACHED read_only\n#if CACHED == 1\n#define LDG(p) __ldg(p)\n#elif CACHED == 0\n"
                       "#define LDG(p) *(p)\n#endif\n"
                       "template <int blockSize> __global__ void k(float *x, float *y) { y[blockSize] = LDG(x); }\n");
    const char *draft = shell("autotune init k.cu --out -").out;
    assert_contains(draft, "read_only: [0, 1]");
    assert_contains(draft, "block: [blockSize]");
    assert_lacks(draft, "role: inout");
}

static void nvrtc_passes_over_host_headers_and_has_the_constants(void **state) {
    (void)state;
    static const char *const names[] = {"host-headers/k",
                                        "cub-umbrella/k",
                                        "has-include/gain",
                                        "math-constants/gelu",
                                        "math-constants/small_limits",
                                        "math-constants/body",
                                        "math-constants/epilogue"};
    for (size_t i = 0; i < COUNT(names); i++) assert_string_equal(warnings_of(check_case(names[i])), "[]");
    write_file("k.yaml",
               "kernel: stencil\nshapes: {rows: 64, cols: 64, steps: 1}\n"
               "body: out = std::min(at(0, 0), std::numeric_limits<float>::max()) * M_1_PI + uint8_t(INT8_MAX);\n");
    assert_status(shell("autotune check --spec k.yaml --arch sm_87"), 0);
}

static void the_library_means_what_it_means_under_nvcc(void **state) {
    (void)state;
    assert_string_equal(warnings_of(check_case("standard-library/k")), "[]");
    NEED_NVCC();
    assert_status(
        shell("nvcc -std=c++17 --expt-relaxed-constexpr -ptx '%s'", source_path("tests/cases/standard-library/k.cu")),
        0);
}

static void the_library_is_there_under_older_standards(void **state) {
    (void)state;
    assert_status(check_own(BUFFERS LAUNCH "flags: -std=c++11",
                            "#include <algorithm>\n#include <limits>\n__global__ void k(int n, float *x, float *y) {\n"
                            "  *y = std::max({*x, std::numeric_limits<float>::lowest()}) + std::is_signed<int>();\n}"),
                  0);
    assert_status(check_own(BUFFERS LAUNCH "flags: -std=c++03",
                            "#include <cstdint>\n__global__ void k(std::uint32_t n, float *x, float *y) {}"),
                  0);
}

static void a_source_that_needs_int64_to_be_long_long_gets_that(void **state) {
    (void)state;
    assert_string_equal(
        warnings_of(check_own("args: {y: {type: u64, size: n, role: inout}}\ntune: {STEP: [1, 2]}\n" LAUNCH,
                              "#include <stdint.h>\n__global__ void k(int n, uint64_t *y) { atomicAdd(y, STEP); }")),
        "[]");
    assert_contains(shell(WITHOUT_NVCC "autotune --spec k.yaml --arch sm_87 --estimate --out -").out,
                    "kernel _Z1kiPy;k");
    write_file("k.yaml", "kernel: map\nshapes: {n: 64}\n" BUFFERS "body: y = x * max(int64_t(x), 1LL);\n");
    assert_status(shell("autotune check --spec k.yaml --arch sm_87"), 0);
}

static void the_compilers_own_cause_is_shown(void **state) {
    (void)state;
    const char *said =
        assert_status(check_own(BUFFERS LAUNCH, "#include <helper.h>\n__global__ void k(int n, float *x, float *y) {}"),
                      2)
            .err;
    assert_contains(said, "k.cu:1: catastrophic error: cannot open source file \"helper.h\"");
    assert_contains(said, "flags: [-I");
    assert_lacks(said, "variant.cu");
    result ran = check_own(BUFFERS LAUNCH, "__global__ void k(int n, float *x, float *y) {\n"
                                           "  __shared__ float s[20000]; s[n] = *x; *y = s[*y > 0];\n}");
    assert_contains(assert_status(ran, 2).err, " shared ");
    assert_lacks(ran.err, "stack frame");
}

static void a_source_that_brings_its_own_library_keeps_it(void **state) {
    (void)state;
    assert_status(
        check_own(BUFFERS LAUNCH,
                  "typedef unsigned long uint64_t;\nconst float M_PI = 3.14f;\n"
                  "namespace std {\ntemplate <class T> struct is_same {};\n}\n"
                  "__global__ void k(uint64_t n, float *x, float *y) { *y = M_PI * sizeof(std::is_same<int>); }\n"),
        0);
}

static void the_parts_of_cub_that_a_kernel_names_are_there(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    NEED_TOOLKIT_HEADERS();
    assert_status(
        check_own(BUFFERS LAUNCH,
                  "#include <cub/cub.cuh>\n#include <limits>\n__global__ void k(int n, float *x, float *y) {\n"
                  "  __shared__ cub::WarpReduce<float>::TempStorage room;\n"
                  "  *y = cub::WarpReduce<float>(room).Sum(x[threadIdx.x]);\n}\n"),
        0);
}

static void nvcc_takes_what_gen_writes(void **state) {
    (void)state;
    NEED_NVCC();
    copy_case("unroll-knob");
    assert_status(shell("sed -i '1i #include <stdint.h>' k.cu && autotune gen --spec k.yaml --arch sm_87 --out made && "
                        "nvcc -ptx made/*STEP0_BLOCK64.cu made/*STEP4_BLOCK64.cu"),
                  0);
}

static void an_argument_of_another_type_gets_a_warning(void **state) {
    (void)state;
    assert_contains(warnings_of(check_case("buffer-type/whole")),
                    "x is a buffer of i32, and parameter 2 of twice, x, is const float *");
    assert_contains(warnings_of(check_case("buffer-type/wide")),
                    "y is a buffer of f64, and parameter 3 of twice, y, is float *");
    assert_contains(warnings_of(check_case("struct-parameter/scale")),
                    "n is an integer, and parameter 1 of twice, s, is Settings");
    assert_contains(warnings_of(check_case("texture/k")),
                    "x is a buffer, and parameter 2 of twice, x, is cudaTextureObject_t");
    const char *said = warnings_of(check_own("args: {x: {type: i32, size: n}, y: {type: f32, size: n, role: out}}\n"
                                             "launch: {entry: k, args: [n, n + 1, {to: x}, y], grid: 1, block: 32}\n",
                                             "struct S { unsigned *to; };\nextern \"C\" __global__ void "
                                             "k(cudaTextureObject_t t, int *p, S s, double2 *y) {}"));
    assert_contains(said, "n is an integer, and parameter 1 of k, t, is cudaTextureObject_t");
    assert_contains(said, "n + 1 is an integer, and parameter 2 of k, p, is int *");
    assert_contains(said, "x is a buffer of i32, and the member to of parameter 3 of k is unsigned int *");
    assert_contains(said, "y is a buffer of f32, and parameter 4 of k, y, is double2 *");
}

static void vectors_and_untyped_pointers_stay_silent(void **state) {
    (void)state;
    NEED_TOOLKIT_HEADERS();
    assert_string_equal(
        warnings_of(check_own("args: {h: {type: f16, size: n}, y: {type: f32, size: n, role: out}}\n"
                              "launch: {entry: k, args: [h, h, h, y, y, y, 0], grid: 1, block: 32}\n",
                              "#include <cuda_fp16.h>\ntypedef half2 pair;\n__global__ void k(const pair *, "
                              "half *, uint4 *, float4 *, void *, float (*)[4], int *) {}")),
        "[]");
    assert_contains(warnings_of(check_case("cooperative/k")), "twice synchronises the whole grid");
    assert_string_equal(warnings_of(check_case("cooperative/together")), "[]");
}

static void a_knob_that_does_nothing_gets_a_warning_in_the_header_too(void **state) {
    (void)state;
    copy_case("knob-redefined");
    result ran = shell("autotune --spec k.yaml --arch sm_87 --estimate --json -");
    assert_contains(ran.err, "k.cu:2:1: the #define at k.cu:2 replaces the knob BLOCK");
    assert_contains(warnings_of(ran), "replaces the knob BLOCK");
    assert_contains(read_file("k_tuned.h"), " * Warning: the #define at k.cu:2 replaces the knob BLOCK");
    const char *said = warnings_of(check_own(
        BUFFERS "tune: {DEAD: [1, 2, 3], ON: [0, 1], LATE: [1, 2], KEPT: [1, 2], PASSED: [1, 2]}\n"
                "launch: {entry: k<PASSED>, grid: 1, block: 32}\n",
        "#ifndef KEPT\n#define KEPT 7\n#endif\n__global__ void other(int *y) { *y = DEAD; }\n"
        "template <int PASSED> __global__ void k(int n, float *x, float *y) { *y = KEPT + (ON ? 8 * LATE : 0); }\n"));
    assert_string_equal(said, "[\"all values of the knob DEAD give the same code and the same launch\","
                              "\"all values of the knob PASSED give the same code and the same launch\"]");
}

static void a_constant_with_a_knobs_name_gets_a_warning_unless_it_is_the_launchers(void **state) {
    (void)state;
    const char *said = warnings_of(
        check_own(BUFFERS "tune: {TILE: [1, 2], threads: [32, 64]}\nlaunch: {entry: k, grid: TILE, block: threads}\n",
                  "__global__ void k(int n, float *x, float *y) {\n  const int TILE = 2; *y = TILE;\n}\n"
                  "int usual() { int threads = 64; return threads; }\n"));
    assert_string_equal(said, "[\"k.cu:2 declares TILE as a constant, so the knob cannot set it\"]");
}

static void a_structs_members_lie_where_the_compiler_puts_them(void **state) {
    (void)state;
    copy_case("launch-features");
    const char *table = assert_status(shell("autotune --spec structs.yaml --arch sm_87 --estimate --out - | "
                                            "sed -nE 's/^ +\"((param|member) .*)..\",$/\\1/p' | tr '\\n' ,"),
                                      0)
                            .out;
    assert_string_equal(
        table, "param scale,param 3,member 80;0;1,param 4598175219545276416,member 0;8;8,param n,member 0;16;4,"
               "param 2 * n,member 0;20;4,param x,member 0;24;8,param 1,member 0;32;2,param -7,member 0;34;2,"
               "param 2,member 0;36;2,param bias,member 0;56;4,param 5,member 8;4;4,param y,");
    assert_string_equal(warnings_of(check_case("struct-arg/k")), "[]");
}

static void what_cannot_be_passed_or_compared_is_refused(void **state) {
    (void)state;
    static const char source[] = "struct S { int n; float gain; int2 size; };\n__global__ void k(S s) {}";
    static const char *const bad[][2] = {
        {BUFFERS "launch: {entry: k, args: [{gian: 1}], grid: 1, block: 1}",
         "cannot set the member gian of parameter 1 of k"},
        {BUFFERS "launch: {entry: k, args: [{n: 0.5}], grid: 1, block: 1}", "0.5 has a fraction, and the member n"},
        {BUFFERS "launch: {entry: k, args: [{gain: n}], grid: 1, block: 1}", "n is an integer, and the member gain"},
        {BUFFERS "launch: {entry: k, args: [{size: n}], grid: 1, block: 1}", "the member size is a struct or an array"},
        {BUFFERS "launch: {entry: k, args: [{n: x}], grid: 1, block: 1}", "x is a buffer, and the member n"},
        {BUFFERS "launch: [{repeat: 2, launch: [{repeat: 2, launch: {fill: y}}]}]",
         "a group cannot hold another group"},
        {BUFFERS LAUNCH "textures: {t: {buffer: n}}", "one of the buffers under 'args'"},
        {BUFFERS LAUNCH "textures: {x: {filter: linear}}", "a 1-D texture is read by tex1Dfetch"},
        {BUFFERS LAUNCH "textures: {x: {width: 4, height: 2}}", "a multiple of 32 bytes apart"},
        {BUFFERS LAUNCH "textures: {x: {width: n, height: 2}}", "the texture x within its buffer"},
        {BUFFERS LAUNCH "data: {command: python3 make.py}", "never goes through a shell"},
        {LAUNCH "args: {y: {type: u8, size: n, role: inout, range: [0, 8 * n]}}", "does not fit u8"},
        {LAUNCH "args: {y: {type: u8, size: n, role: out, compare: {from: 1, count: n}}}", "does not lie within y"},
        {LAUNCH "args: {y: {type: u8, size: n, role: out, compare: none}}", "no output is compared"},
    };
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_contains(assert_status(check_own(bad[i][0], source), 2).err, bad[i][1]);
}

static void import_keeps_fill_values_and_kernel_tuners_macros(void **state) {
    (void)state;
    copy_case("t1-fill");
    assert_contains(shell("autotune import k.json --out -").out, "x: {type: f32, size: 4096, range: [0, 20.0]}");
    assert_status(shell("cp '%s' .", source_path("tests/cases/knob-redefined/k.cu")), 0);
    assert_string_equal(
        warnings_of(shell("autotune import k.json && autotune check --spec k.yaml --arch sm_87 --json -")), "[]");
    assert_contains(read_file("k.yaml"), "  kernel_tuner: 1\n");
    copy_case("implicit-macros");
    assert_status(shell("autotune import k.json --force && autotune gen --spec k.yaml --arch sm_87 --out made"), 0);
    assert_contains(read_file("made/twice_block_size_x64.cu"),
                    "#define grid_size_x 64\n#define block_size_y 1\n#define block_size_z 1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(host_code_goes_to_nvcc_and_the_header_says_so),
        TEST(nvcc_compiles_a_kernel_that_two_steps_launch),
        TEST(without_nvcc_one_message_names_host_code),
        TEST(a_whole_program_gets_a_draft_that_passes_check),
        TEST(drafts_have_no_false_knob_and_know_roles_structs_and_textures),
        TEST(nvrtc_passes_over_host_headers_and_has_the_constants),
        TEST(the_library_means_what_it_means_under_nvcc),
        TEST(the_library_is_there_under_older_standards),
        TEST(a_source_that_needs_int64_to_be_long_long_gets_that),
        TEST(the_compilers_own_cause_is_shown),
        TEST(a_source_that_brings_its_own_library_keeps_it),
        TEST(the_parts_of_cub_that_a_kernel_names_are_there),
        TEST(nvcc_takes_what_gen_writes),
        TEST(an_argument_of_another_type_gets_a_warning),
        TEST(vectors_and_untyped_pointers_stay_silent),
        TEST(a_knob_that_does_nothing_gets_a_warning_in_the_header_too),
        TEST(a_constant_with_a_knobs_name_gets_a_warning_unless_it_is_the_launchers),
        TEST(a_structs_members_lie_where_the_compiler_puts_them),
        TEST(what_cannot_be_passed_or_compared_is_refused),
        TEST(import_keeps_fill_values_and_kernel_tuners_macros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
