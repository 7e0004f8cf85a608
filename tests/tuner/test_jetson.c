/* A Jetson that is hot, whose rail lags, and whose governor is quick to lower the clock. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/file.h"
#include "runtime/cuda/jetson.h"
#include "tests/support/rig.h"
#include "tuner/base/clock.h"

#define ORIN "device: orin launch_us=0; kernel tuned: us=4"
#define ON_BOARD "env ATRT_SYSTEM_ROOT=root AUTOTUNE_LOCK_DIR=. autotune "
#define DEVFREQ "root/sys/class/devfreq/17000000.gpu/"
#define COOLING "root/sys/class/thermal/cooling_device"
#define RAIL "root/sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1/"

static void set_board(int mode, int max_mhz, int cooling_state) {
    write_file("root/etc/nvpmodel.conf", "< POWER_MODEL ID=0 NAME=15W >\nCPU_A78_0 MAX_FREQ 1497600\nGPU MIN_FREQ 0\n"
                                         "GPU MAX_FREQ 612000000\r\n# GPU MAX_FREQ 1\n"
                                         "< POWER_MODEL ID=2 NAME=MAXN_SUPER >\nGPU MAX_FREQ -1\n");
    write_file("root/var/lib/nvpmodel/status", format("pmode:%04d", mode));
    write_file(DEVFREQ "available_frequencies", "306000000 408000000 612000000 816000000 1020000000\n");
    write_file(DEVFREQ "max_freq", format("%d000000\n", max_mhz));
    write_file(COOLING "0/type", "pwm-fan\n");
    write_file(COOLING "0/cur_state", "3\n");
    write_file(COOLING "3/type", "devfreq-17000000.gpu\n");
    write_file(COOLING "3/cur_state", format("%d\n", cooling_state));
}

static void heat_is_told_from_a_power_mode_and_from_a_lowered_clock(void **state) {
    (void)state;
    static const struct {
        int mode, max_mhz, cooling_state, clock_mhz, throttled_mhz;
    } cases[] = {{0, 612, 0, 612, 0},    {0, 408, 3, 612, 408}, {0, 612, 1, 612, 0}, {0, 408, 0, 408, 0},
                 {2, 816, 1, 1020, 816}, {2, 1020, 0, 1020, 0}, {7, 408, 3, 0, 408}};
    setenv("ATRT_SYSTEM_ROOT", "root", 1);
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_board(cases[i].mode, cases[i].max_mhz, cases[i].cooling_state);
        atrt_board board = atrt_board_read();
        assert_int_equal(board.clock_mhz, cases[i].clock_mhz);
        assert_int_equal(board.throttled_mhz, cases[i].throttled_mhz);
    }
    unsetenv("ATRT_SYSTEM_ROOT");
}

static void a_hot_night_exits_3_and_adds_no_profile(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32]}\nreference: none\n");
    set_board(0, 612, 0);
    assert_status(on_fake(ORIN, ON_BOARD "retune twice.yaml --out ."), 0);
    const char *header = read_file("twice_tuned.h"),
               *trials = query_store("autotune.db", "SELECT count(*) FROM trials");
    set_board(0, 408, 3);
    assert_contains(assert_status(on_fake(ORIN, ON_BOARD "retune twice.yaml --out . --recalibrate"), 3).err,
                    "throttled");
    assert_contains(assert_status(on_fake(ORIN, ON_BOARD "--spec twice.yaml"), 0).err, "clock to 408 MHz of 612");
    set_board(7, 408, 3);
    assert_contains(assert_status(on_fake(ORIN, ON_BOARD "--spec twice.yaml"), 3).err, "let it cool");
    assert_string_equal(read_file("twice_tuned.h"), header);
    assert_stored("SELECT count(*) FROM trials", trials);
    assert_stored("SELECT count(*) FROM devices", "1");
}

static bool is_under_load(void) {
    size_t size, launches = 0;
    char *calls = atrt_read_file("calls", 1 << 28, &size);
    for (const char *at = calls; at && (at = strstr(at, "twice_tuned")); at++) launches++;
    free(calls);
    return launches > 300;
}

/* Once the kernel runs back to back, the current climbs from 0 to 2 A as the chip's filter would have it. */
static _Noreturn void play_rail(double interval_s) {
    alarm(60);
    while (!is_under_load()) usleep(5000);
    for (double start = now();; usleep(5000)) {
        char milliamperes[16];
        snprintf(milliamperes, sizeof milliamperes, "%.0f\n", 2000 * (1 - exp((start - now()) / interval_s)));
        atrt_replace_file(RAIL "curr1_input", milliamperes, strlen(milliamperes), false);
    }
}

static void a_rail_is_read_once_it_has_forgotten_the_load_before(void **state) {
    (void)state;
    write_twice("tune: {BLOCK: [32]}\nreference: none\n");
    write_file(RAIL "in1_label", "VDD_IN\n");
    write_file(RAIL "in1_input", "5000\n");
    write_file(RAIL "curr1_input", "0\n");
    write_file(RAIL "update_interval", "300\n");
    pid_t rail = fork();
    if (rail == 0) play_rail(0.3);
    result ran = on_fake(ORIN, ON_BOARD "--spec twice.yaml --json -");
    kill(rail, SIGKILL);
    waitpid(rail, NULL, 0);
    assert_in_range((int)(1e6 * json_real(assert_status(ran, 0).out, "$.shapes[0].joules")), 34, 41);
}

static void the_clock_is_probed_before_every_candidate_is_timed(void **state) {
    (void)state;
    write_twice(FOUR_BLOCKS);
    tuned(ORIN, "");
    result ran =
        shell("awk '/cuModuleLoad/ { cold = 1 } /autotune_burn/ { cold = 0 }"
              " /cuLaunch.*autotune_gate/ { gates++; unprobed += cold } END { print (gates > 8), unprobed }' calls");
    assert_string_equal(ran.out, "1 0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(heat_is_told_from_a_power_mode_and_from_a_lowered_clock),
        TEST(a_hot_night_exits_3_and_adds_no_profile),
        TEST(a_rail_is_read_once_it_has_forgotten_the_load_before),
        TEST(the_clock_is_probed_before_every_candidate_is_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
