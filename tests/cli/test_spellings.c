/* Specs as people write them give the very header that the clean file gives. */
#include <string.h>

#include "tests/support/support.h"

static const char clean[] = "name: scale\n"
                            "source: scale.cu\n"
                            "args:\n"
                            "  a: {type: f32, value: 2.5}\n"
                            "  x: {type: f16, size: n}\n"
                            "  y: {type: f16, size: n, role: out}\n"
                            "tune:\n"
                            "  BLOCK: [64, 128]\n"
                            "constraints:\n"
                            "  - BLOCK > 64\n"
                            "launch:\n"
                            "  entry: scale\n"
                            "  grid: [\"cdiv(n, BLOCK)\", 1, 1]\n"
                            "  block: BLOCK\n"
                            "reference: none\n"
                            "shapes:\n"
                            "  - {n: 1000000}\n"
                            "  - {n: 1048576}\n";

static const char kernel[] = "__global__ void scale(int n, float a, const short *x, short *y) {\n"
                             "    y[blockIdx.x * BLOCK + threadIdx.x] = a * x[n - 1];\n"
                             "}\n";

static const char estimate[] = "autotune --arch sm_90 --estimate";

static const char *clean_header(void) {
    write_file("scale.cu", kernel);
    write_file("clean.yaml", clean);
    assert_status(shell("%s --spec clean.yaml --out clean.h", estimate), 0);
    return read_file("clean.h");
}

static void assert_same_header(const char *command, const char *what) {
    result ran = shell("rm -f odd.h && %s --out odd.h && cmp clean.h odd.h", command);
    if (ran.status != 0) fprintf(stderr, "with %s:\n", what);
    assert_status(ran, 0);
}

static const char *replaced(const char *whole, const char *old, const char *fresh) {
    assert_contains(whole, old);
    const char *done = "";
    for (const char *at; (at = strstr(whole, old)); whole = at + strlen(old))
        done = format("%s%.*s%s", done, (int)(at - whole), whole, fresh);
    return format("%s%s", done, whole);
}

static void other_spellings_of_the_same_spec(void **state) {
    (void)state;
    static const char *const edits[][2] = {
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", "   \n"},
        {"\n", "  # caf\xc3\xa9\n\n"},
        {"\n", " # no\xc2\xa0"
               "break\n"},
        {"\n  ", "\n        "},
        {": {", ":\t{"},
        {"name:", "\xef\xbb\xbfname:"},
        {"name:", "%YAML 1.1\n---\nname:"},
        {"1048576}\n", "1048576}\n...\n"},
        {"1048576}\n", "1048576}\n---\n"},
        {"1048576}\n", "1048576}"},
        {"name: scale", "\"name\": 'scale'"},
        {"name: scale\n", "x-note: {anything: [1]}\n"},
        {"f16", "fp16"},
        {"f16", "half"},
        {"f16", "Float16"},
        {"f32", "float"},
        {"2.5", "\"25e-1\""},
        {"1000000", "1e6"},
        {"1000000", "1.0E+6"},
        {"1000000", "1_000_000"},
        {"1000000", "'1000000'"},
        {"1000000", "1000000.0"},
        {"1000000", "!!int 1000000"},
        {"1048576", "2**20"},
        {"1048576", "1 << 20"},
        {"1048576", "0x100000"},
        {"1048576", "1024 * 1024"},
        {"  - {n: 1000000}\n  - {n: 1048576}", "  n: [1e6, 2**20, 1e6]"},
        {"[64, 128]", "[\"64\", 2**7,]"},
        {"[64, 128]", "128"},
        {"\n  - BLOCK > 64", " not BLOCK <= 64"},
        {"\n  - BLOCK > 64", " [[64 < BLOCK <= 1024], true]"},
        {"- BLOCK > 64", "- >\n    BLOCK\n    > 64"},
        {"\"cdiv(n, BLOCK)\"", "cdiv(n, BLOCK)"},
        {"[\"cdiv(n, BLOCK)\", 1, 1]", "cdiv( n,BLOCK )"},
        {"  block: BLOCK", "  block: [BLOCK]\n  shared: 0\n  args: [n, a, x, y]"},
        {"{type: f16, size: n}\n  y: {type: f16, size: n,", "&vector {type: f16, size: n}\n  y: {<<: *vector,"},
        {"size: n}", "size: n, role: in, align: 16}"},
    };
    clean_header();
    for (size_t i = 0; i < COUNT(edits); i++) {
        write_file("scale.yaml", replaced(clean, edits[i][0], edits[i][1]));
        assert_same_header(format("%s --spec scale.yaml", estimate), edits[i][1]);
    }
}

