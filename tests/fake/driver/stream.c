/* Streams, events and graphs. Work runs as soon as it is queued, and simulated clocks say when it did: each
 * stream has one, and so has each of three engines, for uploads, downloads and all else. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/fake/driver/inside.h"

enum { MAX_STREAMS = FAKE_MAX_STREAMS - 1, MAX_EVENTS = 1024, PER_THREAD = 2, RELAXED = 2 };

typedef struct graph {
    size_t count;
    work *items;
    bool invalidated;
} graph;

/* How far a stream has come, and which work of other streams it has waited for. */
typedef struct progress {
    uint64_t ns;
    uint32_t after[FAKE_MAX_STREAMS];
} progress;

typedef struct stream {
    unsigned long long id; /* 0 when destroyed */
    const context *owner;
    graph *capture;
    bool has_forked; /* into another stream's capture, which it must join again */
    progress reached;
} stream;

typedef struct event {
    const context *owner;
    stream *captured_on;
    progress reached;
} event;

static void (*observe)(const fake_activity *ran);
static stream streams[MAX_STREAMS], legacy;
static _Thread_local stream per_thread;
static _Thread_local int capture_mode;
static event events[MAX_EVENTS];
static unsigned long long last_id;
static uint64_t latest_ns = 1000000000, idle_since_ns = 1000000000, engines_ns[3];
static uint32_t last_order;

static struct {
    const volatile uint32_t *opened;
    uint32_t ticket;
} gate;

bool facts_are_read(void) { return observe || script_has_rules(); }

bool fake_observe(void (*observer)(const fake_activity *ran)) {
    bool is_first = !observe;
    observe = observer;
    return is_first;
}

void gate_close(const volatile uint32_t *opened, uint32_t ticket) {
    gate.opened = opened;
    gate.ticket = ticket;
}

bool gate_is_closed(void) { return gate.opened && (int32_t)(*gate.opened - gate.ticket) < 0; }

static double power_limit_slowdown = 1;

void clock_slow_down(double factor) { power_limit_slowdown = factor; }

/* The clock starts slow, and reaches full speed `ramp_ms` after the first work. */
double clock_slowdown(void) {
    static double first_ms;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now_ms = 1e3 * (double)time.tv_sec + (double)time.tv_nsec / 1e6,
           ramp_ms = script_number("device", "ramp_ms", 0);
    if (first_ms == 0) first_ms = now_ms;
    return ramp_ms > 0 ? 1 + fmax(0, 1 - (now_ms - first_ms) / ramp_ms) : power_limit_slowdown;
}

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Unless the work has queued up behind the gate, the GPU waits for the host. */
static void wait_for_host(stream *queue) {
    queue->reached.ns = later(queue->reached.ns, idle_since_ns);
    if (!gate_is_closed()) queue->reached.ns += (uint64_t)(1000 * script_number("device", "launch_us", 10));
}

static int find(void *handle, stream **found) {
    *found = (uintptr_t)handle > PER_THREAD ? handle : (uintptr_t)handle == PER_THREAD ? &per_thread : &legacy;
    if (*found == handle)
        return (*found)->id && (*found)->owner == context_now() ? 0 : misuse(INVALID_HANDLE, "no such stream");
    if (!(*found)->id) (*found)->id = ++last_id;
    return 0;
}

static double run_copy(const uint64_t *params, bool is_repeat) {
    uint64_t width = params[2], lines = later(params[3], 1), pitch = params[4], bytes = (lines - 1) * pitch + width;
    char *to = memory_to_copy(params[0], bytes), *from = memory_to_copy(params[1], bytes);
    for (uint64_t i = 0; to && from && !is_repeat && i < lines; i++) memmove(to + i * pitch, from + i * pitch, width);
    bool crosses = memory_is_on_device(params[0]) != memory_is_on_device(params[1]);
    return 1 + (crosses ? (double)(lines * width) / 1000 / script_number("device", "link_gb_s", 50) : 0);
}

static int direction_of(const work *item) {
    return item->kind == FAKE_COPY ? memory_is_on_device(item->params[0]) - memory_is_on_device(item->params[1]) : 0;
}

static double run_fill(const uint64_t *params) {
    uint64_t pattern = params[1], count = params[2], width = params[3];
    char *to = memory_at(params[0], count * width);
    if (!to || count == 0) return 1;
    /* Reading untouched pages commits no memory, and zeroing them would. */
    bool is_set = width == 1 && *to == (char)pattern && memcmp(to, to + 1, count - 1) == 0;
    if (width == 1 && !is_set) memset(to, (int)pattern, count);
    for (uint64_t i = 0; width > 1 && i < count; i++) memcpy(to + i * width, &pattern, width);
    return 1;
}

