/* Opening a store, and bringing it to the current schema. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner/store/records.h"

enum { APPLICATION_ID = 0x4154554e /* "ATUN" */, BUSY_WAIT_MS = 60000 };

#define NOW "TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))"

/* Script n takes a store from version n to n + 1. A released script never changes. */
static const char *const migrations[] = {
    "CREATE TABLE devices (id INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE, name TEXT NOT NULL,"
    "  arch INTEGER NOT NULL, sms INTEGER NOT NULL, clock_mhz INTEGER NOT NULL, board TEXT NOT NULL,"
    "  power_mode TEXT NOT NULL);"
    "CREATE TABLE conditions (id INTEGER PRIMARY KEY, device INTEGER NOT NULL REFERENCES devices,"
    "  spec TEXT NOT NULL, computes TEXT NOT NULL, shape TEXT NOT NULL, checked_by TEXT NOT NULL,"
    "  nvrtc TEXT NOT NULL, driver INTEGER NOT NULL, timer TEXT NOT NULL, cache TEXT NOT NULL,"
    "  objective TEXT NOT NULL DEFAULT 'time',"
    "  UNIQUE (spec, computes, device, shape, checked_by, nvrtc, driver, timer, cache, objective));"
    "CREATE TABLE trials (id INTEGER PRIMARY KEY, conditions INTEGER NOT NULL REFERENCES conditions,"
    "  config TEXT NOT NULL, code TEXT NOT NULL, status TEXT NOT NULL, time_us REAL, noise REAL, samples INTEGER,"
    "  limit_s REAL, registers INTEGER, spill_bytes INTEGER, static_shared INTEGER, detail TEXT NOT NULL,"
    "  joules REAL, at " NOW ");"
    "CREATE INDEX trials_by_conditions ON trials (conditions);"
    "CREATE TABLE searches (id INTEGER PRIMARY KEY, conditions INTEGER NOT NULL REFERENCES conditions,"
    "  space TEXT NOT NULL, ended TEXT NOT NULL, evaluations INTEGER NOT NULL, budget_s REAL, at " NOW ");"
    "CREATE INDEX searches_by_conditions ON searches (conditions);"
    "CREATE TABLE workloads (spec TEXT NOT NULL, computes TEXT NOT NULL, shape TEXT NOT NULL, kernel TEXT NOT NULL,"
    "  plain TEXT NOT NULL, operations REAL, bytes REAL, at " NOW ");"
    "CREATE INDEX workloads_by_shape ON workloads (spec, computes, shape);"
    "CREATE TABLE ceilings (device INTEGER NOT NULL REFERENCES devices, copy_gb_s REAL NOT NULL,"
    "  fma_gflop_s REAL NOT NULL, at " NOW ");"
    "CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);"
    "CREATE TABLE promotions (id INTEGER PRIMARY KEY, conditions INTEGER NOT NULL REFERENCES conditions,"
    "  purpose INTEGER NOT NULL, basis TEXT NOT NULL, config TEXT NOT NULL, recipe TEXT NOT NULL,"
    "  source TEXT NOT NULL REFERENCES blobs, cubin TEXT NOT NULL REFERENCES blobs, verified INTEGER NOT NULL,"
    "  only_its_shape INTEGER NOT NULL, time_us REAL, plain_us REAL, baseline TEXT NOT NULL,"
    "  baseline_first_us REAL, baseline_best_us REAL, registers INTEGER, spill_bytes INTEGER,"
    "  static_shared INTEGER, joules REAL, at " NOW ");"
    "CREATE INDEX promotions_by_conditions ON promotions (conditions);"
    "CREATE TRIGGER promotions_stay BEFORE UPDATE ON promotions"
    "  BEGIN SELECT RAISE(ABORT, 'promotions are append-only'); END;"
    "CREATE TRIGGER promotions_remain BEFORE DELETE ON promotions"
    "  BEGIN SELECT RAISE(ABORT, 'promotions are append-only'); END;",
};

/* An empty database has version 0. */
static outcome read_version(store *results, int64_t *version) {
    int64_t application = 0, objects = 0;
    sqlite3_stmt *query = sql_query(
        results, "SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_master)", "");
    while (sql_row(results, query)) {
        application = sqlite3_column_int64(query, 0);
        *version = sqlite3_column_int64(query, 1);
        objects = sqlite3_column_int64(query, 2);
    }
    TRY(sql_outcome(results));
    if (*version < 0 || (application != APPLICATION_ID && (application || objects || *version)))
        return complain(FAILED, "%s is a SQLite database of another program; name another file", results->path);
    if (*version > (int64_t)COUNT(migrations))
        return complain(FAILED,
                        "the store %s has schema version %lld, and this autotune reads up to %zu; upgrade autotune",
                        results->path, (long long)*version, COUNT(migrations));
    return DONE;
}

