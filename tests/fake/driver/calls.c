/* Logging, counting and failing driver calls. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake/driver/inside.h"

fake_census census;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char line[4096];

static struct tally {
    const char *name;
    long calls;
} tallies[128];

static void append(const char *key, const char *text) {
    const char *path = script_setting("log", key);
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (file < 0) return;
    dprintf(file, "%s\n", text);
    close(file);
}

int call_enter(const char *name) {
    pthread_mutex_lock(&lock);
    snprintf(line, sizeof line, "%s", name);
    struct tally *own = tallies;
    while (own->name && own->name != name) own++;
    own->name = name;
    own->calls++, census.calls++;
    if (!script_has_rules()) return 0;
    char facts[64];
    snprintf(facts, sizeof facts, " nth=%ld overall=%ld ", own->calls, census.calls);
    const char *signal = script_effect("call", name, facts, "signal_parent"),
               *error = script_effect("call", name, facts, "error");
    if (signal) kill(getppid(), (int)strtol(signal, NULL, 10));
    if (error) call_note("fails");
    return error ? (int)strtol(error, NULL, 10) : 0;
}

void call_leave(const int *unused) {
    (void)unused;
    append("calls", line);
    pthread_mutex_unlock(&lock);
}

void call_note(const char *format, ...) {
    size_t used = strlen(line);
    if (!script_has_rules() || used + 2 >= sizeof line) return;
    line[used++] = ' ';
    va_list values;
    va_start(values, format);
    vsnprintf(line + used, sizeof line - used, format, values);
    va_end(values);
}

int misuse(int error, const char *what) {
    census.misuses++;
    call_note("MISUSE: %s", what);
    append("misuses", line);
    return error;
}

fake_census fake_count(void) {
    pthread_mutex_lock(&lock);
    fake_census now = census;
    pthread_mutex_unlock(&lock);
    return now;
}

static int open_files(pid_t process) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

static long resident_kib(pid_t process) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", process);
    FILE *file = fopen(text, "re");
    const char *second = file && fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    if (file) fclose(file);
    return second ? strtol(second, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024) : 0;
}

static size_t heap_bytes(void) {
    size_t (*sanitized)(void);
    *(void **)&sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
    return sanitized ? sanitized() : mallinfo2().uordblks + mallinfo2().hblkhd;
}

void log_census(void) {
    if (!script_setting("log", "census")) return;
    char text[512];
    snprintf(text, sizeof text,
             "process=%d modules=%ld allocations=%ld bytes=%ld streams=%ld events=%ld files=%d heap=%zu "
             "parent_files=%d parent_kib=%ld",
             getpid(), census.modules, census.allocations, census.bytes, census.streams, census.events,
             open_files(getpid()), heap_bytes(), open_files(getppid()), resident_kib(getppid()));
    append("census", text);
}

int cuGetErrorName(int error, const char **name) {
#define NAMED(code)                                                                                                    \
    { code, "CUDA_ERROR_" #code }
    static const struct {
        int code;
        const char *name;
    } names[] = {NAMED(INVALID_VALUE),
                 NAMED(OUT_OF_MEMORY),
                 NAMED(NO_DEVICE),
                 NAMED(INVALID_DEVICE),
                 NAMED(INVALID_IMAGE),
                 NAMED(INVALID_CONTEXT),
                 NAMED(NO_BINARY_FOR_GPU),
                 NAMED(INVALID_HANDLE),
                 NAMED(NOT_FOUND),
                 NAMED(ILLEGAL_ADDRESS),
                 NAMED(CONTEXT_IS_DESTROYED),
                 NAMED(STREAM_CAPTURE_UNSUPPORTED),
                 NAMED(STREAM_CAPTURE_INVALIDATED)};
    *name = "CUDA_ERROR_UNKNOWN";
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i].code == error) *name = names[i].name;
    return 0;
}
