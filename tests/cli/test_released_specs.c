/* Specs and kernels that were written for release 0.1.0, and that use a name which the templates have gained or could
 * lose. */
#include <string.h>

#include "gen/read/load.h"
#include "tests/support/support.h"

#define C_HEADERS "#include <math.h>\n#include <stdint.h>\n"

static const char *smallest_spec(const char *family) {
    static const struct {
        const char *family, *keys;
    } specs[] = {
        {"conv2d", "filter: 3\nshapes: {rows: 8, cols: 8}"},
        {"histogram", "bins: 4\nlower: 0\nupper: 9\nshapes: {n: 8}"},
        {"map", "args: {y: {type: f32, role: out}}\nbody: y = 1;\ntolerance: 1e-3\nshapes: {n: 8}"},
        {"matmul", "dtype: f16\nshapes: {M: 8, N: 8, K: 8}"},
        {"reduce", "shapes: {n: 8}"},
        {"scan", "shapes: {n: 8}"},
        {"stencil", "body: out = at(0, 1);\nshapes: {rows: 8, cols: 8}"},
        {"transpose", "shapes: {rows: 8, cols: 8}"},
    };
    size_t i = 0;
    while (i + 1 < COUNT(specs) && strcmp(specs[i].family, family) != 0) i++;
    return format("kernel: %s\n%s\n", family, specs[i].keys);
}

/* Each line of the fixture has a family, a strategy, and its knobs and derived values. */
static void a_constraint_reads_every_name_that_its_strategy_had(void **state) {
    (void)state;
    const char *line = read_file(source_path("tests/cli/fixtures/released_names.txt"));
    for (; *line; line = strchr(line, '\n') + 1) {
        char family[32], chosen[32];
        int start;
        assert_int_equal(sscanf(line, "%31s %31s %n", family, chosen, &start), 2);
        const char *written = format("%sstrategies: [%s]\nconstraints:\n", smallest_spec(family), chosen);
        for (const char *name = line + start; name[-1] != '\n'; name += strcspn(name, " \n") + 1)
            written = format("%s  - %.*s >= 0\n", written, (int)strcspn(name, " \n"), name);
        diagnostic error;
        spec_t *spec = spec_parse("a.yaml", written, strlen(written), &(template_path){0}, &error);
        if (!spec) fail_msg("%s of %s: %s", chosen, family, error.message);
        spec_destroy(spec);
    }
}

static void check_spec(const char *written) {
    write_file("k.yaml", written);
    assert_status(shell("CUDACXX=/absent/nvcc autotune check --spec k.yaml --arch sm_87"), 0);
}

/* A derived value, an option, a template's macro, a stand-in's, and one that the generator defines. */
static void an_argument_may_have_the_name_of_a_macro(void **state) {
    (void)state;
    write_file("m.yaml", "kernel: matmul\naccumulate: true\nstrategies: [split_k]\nshapes: {M: 64, N: 64, K: 256}\n"
                         "tune: {BM: 32, BN: 32, TM: 4, TN: 4, SLICES: 1, BK: 8, STAGES: 2, SPLITS: 0}\n"
                         "constraints: STREAM_K == 1\nargs:\n"
                         "  STREAM_K: {type: f32, size: N}\n  GROUP: {type: f32, value: 2}\n"
                         "  PLACE_MEMBER: {type: f32, shape: [M]}\n  SIZE_MAX: {type: i32, value: 3}\n"
                         "  WEIGHTS_NONE: {type: f64, value: 1}\n"
                         "epilogue: |\n  static_assert(sizeof(SIZE_MAX) == 4 && sizeof(WEIGHTS_NONE) == 8);\n"
                         "  static_assert(sizeof(\"SIZE_MAX\") == 9);\n"
                         "  out = acc * STREAM_K[col] + GROUP * old + PLACE_MEMBER;\n");
    assert_status(shell("autotune gen --spec m.yaml --arch sm_87 --max-evals 1 --out variants"), 0);
    assert_contains(shell("cat variants/*.cu").out, "#define STREAM_K 1\n");
    assert_status(shell("autotune --spec m.yaml --arch sm_87 --estimate"), 0);
    assert_contains(read_file("m_tuned.h"), "param STREAM_K\\n");
}

static void a_body_may_have_an_output_and_a_variable_with_the_names_of_macros(void **state) {
    (void)state;
    check_spec("kernel: map\nshapes: {n: 8}\nargs: {BODY_NAMES: {type: f32, role: out}}\n"
               "body: |\n  const float M_LN2 = 0.5f;\n  BODY_NAMES = M_LN2 * M_SQRT2;\n");
}

static void check_own(const char *keys, const char *code) {
    write_file("k.cu", format("%s\n__global__ void k(int n, float *y) {}\n", code));
    check_spec(format("source: k.cu\nshapes: {n: 8}\nargs: {y: {type: f32, size: n, role: out}}\nreference: none\n"
                      "launch: {entry: k, grid: 1, block: 32}\n%s",
                      keys));
}

