/* Checks the headers of test_families_1d.c's specs against the CPU.
 * Usage: check_1d all | brief | large | NAME. `brief` is few calls, for a sanitizer. */
#include <math.h>
#include <stdbool.h>

#include "all_tuned.h"
#include "cases_1d.h"
#include "client.h"

enum { MARGIN = 64, UNTOUCHED = 0xa5 };

static const int widths[] = {
    [U8] = 1, [I8] = 1, [U16] = 2, [I32] = 4, [U32] = 4, [U64] = 8, [F16] = 2, [BF16] = 2, [F32] = 4, [F64] = 8};

static double decode(type of, const char *at) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } element = {0};
    memcpy(&element, at, (size_t)widths[of]);
    if (of == BF16) element.bits <<= 16;
    if (of == F16) {
        int exponent = element.bits >> 10 & 31, fraction = element.bits & 1023;
        double magnitude = exponent == 31 ? INFINITY
                           : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                          : ldexp(fraction, -24);
        return element.bits >> 15 ? -magnitude : magnitude;
    }
    if (of == I8 || of == I32) return of == I8 ? (int8_t)element.bits : (int32_t)element.bits;
    return of == F64 ? element.wide : of == F32 || of == BF16 ? element.single : (double)element.bits;
}

/* A 16-bit float must be 0 or a normal number that its type holds exactly. */
static void encode(type of, char *at, double value) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } element = {0};
    if (of == F64) element.wide = value;
    else if (of >= F16) element.single = (float)value;
    else element.bits = (uint64_t)(int64_t)value;
    if (of == BF16) element.bits >>= 16;
    if (of == F16 && value != 0)
        element.bits = (element.bits >> 16 & 0x8000) | (((element.bits & 0x7fffffff) >> 13) - (112 << 10));
    memcpy(at, &element, (size_t)widths[of]);
}

/* One call's buffers, each between two margins, and what they must hold afterwards. */
typedef struct call {
    const example *of;
    int64_t n;
    int count;
    int64_t lengths[MOST_BUFFERS];
    size_t bytes[MOST_BUFFERS], starts[MOST_BUFFERS];
    char *allocations[MOST_BUFFERS], *images[MOST_BUFFERS];
    void *pointers[MOST_BUFFERS];
    double *values[MOST_BUFFERS];
    bool in_place;
} call;

typedef enum spread { UNIFORM, SKEWED, CONSTANT } spread;

static double draw(const operand *from, spread how) {
    double unit = how == CONSTANT ? 0.6 : drand48();
    if (how == SKEWED) unit = pow(unit, 8);
    return from->low + from->step * floor(unit * (round((from->high - from->low) / from->step) + 1));
}

static void reset(const call *c) {
    for (int k = 0; k < c->count; k++) CUDA(cuMemcpyHtoD_v2, AS(c->allocations[k]), AS(c->images[k]), c->bytes[k]);
    CUDA(cuCtxSynchronize, 0);
}

/* Buffer k starts `offset` * (k + 1) elements off alignment. */
static call make_call(const example *of, int64_t n, int offset, spread how) {
    call c = {.of = of, .n = n};
    for (int k = 0; k < MOST_BUFFERS && of->operands[k].of; c.count = ++k) {
        const operand *buffer = &of->operands[k];
        size_t width = (size_t)widths[buffer->of];
        c.lengths[k] = buffer->length ? buffer->length : n;
        c.starts[k] = MARGIN + width * (size_t)(offset * (k + 1));
        c.bytes[k] = c.starts[k] + width * (size_t)c.lengths[k] + MARGIN;
        c.images[k] = malloc(c.bytes[k]);
        c.values[k] = calloc((size_t)c.lengths[k] + 1, sizeof(double));
        REQUIRE(c.images[k] && c.values[k]);
        memset(c.images[k], UNTOUCHED, c.bytes[k]);
        for (int64_t i = 0; buffer->step && i < c.lengths[k]; i++) {
            char *element = c.images[k] + c.starts[k] + width * (size_t)i;
            encode(buffer->of, element, draw(buffer, how));
            c.values[k][i] = decode(buffer->of, element);
        }
        CUDA(cuMemAlloc_v2, AS(&c.allocations[k]), c.bytes[k]);
        c.pointers[k] = c.allocations[k] + c.starts[k];
    }
    of->compute(n, c.values);
    reset(&c);
    return c;
}

static void run(const call *c, atrt_stream stream) {
    void *const same[] = {c->pointers[0], c->pointers[0]};
    REQUIRE(c->of->run(c->n, c->in_place ? same : c->pointers, stream) == ATRT_OK);
}

static void check(const call *c) {
    CUDA(cuCtxSynchronize, 0);
    for (int k = 0; k < (c->in_place ? 1 : c->count); k++) {
        const operand *buffer = &c->of->operands[k + c->in_place];
        char *got = malloc(c->bytes[k]);
        REQUIRE(got);
        CUDA(cuMemcpyDtoH_v2, AS(got), AS(c->allocations[k]), c->bytes[k]);
        size_t end = c->bytes[k] - MARGIN;
        REQUIRE(memcmp(got, c->images[k], c->starts[k]) == 0 && memcmp(got + end, c->images[k] + end, MARGIN) == 0);
        for (int64_t i = 0; i < c->lengths[k]; i++) {
            double value = decode(buffer->of, got + c->starts[k] + widths[buffer->of] * i),
                   wanted = c->values[k + c->in_place][i];
            if (value == wanted || fabs(value - wanted) < buffer->tolerance * fabs(wanted)) continue;
            fprintf(stderr, "%s, n = %lld: element %lld of buffer %d is %.17g, and should be %.17g\n", c->of->name,
                    (long long)c->n, (long long)i, k, value, wanted);
            exit(1);
        }
        free(got);
    }
}