/* Returns the time at full clock, in microseconds. */
static double perform(const work *item) {
    bool is_repeat = compiled_is_repeat(item);
    if (item->kind == FAKE_COPY) return run_copy(item->params, is_repeat);
    if (item->kind == FAKE_FILL) return is_repeat ? 1 : run_fill(item->params);
    if (strncmp(item->name, "autotune_", strlen("autotune_")) == 0 && !script_setting("device", "real_harness"))
        return harness_run(item);
    if (item->launch.kernel && !is_repeat) compiled_run(item);
    return kernel_run(item);
}

static void run(const work *item, stream *queue) {
    wait_for_host(queue);
    double us = perform(item);
    int place = queue == &legacy || queue == &per_thread ? 0 : 1 + (int)(queue - streams);
    uint64_t *engine = &engines_ns[1 + direction_of(item)];
    fake_activity ran = {item->kind,
                         later(queue->reached.ns, *engine),
                         0,
                         ++last_order,
                         place,
                         direction_of(item),
                         item->name,
                         item->facts,
                         item->params,
                         queue->reached.after};
    queue->reached.ns = *engine = ran.end = ran.start + (uint64_t)llround(1000 * us * clock_slowdown());
    queue->reached.after[place] = ran.order;
    latest_ns = later(latest_ns, ran.end);
    power_note(&ran);
    if (observe) observe(&ran);
}

int stream_queue(const work *item, void *handle) {
    stream *queue;
    CHECK(find(handle, &queue));
    graph *capture = queue->capture;
    call_note("stream=%llu%s", queue->id, capture ? " captured" : gate_is_closed() ? " gated" : "");
    if (!capture) {
        run(item, queue);
        return 0;
    }
    work *items = realloc(capture->items, (capture->count + 1) * sizeof *items);
    if (!items) return OUT_OF_MEMORY;
    capture->items = items;
    work *kept = &items[capture->count++];
    *kept = *item;
    strncat(kept->facts, "captured=1 ", sizeof kept->facts - strlen(kept->facts) - 1);
    return 0;
}

static int invalidate(graph *capture) {
    capture->invalidated = true;
    return misuse(STREAM_CAPTURE_UNSUPPORTED, "this call breaks a capture");
}

static int refuse_during_capture(const context *owner) {
    for (stream *next = streams; next < streams + MAX_STREAMS; next++)
        if (next->capture && (!owner || next->owner == owner)) return invalidate(next->capture);
    return per_thread.capture ? invalidate(per_thread.capture) : 0;
}

int capture_allows_setup(void) { return capture_mode == RELAXED ? 0 : refuse_during_capture(NULL); }

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return 0;
}

static int wait_for_gpu(void) {
    census.waits++;
    idle_since_ns = latest_ns;
    if (gate_is_closed()) misuse(0, "the host waits behind the closed gate");
    while (context_now()->hung) pause();
    return context_now()->fault;
}

int cuCtxSynchronize(void) {
    ENTER_CONTEXT;
    CHECK(refuse_during_capture(context_now()));
    return wait_for_gpu();
}

int cuStreamSynchronize(void *handle) {
    ENTER_CONTEXT;
    stream *queue;
    CHECK(find(handle, &queue));
    CHECK(queue->capture ? invalidate(queue->capture) : capture_allows_setup());
    return wait_for_gpu();
}

int cuStreamCreate(stream **made, unsigned flags) {
    ENTER_CONTEXT;
    (void)flags;
    stream *place = streams;
    while (place < streams + MAX_STREAMS && place->id) place++;
    if (place == streams + MAX_STREAMS) return OUT_OF_MEMORY;
    *place = (stream){.id = ++last_id, .owner = context_now()};
    *made = place;
    census.streams++;
    return 0;
}

int cuStreamDestroy_v2(void *handle) {
    ENTER_CONTEXT;
    stream *ended;
    CHECK(find(handle, &ended));
    *ended = (stream){0};
    census.streams--;
    return 0;
}

