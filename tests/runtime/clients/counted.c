/* Usage: counted WORD...
 * Takes the words in turn, on twice.yaml:
 *   N:CALLS[+FLOATS]   calls that often, with x moved by that many floats
 *   many=SHAPES        calls each of that many shapes once, with n=7 after every tenth, and prints the peak of memory
 *   others             describes, measures and prepares, which are no calls, and makes an empty call and a bad one
 *   cd=FOLDER, fork, release, wait (until it is killed) */
#include <glob.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cuda/driver.h"
#include "tests/runtime/clients/client.h"
#include "twice_tuned.h"

enum { LONGEST = 4096 };

static float *x, *y;
static atrt_stream stream;

static cu_result launch_nothing(cu_function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                unsigned bz, unsigned shared, atrt_stream on, void **params, void **extra) {
    (void)function, (void)gx, (void)gy, (void)gz, (void)bx, (void)by, (void)bz, (void)shared, (void)on;
    (void)params, (void)extra;
    return CU_OK;
}

static void call_many(long shapes) {
    require(twice_prepare(1, stream));
    atrt_cuda.launch = launch_nothing;
    for (long n = 1; n <= shapes; n++) {
        require(twice_run(LONGEST + n, x, y, stream));
        if (n % 10 == 0) require(twice_run(7, x, y, stream));
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static void call_others(void) {
    atrt_choice choice;
    size_t bytes;
    require(twice_describe(11, x, y, &choice));
    require(twice_workspace(12, &bytes));
    require(twice_prepare(13, stream));
    require(twice_run(0, x, y, stream));
    if (twice_run(14, NULL, y, stream) == ATRT_OK) exit(WRONG_ANSWER);
}

static size_t threads_awake(void) {
    glob_t tasks;
    size_t count = 0;
    glob("/proc/self/task/*/stat", 0, NULL, &tasks);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char state = 'S';
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (file && fscanf(file, "%*d %*s %c", &state) == 1) count += state != 'S';
        if (file) fclose(file);
    }
    globfree(&tasks);
    return count;
}

/* Unlike glibc's malloc, that of GCC 12's AddressSanitizer stays locked in the child if another thread was in it, as
 * the recorder's is while it starts. */
static pid_t fork_when_alone(void) {
    while (threads_awake() > 1) usleep(10000);
    return fork();
}

int main(int count, char **words) {
    stream = open_stream();
    x = device_floats(LONGEST), y = device_floats(LONGEST);
    for (char **word = words + 1; word < words + count; word++) {
        long n = 0, calls = 0, moved = 0;
        sscanf(*word, "%ld:%ld+%ld", &n, &calls, &moved);
        for (long i = 0; i < calls; i++) require(twice_run(n, x + moved, y, stream));
        if (sscanf(*word, "many=%ld", &n) == 1) call_many(n);
        if (strcmp(*word, "others") == 0) call_others();
        if (strncmp(*word, "cd=", 3) == 0 && chdir(*word + 3) != 0) return WRONG_ANSWER;
        if (strcmp(*word, "fork") == 0 && fork_when_alone() > 0) wait(NULL);
        if (strcmp(*word, "release") == 0) twice_release();
        if (strcmp(*word, "wait") == 0) pause();
    }
    return 0;
}
