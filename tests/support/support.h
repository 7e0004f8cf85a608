/* What every test uses: cmocka, a scratch folder, running commands, and reading JSON and stores. Strings returned
 * here live until the test ends. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "gen/base/memory.h"

/* Runs the test in an empty folder of its own, which is removed afterwards. */
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* Says why, as a skipped test must. */
#define SKIP_BECAUSE(...)                                                                                              \
    do {                                                                                                               \
        printf("# skipped: %s\n", format(__VA_ARGS__));                                                                \
        skip();                                                                                                        \
        return;                                                                                                        \
    } while (0)

const char *format(const char *pattern, ...) PRINTF(1, 2) NEVER_NULL;

/* Absolute paths inside the checkout and the build folder, which tests/run.sh exports as SOURCE_DIR and BUILD_DIR. */
const char *source_path(const char *relative) NEVER_NULL;
const char *build_path(const char *relative) NEVER_NULL;

void write_file(const char *path, const char *contents);
void write_bytes(const char *path, const void *bytes, size_t size);
const char *read_file(const char *path) NEVER_NULL;
bool file_exists(const char *path);

typedef struct result {
    int status; /* 128 + n after a signal */
    const char *out, *err;
} result;

/* Runs a line of sh, with `autotune` on its PATH. */
result shell(const char *pattern, ...) PRINTF(1, 2);

/* Fails, showing the command's output, unless it ended with that status. */
#define assert_status(ran, expected) check_status(ran, expected, __FILE__, __LINE__)
#define assert_contains(whole, part) check_contains(whole, part, true, __FILE__, __LINE__)
#define assert_lacks(whole, part) check_contains(whole, part, false, __FILE__, __LINE__)
result check_status(result ran, int expected, const char *file, int line);
void check_contains(const char *whole, const char *part, bool expected, const char *file, int line);

/* The value at a path such as "$.shapes[0].time_us", as text: "null" for null, "1" and "0" for true and false. Fails
 * when the document is not JSON or has no such path. */
const char *json_at(const char *document, const char *path) NEVER_NULL;
double json_real(const char *document, const char *path);

/* The first column of a query's first row, as text; "null" when there is none. */
const char *query_store(const char *path, const char *query) NEVER_NULL;

/* Whether THOROUGH is set, as it is in CI. Without it, slow sweeps take a sample, and the slowest tests skip.
 */
bool is_thorough(void);
#define ONLY_IF_THOROUGH()                                                                                             \
    if (!is_thorough()) SKIP_BECAUSE("the slowest tests run with THOROUGH=1")
/* Whether a sweep takes its case of this index. */
bool is_sampled(size_t index);

/* Whether this build has SANITIZE set. */
bool is_sanitized(void);

/* For a test in which Python loads one of this build's libraries. */
#define NEED_PYTHON()                                                                                                  \
    do {                                                                                                               \
        if (is_sanitized()) SKIP_BECAUSE("Python cannot load a sanitized library");                                    \
        if (shell("python3 -c 'import ctypes'").status != 0) SKIP_BECAUSE("there is no python3 with ctypes");          \
    } while (0)

#endif