static void json_and_utf_16(void **state) {
    (void)state;
    clean_header();
    write_file("scale.json",
               "{\n\t\"source\":\"scale.cu\",\n\t\"args\":{\"a\":{\"type\":\"f32\",\"value\":2.5},"
               "\"x\":{\"type\":\"f16\",\"size\":\"n\"},\"y\":{\"type\":\"f16\",\"size\":\"n\",\"role\":\"out\"}},\n"
               "\t\"tune\":{\"BLOCK\":[64,128]},\"constraints\":[\"BLOCK > 64\"],\"reference\":\"none\",\n"
               "\t\"launch\":{\"entry\":\"scale\",\"grid\":\"cdiv(n, BLOCK)\",\"block\":\"BLOCK\"},\n"
               "\t\"shapes\":[{\"n\":1e6},{\"n\":1048576}]\n}");
    assert_same_header(format("%s --spec scale.json", estimate), "JSON");
    for (size_t high_first = 0; high_first < 2; high_first++) {
        unsigned char wide[2 * sizeof clean] = {0};
        wide[high_first] = 0xff;
        wide[!high_first] = 0xfe;
        for (size_t i = 0; clean[i]; i++) wide[2 * i + 2 + high_first] = (unsigned char)clean[i];
        write_bytes("wide.yaml", wide, sizeof wide);
        assert_same_header(format("%s --spec wide.yaml", estimate), "UTF-16");
    }
}

static void other_folders_sources_and_command_lines(void **state) {
    (void)state;
    clean_header();
    write_file("d\xc3\xa9j\xc3\xa0 vu/my spec.yaml", clean);
    write_file("d\xc3\xa9j\xc3\xa0 vu/scale.cu", format("\xef\xbb\xbf%s", replaced(kernel, "\n", "\r\n")));
    const char *commands[] = {
        format("%s --spec \"$PWD/d\xc3\xa9j\xc3\xa0 vu/my spec.yaml\"", estimate),
        "autotune --estimate --spec=clean.yaml --arch=SM_90",
        "autotune --estimate --spec clean.yaml --arch 90,9.0",
        "autotune emit --spec clean.yaml --arch 9.0",
    };
    for (size_t i = 0; i < COUNT(commands); i++) assert_same_header(commands[i], commands[i]);
}

static void a_locale_with_a_decimal_comma(void **state) {
    (void)state;
    write_file("comma.txt", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    static const char in_locale[] = "env -u LC_ALL LOCPATH=\"$PWD\" LC_NUMERIC=comma";
    result sample = shell("localedef -c -i comma.txt ./comma; LANG=C %s printf %%.1f 2", in_locale);
    if (strcmp(sample.out, "2,0") != 0) SKIP_BECAUSE("localedef cannot make a locale here");
    clean_header();
    assert_same_header(format("%s %s --spec clean.yaml --json out.json", in_locale, estimate), "that locale");
    assert_true(json_real(read_file("out.json"), "$.seconds") >= 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(other_spellings_of_the_same_spec),
        TEST(json_and_utf_16),
        TEST(other_folders_sources_and_command_lines),
        TEST(a_locale_with_a_decimal_comma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
