/* Checks a transpose, stencil or conv2d header against the CPU, bit for bit. The test writes case.h, which describes
 * the spec, and body.h for a stencil.
 *
 *     check_image random COUNT            seeded shapes, each aligned and with pointers offset by one element
 *     check_image shape ROWS COLS STEPS   one shape in every way of calling; prints the entry that serves it
 *     check_image large                   the last corner of an image of more than 2^31 elements
 */
#include <math.h>

#include "case.h"
#include "client.h"
#include "image_tuned.h"

enum { MARGIN = 256, UNTOUCHED = 0xee };
enum boundary { keep, zero, clamp };

typedef struct type {
    size_t bytes;
    int precision; /* 0 for an integer */
    double lowest, highest;
} type;

#define f16 ((type){2, 11, 0, 0})
#define f32 ((type){4, 24, 0, 0})
#define f64 ((type){8, 53, 0, 0})
#define u8 ((type){1, 0, 0, 255})
#define u16 ((type){2, 0, 0, 65535})
#define i16 ((type){2, 0, -32768, 32767})

typedef struct image {
    type of;
    int64_t rows, cols, pitch;
    double *values; /* without padding */
    size_t before, bytes;
    char *memory, *device;
} image;

typedef struct job {
    int64_t steps;
    image in, out;
    float weights[17 * 17], *device_weights;
} job;

static unsigned short seed[3] = {1, 2, 3};

static double half_step(double value) { return ldexp(1, (value == 0 || ilogb(value) < -14 ? -14 : ilogb(value)) - 10); }

static double rounded(type to, double value) {
    if (!to.precision) return fmin(fmax(nearbyint(value), to.lowest), to.highest);
    if (to.bytes == 2) return nearbyint(value / half_step(value)) * half_step(value);
    return to.bytes == 4 ? (double)(float)value : value;
}

static void encode(type as, double value, char *to) {
    float single = (float)value;
    int64_t bits = (int64_t)value;
    if (as.precision == 11)
        bits = (signbit(value) ? 0x8000 : 0) + (ilogb(half_step(value)) + 24) * 1024 +
               (int64_t)(fabs(value) / half_step(value));
    memcpy(to, as.precision == 53 ? (void *)&value : as.precision == 24 ? (void *)&single : (void *)&bits, as.bytes);
}

/* The allocation as it should be: the values, with UNTOUCHED in the margins and between the rows. */
static char *lay_out(const image *of, const double *values) {
    char *bytes = malloc(of->bytes);
    REQUIRE(bytes);
    memset(bytes, UNTOUCHED, of->bytes);
    for (int64_t i = 0; values && i < of->rows * of->cols; i++)
        encode(of->of, values[i],
               bytes + of->before + (size_t)(i / of->cols * of->pitch + i % of->cols) * of->of.bytes);
    return bytes;
}

/* An input ends where its allocation does, so that memcheck sees a read past it. */
static image make_image(type of, int64_t rows, int64_t cols, int64_t padding, size_t offset, int is_output) {
    image made = {of,
                  rows,
                  cols,
                  cols + (PITCHED ? padding : 0),
                  calloc((size_t)(rows * cols + 1), sizeof(double)),
                  MARGIN + offset * of.bytes,
                  0,
                  NULL,
                  NULL};
    REQUIRE(made.values);
    made.bytes = made.before + (rows && cols ? (size_t)((rows - 1) * made.pitch + cols) * of.bytes : 0) +
                 (is_output ? MARGIN : 0);
    for (int64_t i = 0; !is_output && i < rows * cols; i++) made.values[i] = rounded(of, 255 * erand48(seed));
    char *bytes = lay_out(&made, is_output ? NULL : made.values);
    CUDA(cuMemAlloc_v2, AS(&made.memory), made.bytes);
    CUDA(cuMemcpyHtoD_v2, AS(made.memory), AS(bytes), made.bytes);
    free(bytes);
    made.device = made.memory + made.before;
    return made;
}

static inline double pixel(const image *from, const double *values, int64_t y, int64_t x) {
    int64_t row = y < 0             ? 0
                  : y >= from->rows ? from->rows - 1
                                    : y,
            col = x < 0             ? 0
                  : x >= from->cols ? from->cols - 1
                                    : x;
    return BOUNDARY == zero && (row != y || col != x) ? 0 : values[row * from->cols + col];
}

