/* What the parts of the fake driver share. One lock guards all of it. */
#ifndef FAKE_INSIDE_H
#define FAKE_INSIDE_H

#include "tests/fake/driver/fake.h"
#include "tests/kernels/host/abi.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    CONTEXT_IS_DESTROYED = 709,
    STREAM_CAPTURE_UNSUPPORTED = 900,
    STREAM_CAPTURE_INVALIDATED = 901
};

#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        int failure = (call);                                                                                          \
        if (failure) return failure;                                                                                   \
    } while (0)

/* calls.c. Every driver function opens with one of these, which locks, logs and returns a scripted error. */
#define ENTER                                                                                                          \
    __attribute__((cleanup(call_leave))) int scripted = call_enter(__func__);                                          \
    CHECK(scripted)
#define ENTER_CONTEXT                                                                                                  \
    ENTER;                                                                                                             \
    CHECK(context_check())

extern fake_census census;
int call_enter(const char *name);
void call_leave(const int *unused);
/* Adds to the call's line in the log. */
void call_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs what a real driver would punish, or might, and returns `error`. */
int misuse(int error, const char *what);
void log_census(void);

/* device.c */
typedef struct board {
    int arch, sms, clock_mhz, l2_kib, shared_kib, threads, blocks, integrated, driver, gb_s, memory_mib;
    const char *name;
} board;

/* A destroyed context's place, and so its handle, goes to the next one. The same holds for streams. */
typedef struct context {
    unsigned long long id; /* 0 when destroyed */
    int device, fault;
    bool hung;
} context;

board board_now(void);
context *context_now(void);
int context_check(void);
void power_note(const fake_activity *ran);

/* memory.c */
uint64_t memory_take(size_t bytes);
/* Makes a variable of a compiled module known as device memory. */
uint64_t memory_adopt(void *variable, size_t bytes);
void memory_give_back(uint64_t address);
void memory_drop(const context *owner);
/* The range as host memory. Where it is not all inside one allocation: NULL, and the context has faulted. */
void *memory_at(uint64_t address, size_t bytes);
/* The same for a copy, which also takes the process's own memory. */
void *memory_to_copy(uint64_t address, size_t bytes);
bool memory_is_on_device(uint64_t address);
/* "@3+256" for byte 256 of the third allocation, and the plain number for anything else. */
const char *memory_name(uint64_t value);

/* module.c */
void modules_drop(const context *owner);

/* stream.c */
typedef struct work {
    int kind;
    char name[256], facts[1024];
    uint64_t params[FAKE_MAX_PARAMS]; /* as in fake_activity. A fill: to, pattern, count, width */
    double threads;
    host_launch launch; /* of a compiled kernel; it has no `params` yet */
    uint64_t whole_params[128];
    bool is_only_timed; /* in a graph behind the gate, where nobody reads what it computes */
} work;

int stream_queue(const work *item, void *handle);
/* Where nothing reads a launch's facts, writing them would take most of its time. */
bool facts_are_read(void);
void streams_drop(const context *owner);
/* Fails during a capture, as allocating and loading do, unless the thread has opted out. */
int capture_allows_setup(void);
void gate_close(const volatile uint32_t *opened, uint32_t ticket);
bool gate_is_closed(void);
/* 1 at full clock. */
double clock_slowdown(void);
void clock_slow_down(double factor);

/* compiled.c */
typedef struct compiled {
    void *library; /* NULL for a real cubin */
    int file;
    const host_module *module;
} compiled;

bool compiled_is(const char *image);
bool compiled_open(compiled *made, const char *image);
void compiled_close(const compiled *ended);
bool compiled_keep_params(work *item, void **params);
void compiled_run(const work *item);
/* Whether the tuner is only timing the same work again. Leaving that out spares most of a tuning's processor time. */
bool compiled_is_repeat(const work *item);

/* harness.c and kernels.c: each runs a kernel, and returns its time at full clock in microseconds. */
double harness_run(const work *kernel);
double kernel_run(const work *kernel);
void sleep_ms(double milliseconds);

#endif