void streams_drop(const context *owner) {
    for (stream *next = streams; next < streams + MAX_STREAMS; next++) {
        census.streams -= next->owner == owner;
        if (next->owner == owner) *next = (stream){0};
    }
    for (event *next = events; next < events + MAX_EVENTS; next++) {
        census.events -= next->owner == owner;
        if (next->owner == owner) *next = (event){0};
    }
    gate.opened = NULL;
}

int cuStreamGetId(void *handle, unsigned long long *id) {
    ENTER_CONTEXT;
    stream *queue;
    CHECK(find(handle, &queue));
    *id = queue->id;
    return queue->capture ? invalidate(queue->capture) : 0;
}

int cuStreamIsCapturing(void *handle, int *status) {
    ENTER_CONTEXT;
    stream *queue;
    CHECK(find(handle, &queue));
    *status = queue->capture ? 1 + queue->capture->invalidated : 0;
    return 0;
}

int cuStreamBeginCapture_v2(void *handle, int mode) {
    ENTER_CONTEXT;
    (void)mode;
    stream *queue;
    CHECK(find(handle, &queue));
    if (queue == &legacy || queue->capture) return STREAM_CAPTURE_UNSUPPORTED;
    queue->capture = calloc(1, sizeof *queue->capture);
    return queue->capture ? 0 : OUT_OF_MEMORY;
}

int cuGraphDestroy(graph *ended) {
    free(ended->items);
    free(ended);
    return 0;
}

int cuStreamEndCapture(void *handle, graph **captured) {
    ENTER_CONTEXT;
    stream *queue;
    CHECK(find(handle, &queue));
    *captured = queue->capture;
    queue->capture = NULL;
    if (!*captured) return INVALID_VALUE;
    for (stream *next = streams; next < streams + MAX_STREAMS; next++) {
        if (next->capture != *captured) continue;
        if (next->has_forked) invalidate(*captured);
        next->capture = NULL;
    }
    if (!(*captured)->invalidated) return 0;
    cuGraphDestroy(*captured);
    *captured = NULL;
    return STREAM_CAPTURE_INVALIDATED;
}

/* An executable graph is the graph itself, and lives as long. */
int cuGraphInstantiateWithFlags(graph **executable, graph *captured, unsigned long long flags) {
    ENTER_CONTEXT;
    (void)flags;
    *executable = captured;
    return 0;
}

int cuGraphExecDestroy(graph *executable) { return executable ? 0 : INVALID_VALUE; }

int cuGraphLaunch(const graph *executable, void *handle) {
    ENTER_CONTEXT;
    for (work *item = executable->items; item < executable->items + executable->count; item++) {
        item->is_only_timed = gate_is_closed();
        CHECK(stream_queue(item, handle));
    }
    return 0;
}

int cuEventCreate(event **made, unsigned flags) {
    ENTER_CONTEXT;
    (void)flags;
    event *place = events;
    while (place < events + MAX_EVENTS && place->owner) place++;
    if (place == events + MAX_EVENTS) return OUT_OF_MEMORY;
    *place = (event){.owner = context_now()};
    *made = place;
    census.events++;
    return 0;
}

int cuEventDestroy_v2(event *ended) {
    ENTER_CONTEXT;
    *ended = (event){0};
    census.events--;
    return 0;
}

int cuEventRecord(event *mark, void *handle) {
    ENTER_CONTEXT;
    stream *queue;
    CHECK(find(handle, &queue));
    wait_for_host(queue);
    mark->reached = queue->reached;
    mark->captured_on = queue->capture ? queue : NULL;
    return 0;
}

int cuStreamWaitEvent(void *handle, const event *mark, unsigned flags) {
    ENTER_CONTEXT;
    stream *queue, *source = mark->captured_on;
    CHECK(find(handle, &queue));
    if (flags || mark->owner != context_now()) return misuse(INVALID_HANDLE, "no such event");
    if (source && source->capture == queue->capture) source->has_forked = false;
    if (source && !queue->capture) {
        queue->capture = source->capture;
        queue->has_forked = true;
    }
    queue->reached.ns = later(queue->reached.ns, mark->reached.ns);
    for (int i = 0; i < FAKE_MAX_STREAMS; i++)
        queue->reached.after[i] = (uint32_t)later(queue->reached.after[i], mark->reached.after[i]);
    return 0;
}

int cuEventElapsedTime(float *milliseconds, const event *start, const event *end) {
    ENTER_CONTEXT;
    *milliseconds = (float)(int64_t)(end->reached.ns - start->reached.ns) / 1e6f;
    return start->reached.ns && end->reached.ns ? 0 : INVALID_HANDLE;
}
