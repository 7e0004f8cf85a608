/* Input beyond the documented limits is refused, with its cause, within a second and 100 MB. */
#include <stdlib.h>
#include <sys/resource.h>

#include "tests/support/support.h"

#define OWN                                                                                                            \
    "source: k.cu\nargs: {y: {type: f32, size: n, role: out}}\nlaunch: {entry: k, grid: 1, block: 1}\n"                \
    "reference: none\n"
#define SHAPED OWN "shapes: {n: 8}\n"

static double seconds_of(const struct rusage *used) {
    return (double)(used->ru_utime.tv_sec + used->ru_stime.tv_sec) +
           (double)(used->ru_utime.tv_usec + used->ru_stime.tv_usec) / 1e6;
}

/* The peak is that of all commands so far. Sanitizers multiply both figures, so there only the cause is checked. */
static void assert_refused_cheaply(const char *cause) {
    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);
    result ran = shell("autotune check --spec a.yaml --arch sm_87");
    getrusage(RUSAGE_CHILDREN, &after);
    assert_contains(assert_status(ran, 2).err, cause);
    const char *sanitizers = getenv("SANITIZERS");
    if (sanitizers && *sanitizers) return;
    double seconds = seconds_of(&after) - seconds_of(&before), megabytes = (double)after.ru_maxrss * 1024 / 1e6;
    if (seconds > 1 || megabytes > 100) fail_msg("'%s' took %.2f s and %.0f MB", cause, seconds, megabytes);
}

static void specs_beyond_the_limits(void **state) {
    (void)state;
    /* A piece is printed with the next number and then twice its own. */
    static const struct {
        const char *head, *piece;
        int count;
        const char *tail, *cause;
    } cases[] = {
        {"", "# a comment\n", 100000, "", "larger than 1 MiB"},
        {"a: ", "[", 1000000, "", "nests deeper than 32"},
        {"a: ", "{a: ", 250000, "", "nests deeper than 32"},
        {"", "- ", 500000, "", "nests deeper than 32"},
        {"a: [", "1,", 500000, "]", "more than 100000 values"},
        {"", "k%d: 1\n", 90000, "", "more than 1000 keys"},
        {"x-0: &a0 [1, 1]\n", "x-%1$d: &a%1$d [*a%2$d, *a%3$d]\n", 60, "", "expands to more than"},
        {"x-0: &a0 {k: 1}\n", "x-%1$d: &a%1$d {<<: [*a%2$d, *a%3$d], k%1$d: 1}\n", 900, "", "expands to more than"},
        {SHAPED "constraints: ", "(", 900000, "", "deep"},
        {SHAPED "constraints: n", "+n", 450000, "", "deep"},
        {SHAPED "constraints: n > ", "-", 900000, "n", "deep"},
        {SHAPED "derive:\n  D0: n\n", "  D%d: D%d + D%d\n", 100, "", "more than 20000 terms"},
        {OWN "shapes: {n: [", "%d,", 50000, "]}", "more than 1024 shapes"},
        {SHAPED "tune: {A: [", "%d,", 50000, "]}", "from 1 to 4096 values"},
    };
    write_file("k.cu", "__global__ void k(int n, float *y) {}\n");
    for (size_t i = 0; i < COUNT(cases); i++) {
        FILE *spec = must(fopen("a.yaml", "w"));
        fputs(cases[i].head, spec);
        for (int k = 0; k < cases[i].count; k++) fprintf(spec, cases[i].piece, k + 1, k, k);
        fputs(cases[i].tail, spec);
        fclose(spec);
        assert_refused_cheaply(cases[i].cause);
    }
}

static void files_beyond_the_limits(void **state) {
    (void)state;
    assert_status(shell("truncate -s 4G a.yaml k.cu"), 0);
    assert_refused_cheaply("larger than 1 MiB");
    assert_status(shell("ln -sf /dev/zero a.yaml"), 0);
    assert_refused_cheaply("larger than 1 MiB");
    write_file("a.yaml", SHAPED);
    assert_refused_cheaply("File too large");

    write_file("k.cu", "#include \"0.cuh\"\n");
    for (int i = 0; i < 40; i++)
        write_file(format("%d.cuh", i), format("#include \"%d.cuh\"\n#include \"%d.cuh\"\n", i + 1, i + 1));
    write_file("40.cuh", format("// %04000d\n", 0));
    assert_refused_cheaply("exceeds 16 MiB");
    write_file("40.cuh", "");
    assert_refused_cheaply("10000 inclusions");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(specs_beyond_the_limits), TEST(files_beyond_the_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