static outcome migrate(store *results) {
    int64_t version = 0;
    sql_script(results, "BEGIN IMMEDIATE");
    /* Another process may have got here first. */
    TRY(read_version(results, &version));
    text script = {0};
    for (size_t i = (size_t)version; i < COUNT(migrations); i++) text_print(&script, "%s", migrations[i]);
    text_print(&script, "PRAGMA application_id = %d; PRAGMA user_version = %zu;", APPLICATION_ID, COUNT(migrations));
    sql_script(results, script.bytes);
    text_free(&script);
    return sql_commit(results);
}

/* With a write-ahead log a trial costs no fsync, and a kill at any moment loses none. Switching to it does not wait
 * for other processes, and where it keeps failing the default journal is as safe. */
static void prefer_write_ahead_log(store *results) {
    for (int attempt = 0; attempt < 200; attempt++) {
        int code =
            sqlite3_exec(results->db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
        if (code != SQLITE_BUSY) return;
        sqlite3_sleep(10);
    }
}

static outcome check_pages(store *results) {
    if (sql_run(results, sql_query(results, "SELECT quick_check != 'ok' FROM pragma_quick_check LIMIT 1", "")))
        return complain(FAILED, "the store %s is damaged", results->path);
    return sql_outcome(results);
}

/* Whether a run that is going on, or was killed, has results in the write-ahead log. */
static bool has_log(const char *path) {
    char *real = realpath(path, NULL);
    text name = {0};
    text_print(&name, "%s-wal", real ? real : path);
    struct stat log;
    bool found = stat(name.bytes, &log) == 0 && log.st_size > 0;
    text_free(&name);
    free(real);
    return found;
}

/* `parameters` are those of SQLite's URIs. The path is escaped, so that no name means anything but a file. */
static outcome connect_to(store *results, const char *parameters) {
    text name = {0};
    text_print(&name, "file:%s", results->path[0] == '/' ? "" : "./");
    for (const char *at = results->path; *at; at++) text_print(&name, "%%%02x", (unsigned char)*at);
    text_print(&name, "?%s", parameters);
    /* A connection stays with one thread, and a lock for each column read is felt over a million rows. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int code = sqlite3_open_v2(name.bytes, &results->db, flags, NULL);
    text_free(&name);
    if (code != SQLITE_OK)
        return complain(FAILED, "cannot open the store %s: %s", results->path,
                        strerror(sqlite3_system_errno(results->db)));
    sqlite3_busy_timeout(results->db, BUSY_WAIT_MS);
    /* Closing would move the log into the file, which must not happen to one that is refused or only copied. */
    sqlite3_db_config(results->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, (int)has_log(results->path), NULL);
    return DONE;
}

static outcome open_file(store *results, bool create, bool *is_empty) {
    TRY(connect_to(results, create ? "mode=rwc" : "mode=rw"));
    int64_t version = 0;
    TRY(read_version(results, &version));
    if (create) TRY(check_pages(results));
    sqlite3_db_config(results->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    *is_empty = version == 0;
    if (create) prefer_write_ahead_log(results);
    return version < (int64_t)COUNT(migrations) && (create || version > 0) ? migrate(results) : DONE;
}

outcome store_open(store **results, const char *path, bool create) {
    *results = NULL;
    if (!create && access(path, F_OK) != 0 && errno == ENOENT) return DONE;
    store *opened = allocate(1, sizeof *opened);
    opened->path = duplicate(path);
    bool is_empty = false;
    outcome result = open_file(opened, create, &is_empty);
    if (result == DONE && (create || !is_empty)) *results = opened;
    else store_close(opened);
    return result;
}

_Static_assert(COUNT(migrations) == 1, "open_to_copy must migrate a temporary copy of an older store");

static outcome open_to_copy(store *results) {
    atrt_arena arena = {0};
    bool can_write = access(results->path, W_OK) == 0 && access(path_beside(&arena, results->path, "."), W_OK) == 0;
    atrt_arena_free(&arena);
    /* Reading makes a -wal and a -shm file, which only a connection that may write removes again. */
    TRY(connect_to(results, has_log(results->path) ? "mode=ro" : can_write ? "mode=rw" : "mode=ro&immutable=1"));
    int64_t version = 0;
    TRY(read_version(results, &version));
    return version == 0 ? complain(FAILED, "%s is empty, and not a store", results->path) : check_pages(results);
}

outcome store_open_to_copy(store **results, const char *path) {
    store *opened = allocate(1, sizeof *opened);
    opened->path = duplicate(path);
    outcome result = open_to_copy(opened);
    if (result != DONE) store_close(opened);
    *results = result == DONE ? opened : NULL;
    return result;
}

void store_close(store *results) {
    if (!results) return;
    sqlite3_close_v2(results->db);
    free(results->path);
    free(results);
}
