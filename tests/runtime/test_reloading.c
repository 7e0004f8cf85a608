/* Table files, and NAME_load. */
#include <stdlib.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/hash.h"
#include "runtime/table/table_file.h"
#include "tests/support/documented.h"
#include "tests/support/rig.h"
#include "tests/support/tables.h"

static void prepare_loader(void) {
    write_staged_tables("--arch sm_90");
    build_fake_client("loader");
}

/* The client's lines, for words that it takes in turn. */
static const char *after(const char *script, const char *words) {
    return assert_status(on_fake(script, format("./loader %s", words)), 0).out;
}

static void a_loaded_table_serves_until_another_is_loaded_even_across_a_release(void **state) {
    (void)state;
    prepare_loader();
    assert_string_equal(after("", "run 128.atrt run 256.atrt run release run built-in run"), "64\n128\n256\n256\n64\n");
    assert_string_equal(after("", "256.atrt run 64.atrt run release built-in release"), "256\n64\n");
    /* The kernels come with the load, and the table before them goes. A run also loads a module for its stream. */
    after("", "run 128.atrt 256.atrt");
    assert_int_equal(count_lines("calls", "^cuModuleLoadData"), 4);
    assert_int_equal(count_lines("calls", "^cuModuleUnload"), 1);
    assert_int_equal(count_lines("calls", "^cuCtxSynchronize"), 0);
    after("", "run 128.atrt 128.atrt 128.atrt");
    assert_int_equal(count_lines("calls", "^cuModuleLoadData"), 3);
}

static void a_workspace_that_was_sized_for_an_earlier_table_still_serves(void **state) {
    (void)state;
    prepare_loader();
    assert_contains(after("", "short"), "3: staged: the workspace has 16 bytes");
    assert_string_equal(after("", "128.atrt short"), "128\n");
}

/* Gives the bytes a right checksum, as a newer or a faulty writer would. */
static void write_sealed(const char *path, char *bytes, size_t size) {
    atrt_hash checksum = atrt_hash_start();
    atrt_hash_bytes(&checksum, bytes, size - sizeof checksum);
    memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
    write_bytes(path, bytes, size);
}

static void write_altered_tables(void) {
    size_t size;
    char *bytes = must(atrt_read_file("256.atrt", 1 << 24, &size));
    atrt_file_head *head = (atrt_file_head *)bytes;
    head->format++;
    write_sealed("newer.atrt", bytes, size);
    head->format--;
    atrt_file_span *cubin = (atrt_file_span *)(head + 1);
    cubin->size += size;
    write_sealed("outside.atrt", bytes, size);
    cubin->size -= size;
    *strstr(bytes + head->text.offset, "launch ") = 'X';
    write_sealed("garbled.atrt", bytes, size);
    free(bytes);
}

static void write_other_table(const char *name, const char *edit) {
    assert_status(shell("sed '%s' block.yaml >other.yaml && autotune --spec other.yaml --estimate --arch sm_90 "
                        "--out other.h --table %s.atrt",
                        edit, name),
                  0);
}

static void a_bad_table_is_refused_by_name_and_the_old_one_serves_on(void **state) {
    (void)state;
    static const struct {
        const char *path, *cause;
    } files[] = {
        {"missing.atrt", "No such file"},
        {"folder.atrt", "not a regular file"},
        {"pipe.atrt", "not a regular file"},
        {"empty.atrt", "the file is empty"},
        {"text.atrt", "not a table file"},
        {"crlf.atrt", "not a table file"},
        {"stub.atrt", "truncated"},
        {"cut.atrt", "truncated"},
        {"longer.atrt", "checksum"},
        {"newer.atrt", "upgrade libatrt"},
        {"outside.atrt", "lies outside"},
        {"garbled.atrt", "of the table is damaged"},
        {"renamed.atrt", "it is the table of other"},
        {"signature.atrt", "another signature"},
        {"computation.atrt", "another computation"},
    };
    prepare_loader();
    write_altered_tables();
    write_other_table("renamed", "s/^name: .*/name: other/");
    write_other_table("signature", "s/^  a: /  b: {type: f32, value: 1}\\n&/");
    write_other_table("computation", "s/args: .n, a, doubled, y./args: [n, a, x, y]/");
    assert_status(shell("mkdir folder.atrt && mkfifo pipe.atrt && : >empty.atrt && cp staged_tuned.h text.atrt && "
                        "sed 's/$/\\r/' 256.atrt >crlf.atrt && head -c 20 256.atrt >stub.atrt && "
                        "head -c -1 256.atrt >cut.atrt && cat 256.atrt 256.atrt >longer.atrt"),
                  0);
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *lines = after("", format("128.atrt run %s run", files[i].path));
        assert_contains(lines, format("128\n%d: staged: cannot load %s: ", ATRT_ERROR_TABLE, files[i].path));
        assert_contains(lines, files[i].cause);
        assert_string_equal(lines + strlen(lines) - strlen("\n128\n"), "\n128\n");
    }
}

static void every_altered_byte_and_every_cut_is_found(void **state) {
    (void)state;
    write_staged_tables("--arch sm_90");
    size_t size;
    char *whole = must(atrt_read_file("256.atrt", 1 << 24, &size));
    atrt_table_file *file;
    for (size_t at = 0; at < size; at += at < 256 || at + 32 > size ? 1 : 13) {
        char *altered = memcpy(allocate(size, 1), whole, size), *cut = memcpy(allocate(at + 1, 1), whole, at);
        ((unsigned char *)altered)[at] ^= (unsigned char)(1 << at % 8);
        assert_int_equal(atrt_table_file_take(altered, size, &file), ATRT_ERROR_TABLE);
        assert_int_equal(atrt_table_file_take(cut, at, &file), ATRT_ERROR_TABLE);
    }
    assert_int_equal(atrt_table_file_take(whole, size, &file), ATRT_OK);
    atrt_table_file_free(file);
}

