/* autotune_add_kernel(), on the example project: from an installation, and from a git URL. */
#include <stdlib.h>

#include "tests/support/rig.h"

#define PROJECT "'my app'"
#define NEEDS(program)                                                                                                 \
    if (shell("command -v %s", program).status != 0) SKIP_BECAUSE("there is no %s", program)

static void copy_example(void) { assert_status(shell("cp -R \"$SOURCE_DIR/runtime/examples/cmake\" " PROJECT), 0); }

static result configure(const char *options) {
    return shell("CFLAGS=\"$SANITIZERS\" cmake -S " PROJECT " -B " PROJECT "/out %s", options);
}

/* `-o all` keeps make from rebuilding with other flags. */
static void install(void) {
    assert_status(shell("make -s -C \"$SOURCE_DIR\" -o all install BUILD=\"$BUILD_DIR\" PREFIX=\"$PWD/usr\""), 0);
    copy_example();
}

#define INSTALLED "-DCMAKE_PREFIX_PATH=\"$PWD/usr\" "
#define BUILD "cmake --build " PROJECT "/out"
#define APP PROJECT "/out/app"

static bool rebuilds_after(const char *change) {
    assert_status(shell("cd " PROJECT " && %s && touch -r out/app ../before", change), 0);
    assert_status(shell(BUILD), 0);
    return shell("test " APP " -nt before").status == 0;
}

static void assert_follows_its_inputs(const char *generator) {
    install();
    assert_status(configure(format(INSTALLED "-G '%s' -DGPU_ARCH=sm_87", generator)), 0);
    assert_contains(assert_status(shell(BUILD), 0).out, "estimated for orin-nx");
    assert_contains(assert_status(shell(APP), 1).err, "CUDA driver");
    assert_contains(assert_status(on_fake("device: orin", APP), 0).out, "0 of 100003 elements are wrong; exact: ");

    assert_false(rebuilds_after("true"));
    assert_false(rebuilds_after("echo '# a comment' >>saxpy.yaml"));
    assert_true(rebuilds_after("sed -i 's/ITEMS: .1, 4./ITEMS: [2]/' saxpy.yaml"));
    assert_contains(assert_status(on_fake("device: orin", APP), 0).out, "ITEMS=2");
    assert_true(rebuilds_after("echo 'enum { ONE };' >part.cuh && echo '#include \"part.cuh\"' >>saxpy.cu"));
    assert_true(rebuilds_after("echo 'enum { TWO };' >part.cuh"));
    assert_true(rebuilds_after("sed -i 's/BUDGET 20s/PROFILE orin-nano/' CMakeLists.txt"));
    assert_contains(assert_status(on_fake("device: orin", APP), 0).out, "orin-nano");

    write_file("my app/part.cuh", "#error stop\n");
    result failed = shell(BUILD " 2>&1");
    assert_int_not_equal(failed.status, 0);
    assert_contains(failed.out, "part.cuh:1");
}

static void make_rebuilds_just_when_the_header_changes(void **state) {
    (void)state;
    NEEDS("cmake");
    assert_follows_its_inputs("Unix Makefiles");
}

static void ninja_rebuilds_just_when_the_header_changes(void **state) {
    (void)state;
    NEEDS("cmake");
    NEEDS("ninja");
    assert_follows_its_inputs("Ninja");
}

static void a_gpu_tunes_once_and_its_store_serves_a_machine_without_one(void **state) {
    (void)state;
    NEEDS("cmake");
    install();
    assert_status(shell("sed -i 's/BUDGET 20s/& DB tuned.db MEASURE SHARED_RUNTIME/' " PROJECT "/CMakeLists.txt"), 0);
    assert_status(configure(INSTALLED), 0);
    assert_status(on_fake("kernel ITEMS=4 block=512: us=4", BUILD), 0);
    assert_contains(assert_status(on_fake("", APP), 0).out, "BLOCK=512 ITEMS=4 (measured");
    assert_contains(assert_status(on_fake("kernel: does=one_wrong", APP), 1).out, "1 of 100003 elements are wrong");
    assert_contains(shell("ldd " APP).out, "usr/lib/libatrt.so.1");
    const char *trials = query_store("my app/tuned.db", "SELECT count(*) FROM trials");
    assert_lacks(assert_status(on_fake("kernel saxpy: does=crash", BUILD), 0).out, "Building");
    assert_string_equal(query_store("my app/tuned.db", "SELECT count(*) FROM trials"), trials);

    assert_status(shell("rm -r " PROJECT "/out && sed -i 's/ MEASURE//' " PROJECT "/CMakeLists.txt"), 0);
    assert_status(configure(INSTALLED "'-DGPU_ARCH=sm_87;sm_90'"), 0);
    assert_status(shell(BUILD), 0);
    assert_contains(assert_status(on_fake("", APP), 0).out, "BLOCK=512 ITEMS=4 (measured");
    assert_contains(assert_status(on_fake("device: orin", APP), 0).out, "(estimated");
}

