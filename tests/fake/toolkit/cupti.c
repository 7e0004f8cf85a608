/* CUPTI's activity API, over the fake driver's simulated clock. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake/driver/fake.h"

enum { END_OF_BUFFER = 12, INSUFFICIENT_PRIVILEGES = 35, MAX_KIND = 64, MAX_NAMES = 256 };

/* The fields that CUpti_ActivityKernel, Memcpy and Memset have always had, at their offsets. */
typedef struct record {
    uint32_t kind;
    uint32_t copy_kind;
    uint64_t bytes;
    uint64_t start, end;
    char before_memory_stream[8];
    uint32_t memory_stream, memory_correlation, kernel_stream;
    char before_kernel_correlation[40];
    uint32_t kernel_correlation;
    uint64_t grid_id;
    const char *name;
} record;

typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

static buffer_request *borrow;
static buffer_return *hand_back;
static bool enabled[MAX_KIND];
static uint8_t *buffer;
static size_t size, used, dropped;

/* A record's name outlives its kernel. */
static const char *intern(const char *name) {
    static char *names[MAX_NAMES];
    for (char **next = names; next < names + MAX_NAMES; next++) {
        if (!*next) *next = strdup(name);
        if (*next && strcmp(*next, name) == 0) return *next;
    }
    return name;
}

int cuptiActivityFlushAll(uint32_t flags) {
    (void)flags;
    if (buffer) hand_back(NULL, 0, buffer, size, used);
    buffer = NULL;
    size = used = 0;
    return 0;
}

static void observe(const fake_activity *ran) {
    if (!enabled[ran->kind] || script_setting("cupti", "silent")) return;
    bool is_kernel = ran->kind == FAKE_KERNEL;
    if (is_kernel && script_setting("cupti", "crash_on_kernel")) raise(SIGSEGV);
    const char *fate = is_kernel ? script_effect("kernel", ran->name, ran->facts, "record") : NULL;
    if (!fate) fate = "";
    dropped += strcmp(fate, "dropped") == 0;
    if (strcmp(fate, "dropped") == 0 || strcmp(fate, "missing") == 0) return;
    record made = {.kind = ran->kind, .start = ran->start, .end = ran->end};
    if (strcmp(fate, "zero") == 0) made.start = made.end = 0;
    if (strcmp(fate, "instant") == 0) made.end = made.start;
    *(is_kernel ? &made.kernel_correlation : &made.memory_correlation) = ran->order;
    *(is_kernel ? &made.kernel_stream : &made.memory_stream) = (uint32_t)ran->stream;
    made.copy_kind = ran->direction > 0 ? 1 : ran->direction < 0 ? 2 : 8;
    if (!is_kernel) made.bytes = ran->params[2] * (ran->params[3] ? ran->params[3] : 1);
    if (is_kernel) made.name = intern(ran->name);
    if (used + sizeof made > size) {
        cuptiActivityFlushAll(0);
        borrow(&buffer, &size, &(size_t){0});
    }
    if (used + sizeof made > size) return;
    memcpy(buffer + used, &made, sizeof made);
    used += sizeof made;
}

int cuptiSubscribe(void **subscriber, void (*callback)(void), void *user) {
    (void)callback;
    *subscriber = user;
    if (script_setting("cupti", "crash")) raise(SIGSEGV);
    return script_setting("cupti", "denied") ? INSUFFICIENT_PRIVILEGES : 0;
}

int cuptiGetResultString(int result, const char **string) {
    *string = result == INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES" : "CUPTI_ERROR_UNKNOWN";
    return 0;
}

int cuptiActivityRegisterCallbacks(buffer_request *request, buffer_return *done) {
    borrow = request;
    hand_back = done;
    fake_observe(observe);
    return 0;
}

int cuptiActivityEnable(int kind) {
    enabled[kind % MAX_KIND] = true;
    return 0;
}

int cuptiActivityDisable(int kind) {
    enabled[kind % MAX_KIND] = false;
    return 0;
}

/* Last first: CUPTI promises no order. */
int cuptiActivityGetNextRecord(uint8_t *records, size_t bytes, uint8_t **next) {
    uint8_t *after = *next ? *next : records + bytes;
    if (after == records) return END_OF_BUFFER;
    *next = after - sizeof(record);
    return 0;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count) {
    (void)context, (void)stream;
    *count = dropped;
    dropped = 0;
    return 0;
}