static void a_table_whose_kernels_do_not_load_is_refused_before_the_swap(void **state) {
    (void)state;
    prepare_loader();
    const char *lines = after("call cuModuleLoadData nth=3: error=2", "run 128.atrt run 128.atrt run");
    assert_contains(lines, format("64\n%d: staged: cannot load 128.atrt: loading a kernel: ", ATRT_ERROR_MEMORY));
    assert_contains(lines, "\n64\n128\n");
    assert_status(shell("autotune --spec block.yaml --estimate --arch sm_87 --out orin.h --table orin.atrt"), 0);
    lines = after("nvrtc: major=12 minor=0; call cuModuleLoadData nth=3: error=209", "run orin.atrt run");
    assert_contains(lines, format("64\n%d: staged: cannot load orin.atrt: ", ATRT_ERROR_COMPILE));
    assert_contains(lines, "\n64\n");
}

/* `flags` names the runtime too. */
static const char *crowd_loads(const char *flags, const char *launcher) {
    write_staged_tables("--arch sm_90");
    assert_status(shell("$CC %s -g1 -D_GNU_SOURCE -I. -I\"$SOURCE_DIR\" -I\"$BUILD_DIR/include\" "
                        "\"$SOURCE_DIR/tests/gpu/clients/reloading.c\" -ldl -pthread -o reloading",
                        flags),
                  0);
    result ran =
        assert_status(shell("ATRT_RECORD=calls.csv fake-gpu %s ./reloading 1000 128.atrt 256.atrt", launcher), 0);
    assert_string_equal(ran.err, "");
    assert_json(ran.out, "$.misuses", "0");
    assert_json(ran.out, "$.left", "0");
    assert_true(json_real(ran.out, "$.calls") > 1000);
    /* One more was captured. */
    assert_contains(read_file("calls.csv"), format(",%.0f\n", json_real(ran.out, "$.calls") + 1));
    return ran.out;
}

static void a_thousand_loads_beside_eight_threads_keep_every_result_in_flat_memory(void **state) {
    (void)state;
    if (is_sanitized()) SKIP_BECAUSE("a sanitizer has a heap of its own");
    const char *figures = crowd_loads("-Wl,--whole-archive \"$BUILD_DIR/libatrt.a\" -Wl,--no-whole-archive", "");
    /* A table has a module for each stream, and each thread may hold on to one table. 900 would take over 30 MB. */
    assert_true(json_real(figures, "$.most_modules") <= 9 * 12);
    assert_true(json_real(figures, "$.heap") < 262144);
}

static void thread_sanitizer_finds_no_race_in_loading_or_recording(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    if (is_sanitized()) SKIP_BECAUSE("this has its own flags, so a plain build runs it");
    const char *launcher = thread_sanitizer_launcher();
    if (!launcher) SKIP_BECAUSE("ThreadSanitizer does not work here");
    crowd_loads("-fsanitize=thread " RUNTIME_SOURCES, launcher);
}

static void a_table_is_written_whole_and_only_when_it_changes(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    tuned("", "--table new/twice.atrt");
    const char *emit = "autotune emit --spec twice.yaml --table";
    assert_status(shell("ln new/twice.atrt in_use.atrt && %s emitted.atrt && cmp emitted.atrt in_use.atrt", emit), 0);
    assert_contains(assert_status(shell("%s new/twice.atrt", emit), 0).err, "new/twice.atrt is up to date.");
    assert_status(shell("test in_use.atrt -ef new/twice.atrt"), 0);
    write_twice(FOUR_BLOCKS "shapes: [{n: [1000, 2000]}]\n");
    tuned("", "--table new/twice.atrt");
    assert_status(shell("cmp emitted.atrt in_use.atrt && ! cmp -s in_use.atrt new/twice.atrt"), 0);
    assert_contains(assert_status(shell("%s twice_tuned.h", emit), 2).err, "would overwrite the header");
    assert_contains(assert_status(shell("%s twice.yaml", emit), 2).err, "would overwrite the spec");
    assert_contains(assert_status(shell("%s -", emit), 2).err, "needs the name of a file");
    assert_contains(assert_status(tune("", "--shard 1/2 --table t.atrt"), 2).err, "--shard");
}

static void the_documented_loop_works(void **state) {
    (void)state;
    /* The fake GPU computes on the host, so the shapes shrink. */
    result ran = run_documented_loop("fake-gpu", "s/2048/32/g; s/8 1024 4096/8 16 24/; s/30m/1s/\n"
                                                 "/^kernel: matmul/a strategies: [naive]");
    assert_contains(ran.out, "matmul M=8 N=16 K=24: new winner");
    assert_contains(ran.out, "Expected saving for matmul: ");
    const char *lines = read_file("service.log"), *second = strchr(lines, '\n');
    assert_contains(second, " us a call; exact: ");
    assert_true(strstr(lines, "exact: ") > second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_loaded_table_serves_until_another_is_loaded_even_across_a_release),
        TEST(a_workspace_that_was_sized_for_an_earlier_table_still_serves),
        TEST(a_bad_table_is_refused_by_name_and_the_old_one_serves_on),
        TEST(every_altered_byte_and_every_cut_is_found),
        TEST(a_table_whose_kernels_do_not_load_is_refused_before_the_swap),
        TEST(a_thousand_loads_beside_eight_threads_keep_every_result_in_flat_memory),
        TEST(thread_sanitizer_finds_no_race_in_loading_or_recording),
        TEST(a_table_is_written_whole_and_only_when_it_changes),
        TEST(the_documented_loop_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
