/* A store that several users share, one that cannot be written, one of an older schema, and a clock that is wrong. */
#include <sqlite3.h>
#include <unistd.h>

#include "tests/support/rig.h"
#include "tests/support/stores.h"
#include "tuner/store/records.h"

#define OWNER "setpriv --reuid=7001 --regid=7001 --groups=7000 ./autotune "
#define GUEST "setpriv --reuid=7002 --regid=7002 --groups=7000 env XDG_CACHE_HOME=$PWD/out ./autotune "
#define STORE " --db team/a.db"

static void copy_fixtures(void) {
    assert_status(shell("cp '%s'/*.* .", source_path("tests/tuner/fixtures")), 0);
    change_store("1.db", read_file("schema1.sql"));
    change_store("1.db", "PRAGMA journal_mode = WAL");
}

/* Makes team/a.db as the owner, in a folder that the group may write. */
static bool share_a_store(void) {
    copy_fixtures();
    assert_status(shell("cp \"$BUILD_DIR/autotune\" . && mkdir team out && chmod -R a+rX . && chmod 777 out"), 0);
    if (shell("chown 7001:7000 team && chmod 775 team && " GUEST "--version").status != 0) return false;
    assert_status(shell("umask 022; " OWNER "merge 1.db" STORE), 0);
    return true;
}

#define SHARE_A_STORE()                                                                                                \
    if (!share_a_store()) SKIP_BECAUSE("acting as two users needs root and setpriv")

static void check_guest_reads(const char *winner) {
    const char *before = shell("ls -l team; cksum team/a.db").out;
    assert_contains(assert_status(shell(GUEST "history" STORE), 0).out, "promoted");
    assert_contains(assert_status(shell(GUEST "export" STORE), 0).out, "twice");
    assert_contains(assert_status(shell(GUEST "explain --spec twice.yaml --estimate" STORE), 0).out, winner);
    assert_contains(assert_status(shell(GUEST "emit --spec twice.yaml --measure --out -" STORE), 0).out, winner);
    assert_contains(assert_status(shell(GUEST "--spec twice.yaml --estimate --arch 90 --out -" STORE), 0).out, winner);
    assert_status(shell(GUEST "report --out out/report.html" STORE), 0);
    assert_status(shell(GUEST "merge team/a.db --db out/all.db"), 0);
    assert_string_equal(shell("ls -l team; cksum team/a.db").out, before);
}

static void another_users_reading_leaves_nothing_behind(void **state) {
    (void)state;
    SHARE_A_STORE();
    check_guest_reads("BLOCK=64");
    assert_status(shell("chgrp 7000 team/a.db && chmod g+w team/a.db"), 0);
    check_guest_reads("BLOCK=64");
    assert_status(shell(OWNER "merge 1.db" STORE), 0);
}