#if defined TRANSPOSE
#define STEPS(j)
#define ARGS(j) (void *)(j)->in.device, (void *)(j)->out.device
static void solve(job *j) {
    for (int64_t row = 0; row < j->in.rows; row++)
        for (int64_t col = 0; col < j->in.cols; col++)
            j->out.values[col * j->in.rows + row] = pixel(&j->in, j->in.values, row, col);
}
#elif defined STENCIL
#define STEPS(j) , (j)->steps
#define ARGS(j) (void *)(j)->in.device, (void *)(j)->out.device, GAIN
#define at(dy, dx) (REAL) pixel(&j->in, previous, row + (dy), col + (dx))
static void solve(job *j) {
    int64_t rows = j->in.rows, cols = j->in.cols;
    double *previous = j->in.values;
    const float gain = GAIN;
    for (int64_t i = 0; i < rows * cols; i++) j->out.values[i] = rounded(OUT, previous[i]);
    for (int64_t step = 0; step < j->steps; step++) {
        for (int64_t row = 0; row < rows; row++)
            for (int64_t col = 0; col < cols; col++) {
                REAL out = at(0, 0);
                if (BOUNDARY != keep ||
                    (row >= RADIUS && col >= RADIUS && row < rows - RADIUS && col < cols - RADIUS)) {
#include "body.h"
                }
                j->out.values[row * cols + col] = rounded(OUT, out);
            }
        memcpy(previous, j->out.values, (size_t)(rows * cols) * sizeof *previous);
    }
}
#else
#define STEPS(j)
#define ARGS(j) (void *)(j)->in.device, (j)->device_weights, (void *)(j)->out.device
static void solve(job *j) {
    for (int64_t row = 0; row < j->in.rows; row++)
        for (int64_t col = 0; col < j->in.cols; col++) {
            float sum = 0;
            for (int y = 0; y < FILTER_ROWS; y++)
                for (int x = 0; x < FILTER_COLS; x++)
                    sum = fmaf(j->weights[y * FILTER_COLS + x],
                               (float)pixel(&j->in, j->in.values, row + y - FILTER_ROWS / 2, col + x - FILTER_COLS / 2),
                               sum);
            j->out.values[row * j->in.cols + col] = rounded(OUT, sum);
        }
}
#endif

#if PITCHED
#define DIMS(j) (j)->in.rows, (j)->in.cols STEPS(j), (j)->in.pitch, (j)->out.pitch
#else
#define DIMS(j) (j)->in.rows, (j)->in.cols STEPS(j)
#endif

/* Bit 0 of `offsets` moves the input by one element, and bit 1 the output. */
static job make_job(int64_t rows, int64_t cols, int64_t steps, int64_t padding, unsigned offsets) {
    job made = {.steps = steps, .in = make_image(IN, rows, cols, padding, offsets & 1, 0)};
#ifdef TRANSPOSE
    made.out = make_image(OUT, cols, rows, 3 * padding, offsets >> 1, 1);
#else
    made.out = make_image(OUT, rows, cols, 3 * padding, offsets >> 1, 1);
#endif
    /* Each job has weights of its own. They add up to a half, and vary enough to saturate both ways. */
    enum { TAPS = FILTER_ROWS * FILTER_COLS };
    double total = 0;
    for (int i = 0; i < TAPS; i++) total += made.weights[i] = (float)((erand48(seed) - 0.5) * 4 / sqrt(TAPS));
    for (int i = 0; i < TAPS; i++) made.weights[i] += (float)((0.5 - total) / TAPS);
    CUDA(cuMemAlloc_v2, AS(&made.device_weights), TAPS * sizeof(float));
    upload(made.device_weights, made.weights, TAPS);
    return made;
}

static void free_job(job *j) {
    CUDA(cuMemFree_v2, AS(j->in.memory));
    CUDA(cuMemFree_v2, AS(j->out.memory));
    CUDA(cuMemFree_v2, AS(j->device_weights));
    free(j->in.values);
    free(j->out.values);
}

static void check_job(job *j) {
    const image *out = &j->out;
    solve(j);
    char *wanted = lay_out(out, out->values), *got = lay_out(out, NULL);
    CUDA(cuCtxSynchronize, 0);
    CUDA(cuMemcpyDtoH_v2, AS(got), AS(out->memory), out->bytes);
    for (size_t i = 0; i < out->bytes; i++) {
        if (got[i] == wanted[i]) continue;
        int64_t index = ((int64_t)i - (int64_t)out->before) / (int64_t)out->of.bytes, pitch = out->pitch + !out->pitch;
        atrt_choice choice;
        REQUIRE(image_describe(DIMS(j), ARGS(j), &choice) == ATRT_OK);
        fprintf(stderr, "%ldx%ld, %ld steps: out[%ld, %ld] has the byte %#x, not %#x (%s)\n", j->in.rows, j->in.cols,
                j->steps, index / pitch, index % pitch, got[i] & 255, wanted[i] & 255, choice.summary);
        exit(1);
    }
    free(wanted);
    free(got);
    free_job(j);
}

static atrt_status run(const job *j, atrt_stream stream) { return image_run(DIMS(j), ARGS(j), stream); }

static int64_t random_size(int64_t multiple) {
    return ((int64_t)pow(400, sqrt(erand48(seed))) + multiple - 1) / multiple * multiple;
}