static void a_wrong_call_is_named(void **state) {
    (void)state;
    NEEDS("cmake");
    install();
    static const char *const calls[][2] = {{"k ARCH sm_87", "needs a SPEC"},
                                           {"k SPEC k.yaml BUGDET 1s", "does not take 'BUGDET;1s'"}};
    for (size_t i = 0; i < COUNT(calls); i++) {
        write_file("my app/CMakeLists.txt", format("cmake_minimum_required(VERSION 3.16)\nproject(app NONE)\n"
                                                   "find_package(autotune REQUIRED)\nautotune_add_kernel(%s)\n",
                                                   calls[i][0]));
        assert_contains(assert_status(configure(INSTALLED), 1).err, calls[i][1]);
    }
}

/* A repository of the files as they are now, committed or not. */
static void publish(void) {
    assert_status(shell("mkdir origin && tar -C \"$SOURCE_DIR\" --exclude=./build --exclude=./.git -c . | "
                        "tar -C origin -x && cd origin && git init -q && git checkout -q -b main && git add . && "
                        "git -c user.name=test -c user.email=test@localhost commit -q -m test"),
                  0);
    copy_example();
}

#define FETCHED "-DAUTOTUNE_GIT=\"file://$PWD/origin\" -DGPU_ARCH=sm_87 "

static void a_project_fetches_autotune_from_git(void **state) {
    (void)state;
    NEEDS("cmake");
    NEEDS("git");
    publish();
    const char *program = is_thorough() ? "" : "-DAUTOTUNE_EXECUTABLE=\"$BUILD_DIR/autotune\"";
    assert_status(configure(format(FETCHED "-DCMAKE_BUILD_TYPE=Debug %s", program)), 0);
    assert_status(shell("rm -rf origin && CFLAGS=-O0 " BUILD), 0);
    assert_contains(assert_status(on_fake("device: orin", APP), 0).out, "0 of 100003 elements are wrong");
    assert_false(rebuilds_after("true"));
    assert_string_equal(shell("git -C " PROJECT "/out/_deps/autotune-src status --short --ignored").out, "");
}

static void a_cross_build_makes_the_runtime_for_the_jetson(void **state) {
    (void)state;
    ONLY_IF_THOROUGH();
    NEEDS("cmake");
    NEEDS("git");
    NEEDS("aarch64-linux-gnu-gcc");
    publish();
    assert_status(shell("cmake -S " PROJECT " -B " PROJECT "/out " FETCHED "-DCMAKE_BUILD_TYPE=Debug "
                        "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc "
                        "-DAUTOTUNE_EXECUTABLE=\"$BUILD_DIR/autotune\" && " BUILD),
                  0);
    assert_contains(assert_status(shell("readelf --file-header " APP), 0).out, "AArch64");
}

int main(void) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    /* The make that runs the tests passes on its own variables. */
    static const char *const inherited[] = {"MAKEFLAGS", "BUILD", "SANITIZE", "CFLAGS"};
    for (size_t i = 0; i < COUNT(inherited); i++) unsetenv(inherited[i]);
    const struct CMUnitTest tests[] = {
        TEST(make_rebuilds_just_when_the_header_changes),
        TEST(ninja_rebuilds_just_when_the_header_changes),
        TEST(a_gpu_tunes_once_and_its_store_serves_a_machine_without_one),
        TEST(a_wrong_call_is_named),
        TEST(a_project_fetches_autotune_from_git),
        TEST(a_cross_build_makes_the_runtime_for_the_jetson),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