static void a_store_is_read_in_a_folder_that_cannot_be_written_in_use_or_not(void **state) {
    (void)state;
    SHARE_A_STORE();
    assert_status(shell("chmod 755 team"), 0);
    check_guest_reads("BLOCK=64");

    sqlite3 *writer;
    assert_int_equal(sqlite3_open("team/a.db", &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "UPDATE trials SET detail = 'only in the log'", NULL, NULL, NULL), SQLITE_OK);
    assert_contains(assert_status(shell(GUEST "export" STORE), 0).out, "only in the log");
    sqlite3_db_config(writer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(writer);
    assert_contains(assert_status(shell(GUEST "export" STORE), 0).out, "only in the log");
    assert_status(shell("rm team/a.db-shm"), 0);
    assert_contains(assert_status(shell(GUEST "export" STORE), 0).out, "only in the log");
    assert_status(shell("chmod 775 team"), 0);
    check_guest_reads("BLOCK=64");
}

static void a_store_that_cannot_be_written_or_read_says_why(void **state) {
    (void)state;
    SHARE_A_STORE();
    assert_contains(assert_status(shell(GUEST "merge 1.db" STORE), 1).err,
                    "write the store team/a.db: Permission denied");
    assert_status(shell("chmod 555 team"), 0);
    assert_contains(assert_status(shell(OWNER "merge 1.db" STORE), 1).err, "its folder must be writable");
    assert_contains(assert_status(shell(OWNER "merge 1.db --db team/b.db"), 1).err, "its folder must be writable");
    assert_status(shell(OWNER "history" STORE " && chmod 600 team/a.db"), 0);
    assert_contains(assert_status(shell(GUEST "history" STORE), 1).err, "Permission denied");
}

static void the_empty_log_that_another_user_left_does_not_lock_the_owner_out(void **state) {
    (void)state;
    SHARE_A_STORE();
    assert_status(shell("cd team && touch a.db-wal a.db-shm && chown 7002 a.db-* && chmod 644 a.db-*"), 0);
    assert_status(shell(OWNER "history" STORE " && " OWNER "merge 1.db" STORE), 0);
    assert_string_equal(shell("ls team").out, "a.db\n");
}

static void schema_1_is_read_as_it_is_and_migrated_whole_by_a_writer(void **state) {
    (void)state;
    static const char dump[] = "autotune export --db 1.db; autotune history --db 1.db; "
                               "autotune emit --spec twice.yaml --db 1.db --out -; autotune report --db 1.db --out -";
    copy_fixtures();
    assert_status(shell("cp 1.db before.db"), 0);
    const char *before = assert_status(shell(dump), 0).out;
    assert_status(shell("cmp 1.db before.db && autotune merge before.db --db 1.db"), 0);
    assert_string_equal(query_store("before.db", "PRAGMA user_version"), "1");
    assert_string_equal(query_store("1.db", "PRAGMA user_version"), "2");
    assert_string_equal(assert_status(shell(dump), 0).out, before);
}

static void a_night_in_1970_follows_what_the_store_has(void **state) {
    (void)state;
    static const char night[] = "env AUTOTUNE_LOCK_DIR=. autotune retune twice.yaml --out out";
    static const char *const tables[] = {"trials", "searches", "promotions", "workloads", "ceilings"};
    write_twice("tune: {BLOCK: [32]}\nreference: none\n");
    tuned("kernel tuned: us=4", "");
    /* Against the store, the clock now stands a century back. */
    change_store("autotune.db", "DROP TRIGGER promotions_stay");
    for (size_t i = 0; i < COUNT(tables); i++)
        change_store("autotune.db",
                     format("UPDATE %s SET at = strftime('%%Y-%%m-%%dT%%H:%%M:%%fZ', at, '+100 years')", tables[i]));
    assert_status(on_fake("kernel tuned: us=8", night), 4);
    assert_status(on_fake("kernel tuned: us=8", night), 0);
    const char *history = assert_status(shell("autotune history --json -"), 0).out;
    assert_json(history, "$.events[0].event", "promoted");
    assert_json(history, "$.events[1].event", "slower");
    assert_json(history, "$.events[2].event", "steady");
}

static void dating_a_row_scans_no_table(void **state) {
    (void)state;
    copy_fixtures();
    store *results;
    assert_int_equal(store_open(&results, "1.db", true), DONE);
    sqlite3_stmt *query = sql_query(results, "SELECT " NEXT_TIME, "");
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    int few = sqlite3_stmt_status(query, SQLITE_STMTSTATUS_VM_STEP, 1);
    sqlite3_reset(query);
    for (int i = 0; i < 8; i++)
        sql_script(results, "INSERT INTO trials (conditions, config, code, status, detail)"
                            " SELECT conditions, config, code, status, detail FROM trials");
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    assert_in_range(sqlite3_stmt_status(query, SQLITE_STMTSTATUS_VM_STEP, 1), 1, few + 10);
    sqlite3_finalize(query);
    store_close(results);
}

static void a_stored_device_keeps_its_real_limits_through_a_merge(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32]}\nreference: none\n");
    tuned("", "");
    change_store("autotune.db", "UPDATE device_limits SET threads_per_sm = 777");
    assert_status(shell("autotune merge autotune.db --db all.db"), 0);
    write_twice("tune: {BLOCK: [32, 64]}\nreference: none\nshapes: [{n: [1000, 2000]}]\n"
                "constraints: [threads_per_sm == 777]\n");
    assert_json(assert_status(shell("autotune emit --spec twice.yaml --db all.db --json -"), 0).out,
                "$.shapes[1].origin", "estimated");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(another_users_reading_leaves_nothing_behind),
        TEST(a_store_is_read_in_a_folder_that_cannot_be_written_in_use_or_not),
        TEST(a_store_that_cannot_be_written_or_read_says_why),
        TEST(the_empty_log_that_another_user_left_does_not_lock_the_owner_out),
        TEST(schema_1_is_read_as_it_is_and_migrated_whole_by_a_writer),
        TEST(a_night_in_1970_follows_what_the_store_has),
        TEST(dating_a_row_scans_no_table),
        TEST(a_stored_device_keeps_its_real_limits_through_a_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
