/* The man page, the completion, the Debian package, and fetching. */
#include <stdlib.h>

#include "tests/support/support.h"

static const char *completed(const char *words) {
    write_file("try.bash", format(". '%s'\nCOMP_WORDS=(autotune %s)\nCOMP_CWORD=$((${#COMP_WORDS[@]} - "
                                  "1))\n_autotune\necho \"${COMPREPLY[*]}\"\n",
                                  source_path("scripts/package/autotune.bash"), words));
    return assert_status(shell("bash try.bash"), 0).out;
}

static void completion_knows_commands_options_and_values(void **state) {
    (void)state;
    assert_string_equal(completed("che"), "check\n");
    assert_string_equal(completed("--bu"), "--budget\n");
    assert_string_equal(completed("check --bu"), "\n");
    assert_string_equal(completed("emit --profile agx-o"), "agx-orin agx-orin-32gb\n");
    assert_string_equal(completed("--timer e"), "events\n");
    assert_string_equal(completed("--arch = sm_87"), "sm_87\n");
    assert_string_equal(completed("init --kernel ma"), "map matmul\n");
    assert_string_equal(completed("init a.cu --kernel ma"), "\n");
}

static void the_man_page_has_every_command_and_its_options(void **state) {
    (void)state;
    const char *page = assert_status(shell("'%s' autotune", source_path("scripts/manual.sh")), 0).out;
    assert_contains(page, ".SH DOCTOR\n.B autotune doctor");
    assert_contains(page, ".B \\-\\-compile\\-timeout TIME\n\\&for one compilation");
    assert_contains(page, ".B \\-\\-out PATH\n\\&the page to write");
    assert_contains(page, ".B \\-\\-measure\n\\&fail rather than estimate");
}

static void the_package_runs_the_main_job_from_elsewhere(void **state) {
    (void)state;
    if (shell("command -v dpkg-deb").status != 0) SKIP_BECAUSE("dpkg-deb is missing");
    assert_status(
        shell("mkdir built && cd built && cp \"$BUILD_DIR/autotune\" \"$BUILD_DIR\"/libatrt.* . && built=$PWD && "
              "cd \"$SOURCE_DIR\" && scripts/deb.sh \"$built\" 1.2.3"),
        0);
    assert_contains(assert_status(shell("dpkg-deb --field built/autotune_1.2.3_*.deb"), 0).out, "Version: 1.2.3");
    assert_status(shell("dpkg-deb --extract built/*.deb root && root/usr/bin/autotune --estimate --arch sm_87 --spec "
                        "root/usr/share/autotune/specs/own/saxpy.yaml"),
                  0);
    assert_true(file_exists("saxpy_tuned.h") && file_exists("root/usr/share/man/man1/autotune.1") &&
                file_exists("root/usr/include/atrt.h"));
}

static void a_prefix_may_start_with_a_tilde_that_no_shell_expanded(void **state) {
    (void)state;
    assert_status(
        shell("home=$PWD && cd \"$SOURCE_DIR\" && HOME=$home scripts/install.sh \"$BUILD_DIR\" '' '~/own' 1.2.3"), 0);
    assert_true(file_exists("own/bin/autotune"));
}

static void a_download_with_the_wrong_checksum_is_never_run(void **state) {
    (void)state;
    write_file("tools/curl", "#!/bin/sh\nwhile [ \"$1\" != --output ]; do shift; done\necho other >\"$2\"\n");
    result ran = shell("chmod +x tools/curl && for name in uname mkdir mktemp rm sha256sum; do "
                       "ln -s \"$(command -v $name)\" tools; done && "
                       "DEPS=$PWD/deps PATH=$PWD/tools \"$SOURCE_DIR/scripts/micromamba.sh\" --version");
    assert_contains(assert_status(ran, 1).err, "wrong checksum");
    assert_string_equal(shell("find deps -type f").out, "");
}

#define AT_HOME "export HOME=$PWD; unset PKG_CONFIG_PATH XDG_DATA_HOME XDG_CONFIG_HOME; "

static void install_at_home(void) {
    result ran = shell(AT_HOME "cd \"$SOURCE_DIR\" && scripts/install.sh \"$BUILD_DIR\" '' '~/.local' 1.2.3");
    assert_contains(assert_status(ran, 0).out, "export PATH=");
}

static void the_readmes_cc_line_works_after_an_install_at_home_and_uninstall_undoes_it(void **state) {
    (void)state;
    if (shell("command -v pkg-config").status != 0) SKIP_BECAUSE("pkg-config is missing");
    install_at_home();
    write_file("app.c", "#include <atrt.h>\nint main(void) { return *atrt_last_error(); }\n");
    const char *line = shell("grep -o 'cc app.c .*atrt)' \"$SOURCE_DIR/README.md\" | tr -d '\\n'").out;
    assert_contains(read_file(source_path("docs/runtime.md")), line);
    assert_status(shell(AT_HOME "%s $SANITIZERS && ./a.out", line), 0);
    const char *unlinked = shell("cd .local/share/doc/autotune && for page in *.md docs/*.md; do"
                                 " grep -o ']([^):#]*[)#]' $page | tr -d ']()#' | while read -r file; do"
                                 " test -e \"$(dirname $page)/$file\" || echo $page $file; done; done")
                               .out;
    assert_string_equal(unlinked, "");
    write_file(".local/share/autotune/specs/mine.yaml", "");
    assert_status(shell(AT_HOME "MAKEFLAGS= make -s -C \"$SOURCE_DIR\" uninstall PREFIX=~/.local"), 0);
    assert_string_equal(shell("find .local ! -type d").out, ".local/share/autotune/specs/mine.yaml\n");
}

static void systemd_finds_the_users_timer_after_an_install_at_home(void **state) {
    (void)state;
    if (shell("XDG_RUNTIME_DIR=$PWD systemd-analyze --user verify basic.target").status != 0)
        SKIP_BECAUSE("systemd-analyze is missing, or cannot run here");
    install_at_home();
    assert_contains(read_file(source_path("docs/nightly.md")), "systemctl --user enable --now autotune-retune.timer");
    result ran = shell(
        AT_HOME "XDG_RUNTIME_DIR=$PWD systemd-analyze --user verify autotune-retune.timer autotune-retune.service");
    assert_lacks(assert_status(ran, 0).err, "autotune-retune");
}

int main(void) {
    setenv("DPKG_DEB_COMPRESSOR_LEVEL", "0", 1);
    const struct CMUnitTest tests[] = {
        TEST(completion_knows_commands_options_and_values),
        TEST(the_man_page_has_every_command_and_its_options),
        TEST(the_package_runs_the_main_job_from_elsewhere),
        TEST(a_prefix_may_start_with_a_tilde_that_no_shell_expanded),
        TEST(a_download_with_the_wrong_checksum_is_never_run),
        TEST(the_readmes_cc_line_works_after_an_install_at_home_and_uninstall_undoes_it),
        TEST(systemd_finds_the_users_timer_after_an_install_at_home),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