static void a_kernel_may_declare_the_name_of_a_constant(void **state) {
    (void)state;
    check_own("flags: [-DM_LN10=4]\ntune: {UINT8_MAX: [5]}\n",
              "constexpr int CHAR_BIT = 1;\n#define M_SQRT2 2\n" C_HEADERS
              "constexpr float M_SQRT1_2 = 0.5f, M_LN2{3};\n"
              "enum Kind { FP_ZERO, FP_NAN };\n"
              "template <int RAND_MAX> __device__ int f(int FLT_DIG) { float a, M_PI_2; return RAND_MAX; }\n"
              "#ifndef SIZE_MAX\n#define SIZE_MAX 6\n#endif\n"
              "#ifndef UINT8_MAX\n#define UINT8_MAX 7\n#endif\n"
              "#ifndef M_PI\n#define M_PI 3\n#endif\n"
              "static_assert(CHAR_BIT == 1 && M_SQRT2 == 2 && M_SQRT1_2 == 0.5f && M_LN2 == 3 && M_LN10 == 4);\n"
              "static_assert(UINT8_MAX == 5 && SIZE_MAX == 6 && FP_NAN == 1 && M_PI > 3);");
    check_own("", "enum Class { NAN, INFINITY, FP_ZERO };");
}

static void what_only_looks_like_a_declaration_takes_no_name(void **state) {
    (void)state;
    check_own("",
              C_HEADERS "#include \"common/convert.cuh\"\n"
                        "typedef f32 (*Op)(f32);\ntypedef f64 (Real)(f64);\n__device__ i64 (*rows)[4];\n"
                        "template <int N, bool = (N > 2), u32 = 3> struct Tile {};\n"
                        "struct f16;\ntemplate <class T, int N> struct Pack;\n"
                        "struct e4m3;\nINLINE void f(e4m3 *) {}\nstruct e4m3 { int wide; };\n"
                        "#ifndef M_PI\n#define M_PI 3\n#define M_PI_2 1\n#endif\n"
                        "#define LIMITS SHRT_MIN, SHRT_MAX\nconstexpr int limits[] = {LIMITS};\n"
                        "static_assert(sizeof(Pack<f16, 2>) == sizeof(e4m3) && M_PI_2 > 1.5 && limits[1] == 32767);");
}

static void a_kernel_may_declare_the_name_of_a_type_or_a_function(void **state) {
    (void)state;
    check_own("", C_HEADERS "#include \"common/convert.cuh\"\n"
                            "struct e4m3 { u8 bits; };\n"
                            "#if __CUDA_ARCH__ >= 890\nusing e5m2 = char;\n#else\nusing e5m2 = u8;\n#endif\n"
                            "#ifdef __CUDACC_RTC__\ntypedef int ssize_t, *ulong;\n#endif\n"
                            "using namespace std;\nstruct pair { std::uint32_t first; };\n"
                            "INLINE bool is_fp8(int kind) { return kind; }\n"
                            "INLINE f32 widen(e4m3 value) { return value.bits; }\n"
                            "template <class T> INLINE bool isnormal(T a) { return a; }\n"
                            "template <class T> INLINE T sqrt(T a) { return a; }\n"
                            "INLINE f32 f(pair p) { return widen(e4m3{}) + widen(f16{}) + isnormal(1.f) + sqrt(4); }");
}

static void a_kernel_keeps_the_names_that_it_only_overloads_hides_or_declares_for_another_host(void **state) {
    (void)state;
    check_own("",
              C_HEADERS "#include \"common/convert.cuh\"\n"
                        "#ifdef _MSC_VER\ntypedef __int64 ssize_t;\n#define M_SQRT2 1\nconst int M_LN2 = 1;\n#endif\n"
                        "__device__ ushort early;\ntypedef unsigned short ushort;\n"
                        "template <int Pack> struct Box { int smaller; };\nstruct Both : Box<1>, f16 {};\n"
                        "enum class Kind { e4m3 };\nusing Fixed = const bf16;\n"
                        "template <class T> INLINE T larger(T a, T b, T c) { return larger(a, larger(b, c)); }\n"
                        "template <int N> INLINE Box<N> sqrt(Box<N> a) { return a; }\n"
                        "INLINE f32 f(ssize_t n, Pack<int, 1> p) {\n"
                        "    return M_SQRT2 * M_LN2 + widen(e4m3{}) + larger(1, 2, smaller(3, 4)) + sqrt(n);\n}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_constraint_reads_every_name_that_its_strategy_had),
        TEST(an_argument_may_have_the_name_of_a_macro),
        TEST(a_body_may_have_an_output_and_a_variable_with_the_names_of_macros),
        TEST(a_kernel_may_declare_the_name_of_a_constant),
        TEST(what_only_looks_like_a_declaration_takes_no_name),
        TEST(a_kernel_may_declare_the_name_of_a_type_or_a_function),
        TEST(a_kernel_keeps_the_names_that_it_only_overloads_hides_or_declares_for_another_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