static void check_random(int count) {
    static const int64_t fixed[][3] = {{1, 1, 1},   {1, 16, 13},  {0, 3, 1},     {4, 0, 2}, {131, 293, 2},
                                       {32, 48, 0}, {1, 1031, 3}, {1031, 1, 13}, {2, 2, 14}};
    for (int i = 0; i < count; i++) {
        int64_t multiple = i % 2 ? 16 : 1;
        int64_t drawn[3] = {random_size(i % 4 == 1 ? 16 : 1), random_size(multiple), i % 3 ? 8 + i % 9 : 1};
        const int64_t *dims = (size_t)i < sizeof fixed / sizeof *fixed ? fixed[i] : drawn;
        for (int pass = 0; pass < 2; pass++) {
            job j = make_job(dims[0], dims[1], dims[2], multiple * (i % 5), pass ? 1 + (unsigned)i / 2 % 3 : 0);
            REQUIRE(run(&j, NULL) == ATRT_OK);
            check_job(&j);
        }
    }
    printf("%d shapes are right, aligned and offset\n", count);
}

static void check_graph(job j) {
    atrt_stream stream = new_stream();
    void *graph, *replay;
    REQUIRE(image_prepare(DIMS(&j), stream) == ATRT_OK);
    CUDA(cuStreamBeginCapture_v2, AS(stream), 0);
    REQUIRE(run(&j, stream) == ATRT_OK);
    CUDA(cuStreamEndCapture, AS(stream), AS(&graph));
    CUDA(cuGraphInstantiateWithFlags, AS(&replay), AS(graph), 0);
    for (int i = 0; i < 2; i++) CUDA(cuGraphLaunch, AS(replay), AS(stream));
    check_job(&j);
}

static void check_shape(int64_t rows, int64_t cols, int64_t steps) {
    for (unsigned offsets = 0; offsets <= 3; offsets += 3) {
        job j = make_job(rows, cols, steps, 16, offsets);
        size_t bytes;
        atrt_choice choice;
        REQUIRE(image_workspace(DIMS(&j), &bytes) == ATRT_OK);
        REQUIRE(bytes <= (steps > 1 ? j.out.bytes + 1024 : 0));
        REQUIRE(image_describe(DIMS(&j), ARGS(&j), &choice) == ATRT_OK);
        printf("%s\n", choice.summary);
        REQUIRE(image_run_in(DIMS(&j), ARGS(&j), (char *)device_floats(bytes / 4 + 1) + 1, bytes, NULL) == ATRT_OK);
        job narrow = j;
        narrow.in.pitch = cols - 1;
        REQUIRE(!PITCHED || run(&narrow, NULL) != ATRT_OK);
        check_job(&j);
    }
    if (getenv("ONE_CALL")) return;
    check_graph(make_job(rows, cols, steps, 16, 0));
    job pair[] = {make_job(rows, cols, steps, 16, 0), make_job(rows, cols, steps, 16, 0)};
    atrt_stream streams[] = {new_stream(), new_stream()};
    for (int i = 0; i < 4; i++) REQUIRE(run(&pair[i % 2], streams[i % 2]) == ATRT_OK);
    for (int i = 0; i < 2; i++) check_job(&pair[i]);
}

/* A small job's input goes into the last corner. Away from its first rows and columns, the answer is the same. SIDE -
 * CORNER is a multiple of 6, because the tests' body reads row % 3 and col % 2. */
static void check_large(void) {
    enum { SIDE = 46416, CORNER = 96, SPOILED = 56 };
    job small = make_job(CORNER, CORNER, 13, 0, 0), large = small;
    for (image *next = &large.in; next; next = next == &large.in ? &large.out : NULL) {
        next->rows = next->cols = next->pitch = SIDE;
        CUDA(cuMemAlloc_v2, AS(&next->device), (size_t)SIDE * SIDE * next->of.bytes);
        CUDA(cuMemsetD8_v2, AS(next->device), 0, (size_t)SIDE * SIDE * next->of.bytes);
    }
    size_t first = (size_t)(SIDE - CORNER) * (SIDE + 1), in_bytes = IN.bytes, out_bytes = OUT.bytes;
    for (size_t row = 0; row < CORNER; row++)
        CUDA(cuMemcpyDtoD_v2, AS(large.in.device + (first + row * SIDE) * in_bytes),
             AS(small.in.device + row * CORNER * in_bytes), CORNER * in_bytes);
    REQUIRE(run(&large, NULL) == ATRT_OK);
    solve(&small);
    char *wanted = lay_out(&small.out, small.out.values), got[CORNER * sizeof(double)];
    for (size_t row = SPOILED; row < CORNER; row++) {
        size_t bytes = (CORNER - SPOILED) * out_bytes;
        CUDA(cuMemcpyDtoH_v2, AS(got), AS(large.out.device + (first + row * SIDE + SPOILED) * out_bytes), bytes);
        REQUIRE(memcmp(got, wanted + small.out.before + (row * CORNER + SPOILED) * out_bytes, bytes) == 0);
    }
    free(wanted);
    free_job(&small);
}

int main(int count, char **arguments) {
    run_check(count, arguments, check_random, check_shape, check_large);
    image_release();
    return 0;
}
