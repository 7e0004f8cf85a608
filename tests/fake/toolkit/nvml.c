/* NVML's sensors, which integrate the fake driver's power over wall time. Like the real one, it ignores
 * CUDA_VISIBLE_DEVICES. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/fake/driver/fake.h"

enum { UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15 };
enum { MAX_GPUS = 8, UNSIGNED_INT = 1, POWER_INSTANT = 186 };

typedef struct gauge {
    double tick, millijoules, watts;
} gauge;

typedef struct field {
    unsigned id, scope;
    long long timestamp, latency_us;
    int type, result;
    union {
        double real;
        unsigned whole;
    } value;
} field;

static gauge gauges[MAX_GPUS];
static bool is_started;

/* Acts out a `sensor` rule for this call, and returns its error. */
static int enter(const char *name) {
    static long calls;
    /* The first few calls find the sensor. */
    const char *fault = script_effect("sensor", name, ++calls > 4 ? " reading=1 " : " reading=0 ", "does");
    if (fault && strcmp(fault, "crash") == 0) raise(SIGSEGV);
    while (fault && strcmp(fault, "hang") == 0) pause();
    return fault ? GPU_IS_LOST : 0;
}

static void refresh(gauge *own) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double tick_ms = script_number("sensor", "tick_ms", 20),
           tick = floor((1e3 * (double)time.tv_sec + (double)time.tv_nsec / 1e6) / tick_ms);
    if (tick == own->tick) return;
    own->watts = fake_watts((int)(own - gauges));
    own->millijoules += script_number("sensor", "counts", 1) * own->watts * (tick - own->tick) * tick_ms;
    own->tick = tick;
}

static int read_gauge(const char *name, const char *ability, gauge *own) {
    int error = enter(name);
    if (error || !script_setting("sensor", ability)) return error ? error : NOT_SUPPORTED;
    refresh(own);
    return 0;
}

int nvmlInit_v2(void) {
    int error = enter(__func__);
    is_started = script_setting("sensor", "counter") || script_setting("sensor", "instant") ||
                 script_setting("sensor", "usage") || script_setting("sensor", "blind");
    return error ? error : is_started ? 0 : DRIVER_NOT_LOADED;
}

const char *nvmlErrorString(int result) {
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : result == NOT_FOUND ? "Not Found" : "Unknown Error";
}

int nvmlDeviceGetHandleByUUID(const char *uuid, gauge **device) {
    int error = is_started ? enter(__func__) : UNINITIALIZED;
    for (int gpu = 0; !error && gpu < MAX_GPUS && gpu < script_number("device", "count", 1); gpu++) {
        unsigned char b[16];
        char own[48];
        fake_uuid(gpu, b);
        snprintf(own, sizeof own, "GPU-%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x", b[0],
                 b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15]);
        *device = &gauges[gpu];
        if (strcmp(own, uuid) == 0) return 0;
    }
    return error ? error : NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(gauge *device, unsigned long long *millijoules) {
    int error = read_gauge(__func__, "counter", device);
    if (!error) *millijoules = (unsigned long long)device->millijoules;
    return error;
}

int nvmlDeviceGetPowerUsage(gauge *device, unsigned *milliwatts) {
    int error = read_gauge(__func__, "usage", device);
    if (!error) *milliwatts = (unsigned)lround(1000 * device->watts);
    return error;
}

int nvmlDeviceGetFieldValues(gauge *device, int count, field *fields) {
    for (field *next = fields; next < fields + count; next++) {
        next->result = next->id == POWER_INSTANT ? read_gauge(__func__, "instant", device) : NOT_SUPPORTED;
        next->type = UNSIGNED_INT;
        next->value.whole = (unsigned)lround(1000 * device->watts);
    }
    return 0;
}
