#include "tests/support/support.h"

#include <ftw.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/file.h"

static atrt_arena strings;
static char scratch[PATH_MAX];

const char *format(const char *pattern, ...) {
    text printed = {0};
    va_list values;
    va_start(values, pattern);
    text_print_list(&printed, pattern, values);
    va_end(values);
    return text_keep(&printed, &strings);
}

static const char *variable(const char *name, const char *otherwise) { return getenv(name) ? getenv(name) : otherwise; }

const char *source_path(const char *relative) {
    return format("%s/%s", variable("SOURCE_DIR", "(run tests through tests/run.sh)"), relative);
}

const char *build_path(const char *relative) {
    return format("%s/%s", variable("BUILD_DIR", "(run tests through tests/run.sh)"), relative);
}

int enter_scratch(void **state) {
    (void)state;
    snprintf(scratch, sizeof scratch, "%s/autotune-test-XXXXXX", variable("TMPDIR", "/tmp"));
    return mkdtemp(scratch) && chdir(scratch) == 0 ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int leave_scratch(void **state) {
    (void)state;
    atrt_arena_free(&strings);
    return chdir("/") == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    const char *slash = strrchr(path, '/');
    if (slash) assert_true(atrt_make_directories(format("%.*s", (int)(slash - path), path)));
    assert_true(atrt_replace_file(path, bytes, size, false));
}

void write_file(const char *path, const char *contents) { write_bytes(path, contents, strlen(contents)); }

const char *read_file(const char *path) {
    size_t size = 0;
    char *bytes = atrt_read_file(path, 1 << 30, &size);
    if (!bytes) fail_msg("cannot read %s", path);
    const char *kept = arena_copy(&strings, bytes ? bytes : "", size);
    free(bytes);
    return kept;
}

bool file_exists(const char *path) { return access(path, F_OK) == 0; }

result shell(const char *pattern, ...) {
    text line = {0};
    va_list values;
    va_start(values, pattern);
    text_print(&line, "PATH=\"$BUILD_DIR:$PATH\"\nexec >'%s/.out' 2>'%s/.err' </dev/null\n", scratch, scratch);
    text_print_list(&line, pattern, values);
    va_end(values);
    fflush(stdout);
    int status = system(text_keep(&line, &strings)); // NOLINT(cert-env33-c): the tests' own commands
    return (result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    read_file(format("%s/.out", scratch)), read_file(format("%s/.err", scratch))};
}

result check_status(result ran, int expected, const char *file, int line) {
    if (ran.status == expected) return ran;
    fprintf(stderr, "exit status %d, not %d\n--- standard output\n%.4000s\n--- standard error\n%.4000s\n", ran.status,
            expected, ran.out, ran.err);
    _fail(file, line);
    return ran;
}

void check_contains(const char *whole, const char *part, bool expected, const char *file, int line) {
    if ((strstr(whole, part) != NULL) == expected) return;
    fprintf(stderr, "expected %s'%s' in:\n%.4000s\n", expected ? "" : "no ", part, whole);
    _fail(file, line);
}

/* NULL when the statement fails. */
static const char *first_value(const char *path, const char *query, const char *first, const char *second) {
    sqlite3 *db;
    sqlite3_stmt *statement = NULL;
    const char *value = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(db, 10000) == SQLITE_OK &&
        sqlite3_prepare_v2(db, query, -1, &statement, NULL) == SQLITE_OK) {
        if (first) sqlite3_bind_text(statement, 1, first, -1, NULL);
        if (second) sqlite3_bind_text(statement, 2, second, -1, NULL);
        int code = sqlite3_step(statement);
        const char *column = code == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0) : NULL;
        if (code == SQLITE_ROW || (code == SQLITE_DONE && !first)) value = format("%s", column ? column : "null");
    }
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return value;
}

const char *json_at(const char *document, const char *path) {
    const char *value =
        first_value(":memory:", "SELECT json_extract(?1, ?2) WHERE json_type(?1, ?2) IS NOT NULL", document, path);
    if (!value) fail_msg("no %s in:\n%.900s", path, document);
    return value ? value : "";
}

double json_real(const char *document, const char *path) {
    char *end;
    const char *written = json_at(document, path);
    double value = strtod(written, &end);
    if (end == written || *end) fail_msg("%s is %s, not a number", path, written);
    return value;
}

const char *query_store(const char *path, const char *query) {
    const char *value = first_value(path, query, NULL, NULL);
    if (!value) fail_msg("%s cannot answer: %s", path, query);
    return value ? value : "";
}

bool is_thorough(void) {
    const char *asked = getenv("THOROUGH");
    return asked && *asked;
}

bool is_sampled(size_t index) { return is_thorough() || index % 5 < 2; }

bool is_sanitized(void) { return shell("test -n \"$SANITIZERS\"").status == 0; }
