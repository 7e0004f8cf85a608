#include "tuner/store/sql.h"

#include <stdio.h>
#include <string.h>

static bool succeeded(store *results, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return true;
    int cause = sqlite3_system_errno(results->db);
    bool has_cause = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    if (!results->failure[0])
        snprintf(results->failure, sizeof results->failure, "%s%s%s", sqlite3_errmsg(results->db),
                 has_cause ? ": " : "", has_cause ? strerror(cause) : "");
    return false;
}

static int bind(sqlite3_stmt *query, int place, char kind, va_list *values) {
    if (kind == 'i') return sqlite3_bind_int64(query, place, va_arg(*values, int64_t));
    if (kind == 'd') {
        double value = va_arg(*values, double);
        return value == 0 ? sqlite3_bind_null(query, place) : sqlite3_bind_double(query, place, value);
    }
    const void *bytes = va_arg(*values, const void *);
    sqlite3_destructor_type copy = SQLITE_TRANSIENT; // NOLINT(performance-no-int-to-ptr): SQLite's own constant
    return kind == 's' ? sqlite3_bind_text(query, place, bytes, -1, copy)
                       : sqlite3_bind_blob64(query, place, bytes, va_arg(*values, size_t), copy);
}

sqlite3_stmt *sql_query(store *results, const char *statement, const char *kinds, ...) {
    sqlite3_stmt *query = NULL;
    if (results->failure[0] || !succeeded(results, sqlite3_prepare_v2(results->db, statement, -1, &query, NULL)))
        return NULL;
    va_list values;
    va_start(values, kinds);
    for (int i = 0; kinds[i]; i++) succeeded(results, bind(query, i + 1, kinds[i], &values));
    va_end(values);
    return query;
}

bool sql_row(store *results, sqlite3_stmt *query) {
    int code = query && !results->failure[0] ? sqlite3_step(query) : SQLITE_DONE;
    if (code == SQLITE_ROW) return true;
    succeeded(results, code);
    sqlite3_finalize(query);
    return false;
}

int64_t sql_run(store *results, sqlite3_stmt *query) {
    int64_t value = 0;
    while (sql_row(results, query)) value = sqlite3_column_int64(query, 0);
    return value;
}

void sql_script(store *results, const char *statements) {
    if (!results->failure[0]) succeeded(results, sqlite3_exec(results->db, statements, NULL, NULL, NULL));
}

const char *sql_text(sqlite3_stmt *query, int column) {
    const char *value = (const char *)sqlite3_column_text(query, column);
    return value ? value : "";
}

outcome sql_commit(store *results) {
    sql_script(results, "COMMIT");
    if (results->failure[0]) sqlite3_exec(results->db, "ROLLBACK", NULL, NULL, NULL);
    return sql_outcome(results);
}

outcome sql_outcome(const store *results) {
    return results->failure[0] ? complain(FAILED, "the store %s: %s", results->path, results->failure) : DONE;
}