static void destroy(const call *c) {
    for (int k = 0; k < c->count; k++) {
        CUDA(cuMemFree_v2, AS(c->allocations[k]));
        free(c->images[k]);
        free(c->values[k]);
    }
}

static void check_size(const example *of, int64_t n, int offset, spread how) {
    call c = make_call(of, n, offset, how);
    run(&c, NULL);
    check(&c);
    if (of->runs_in_place) {
        reset(&c);
        c.in_place = true;
        run(&c, NULL);
        check(&c);
    }
    destroy(&c);
}

/* Calls of different sizes follow each other on each of two streams, with no wait in between. */
static void check_streams(const example *of) {
    atrt_stream streams[] = {new_stream(), new_stream()};
    call calls[6];
    for (int i = 0; i < 6; i++) calls[i] = make_call(of, i % 3 == 1 ? 30011 : 200003 - 4099 * i, 0, UNIFORM);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 6; i++) reset(&calls[i]);
        for (int i = 0; i < 6; i++) run(&calls[i], streams[i % 2]);
        for (int i = 0; i < 6; i++) check(&calls[i]);
    }
    for (int i = 0; i < 6; i++) destroy(&calls[i]);
}

static void check_graph(const example *of) {
    call c = make_call(of, 100003, 0, UNIFORM);
    atrt_stream stream = new_stream();
    void *graph, *replay;
    run(&c, stream);
    check(&c);
    CUDA(cuStreamBeginCapture_v2, AS(stream), 0);
    run(&c, stream);
    CUDA(cuStreamEndCapture, AS(stream), AS(&graph));
    CUDA(cuGraphInstantiateWithFlags, AS(&replay), AS(graph), 0);
    for (int i = 0; i < 3; i++) {
        reset(&c);
        CUDA(cuGraphLaunch, AS(replay), AS(stream));
        check(&c);
    }
    destroy(&c);
}

static void check_same_bits(const example *of) {
    call c = make_call(of, 3000017, 0, UNIFORM);
    uint32_t first = 0, later = 0;
    for (int i = 0; i < 50; i++) {
        run(&c, NULL);
        CUDA(cuMemcpyDtoH_v2, AS(i ? &later : &first), AS(c.pointers[1]), sizeof first);
        REQUIRE(i == 0 || later == first);
    }
    check(&c);
    destroy(&c);
}

static void check_example(const example *of, bool brief) {
    static const int64_t sizes[] = {0, 1, 2, 3, 17, 127, 1021, 4096, 8191, 16384, 16411, 65537, 1000003};
    for (int offset = 0; offset < 2; offset++) {
        check_size(of, 70001, offset, UNIFORM);
        for (size_t i = 0; !brief && i < sizeof sizes / sizeof *sizes; i++) check_size(of, sizes[i], offset, UNIFORM);
    }
    if (brief) return;
    check_size(of, 70001, 0, SKEWED);
    check_size(of, 70001, 0, CONSTANT);
    check_streams(of);
    check_graph(of);
    if (of->run == run_roots) check_same_bits(of);
}

/* The bytes are all 1, but for a 7 near the start and a 9 past 2^31. */
static const int64_t large = (1LL << 31) + 1000003, seven_at = 5, nine_at = (1LL << 31) + 77;

static void fill_large(uint8_t *bytes) {
    CUDA(cuMemsetD8_v2, AS(bytes), 1, AS(large));
    CUDA(cuMemsetD8_v2, AS(bytes + seven_at), 7, 1);
    CUDA(cuMemsetD8_v2, AS(bytes + nine_at), 9, 1);
}

static void check_large_in_place(runner *in_place, uint8_t *bytes, bool is_scan) {
    enum { TAIL = 2000000 };
    static uint8_t tail[TAIL];
    fill_large(bytes);
    REQUIRE(in_place(large, (void *const[]){bytes, bytes}, NULL) == ATRT_OK);
    CUDA(cuMemcpyDtoH_v2, AS(tail), AS(bytes + large - TAIL), TAIL);
    for (int64_t i = large - TAIL; i < large; i++)
        REQUIRE(tail[i - (large - TAIL)] == (uint8_t)(is_scan ? i + 7 + 8 * (i >= nine_at) : i == nine_at ? 28 : 4));
}

static void check_large(void) {
    uint8_t *bytes;
    void *small = device_floats(256);
    uint64_t total;
    uint32_t counts[256];
    CUDA(cuMemAlloc_v2, AS(&bytes), AS(large));
    check_large_in_place(run_triple, bytes, false);
    check_large_in_place(run_wrapping, bytes, true);
    check_large_in_place(run_wrapping_tree, bytes, true);
    fill_large(bytes);
    REQUIRE(total_run(large, small, bytes, NULL) == ATRT_OK);
    CUDA(cuMemcpyDtoH_v2, AS(&total), AS(small), sizeof total);
    REQUIRE(total == (uint64_t)large + 14);
    REQUIRE(bytes_run(large, bytes, small, NULL) == ATRT_OK);
    CUDA(cuMemcpyDtoH_v2, AS(counts), AS(small), sizeof counts);
    for (int bin = 0; bin < 256; bin++) REQUIRE(counts[bin] == (bin == 1 ? large - 2 : bin == 7 || bin == 9));
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    open_gpu();
    bool brief = strcmp(arguments[1], "brief") == 0, checked = strcmp(arguments[1], "large") == 0;
    if (checked) check_large();
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        if (!brief && strcmp(arguments[1], "all") != 0 && strcmp(arguments[1], examples[i].name) != 0) continue;
        check_example(&examples[i], brief);
        checked = true;
    }
    REQUIRE(checked);
    return 0;
}
