/* Checks a matmul header against the CPU.
 *
 *     check_matmul random COUNT    seeded shapes, each aligned and with pointers offset by one element
 *     check_matmul shape M N K     one shape in every way of calling; prints the entry that serves it
 *     check_matmul large           a C of more than 2^31 elements
 */
#include <math.h>

#include "client.h"
#include "matmul_tuned.h"

enum { MARGIN = 64 };
static const float untouched = -12345;

typedef struct matrix {
    size_t count;
    float *host, *memory, *device; /* `host` and `memory` have a margin on both sides */
} matrix;

typedef struct product {
    int64_t m, n, k;
    matrix a, b, c;
} product;

static unsigned short seed[3] = {1, 2, 3};

/* An input ends where its allocation does, so that memcheck sees a read past it. */
static matrix make_matrix(int64_t rows, int64_t columns, size_t offset, int is_output) {
    size_t count = (size_t)(rows * columns), before = MARGIN + offset,
           total = before + count + (is_output ? MARGIN : 0);
    matrix made = {count, malloc((total + 1) * sizeof(float)), NULL, NULL};
    REQUIRE(made.host);
    for (size_t i = 0; i < total; i++)
        made.host[i] = is_output ? untouched : i < before ? NAN : (float)(2 * erand48(seed) - 1);
    CUDA(cuMemAlloc_v2, AS(&made.memory), total * sizeof(float));
    upload(made.memory, made.host, total);
    made.device = made.memory + before;
    return made;
}

static float *host_elements(const matrix *of) { return of->host + (of->device - of->memory); }

/* Bit i of `offsets` moves matrix i by one element. */
static product make_product(int64_t m, int64_t n, int64_t k, unsigned offsets) {
    return (product){m,
                     n,
                     k,
                     make_matrix(m, k, offsets & 1, 0),
                     make_matrix(k, n, offsets >> 1 & 1, 0),
                     make_matrix(m, n, offsets >> 2 & 1, 1)};
}

static void check_row(const product *p, int64_t row, double *sums) {
    const float *a = host_elements(&p->a), *b = host_elements(&p->b), *c = host_elements(&p->c);
    memset(sums, 0, (size_t)p->n * sizeof *sums);
    for (int64_t k = 0; k < p->k; k++)
        for (int64_t j = 0; j < p->n; j++) sums[j] += (double)a[row * p->k + k] * b[k * p->n + j];
    /* A plain f32 sum of K such products strays by about K * 1e-8; a dropped product is about 0.25. */
    for (int64_t j = 0; j < p->n; j++) {
        if (fabs(c[row * p->n + j] - sums[j]) <= 3e-7 + 1.2e-7 * (double)p->k) continue;
        fprintf(stderr, "%ldx%ldx%ld: C[%ld,%ld] is %g, not %g\n", p->m, p->n, p->k, row, j, c[row * p->n + j],
                sums[j]);
        exit(1);
    }
}

/* Checks every row, or of a product above 2^30 multiply-adds a spread of them, and then frees it. */
static void check_product(product *p) {
    size_t before = (size_t)(p->c.device - p->c.memory), total = before + p->c.count + MARGIN;
    download(p->c.host, p->c.memory, total);
    for (size_t i = 0; i < total; i++) REQUIRE((p->c.host[i] == untouched) == (i < before || i >= before + p->c.count));
    double *sums = malloc((size_t)(p->n + 1) * sizeof *sums);
    REQUIRE(sums);
    for (int64_t row = p->m - 1; row >= 0; row -= (p->m * p->n * p->k >> 30) | 1) check_row(p, row, sums);
    free(sums);
    for (matrix *next = (matrix[]){p->a, p->b, p->c}, *end = next + 3; next < end; next++) {
        CUDA(cuMemFree_v2, AS(next->memory));
        free(next->host);
    }
}

static atrt_status run(const product *p, atrt_stream stream) {
    return matmul_run(p->m, p->n, p->k, p->a.device, p->b.device, p->c.device, stream);
}

static int64_t random_size(int64_t multiple) {
    return ((int64_t)pow(1400, sqrt(erand48(seed))) + multiple - 1) / multiple * multiple;
}

static void check_random(int count) {
    static const int64_t fixed[][3] = {{1, 1, 1}, {130, 293, 237}, {5, 7, 0},          {0, 3, 4},
                                       {4, 0, 4}, {8, 8, 0},       {1023, 1025, 1027}, {64, 64, 9000}};
    for (int i = 0; i < count; i++) {
        int64_t multiple = i % 2 ? 4 : 1, drawn[3] = {random_size(1), random_size(multiple), random_size(multiple)};
        const int64_t *dims = (size_t)i < sizeof fixed / sizeof *fixed ? fixed[i] : drawn;
        for (int pass = 0; pass < 2; pass++) {
            product p = make_product(dims[0], dims[1], dims[2], pass ? 7 - (unsigned)i / 2 % 7 : 0);
            REQUIRE(run(&p, NULL) == ATRT_OK);
            check_product(&p);
        }
    }
    printf("%d shapes are right, aligned and offset\n", count);
}

static void check_graph(int64_t m, int64_t n, int64_t k) {
    product p = make_product(m, n, k, 0);
    atrt_stream stream = new_stream();
    void *graph, *replay;
    REQUIRE(matmul_prepare(m, n, k, stream) == ATRT_OK);
    CUDA(cuStreamBeginCapture_v2, AS(stream), 0);
    REQUIRE(run(&p, stream) == ATRT_OK);
    CUDA(cuStreamEndCapture, AS(stream), AS(&graph));
    CUDA(cuGraphInstantiateWithFlags, AS(&replay), AS(graph), 0);
    for (int i = 0; i < 2; i++) CUDA(cuGraphLaunch, AS(replay), AS(stream));
    check_product(&p);
}

static void check_streams(int64_t m, int64_t n, int64_t k) {
    product p[] = {make_product(m, n, k, 0), make_product(m, n, k, 0)};
    atrt_stream streams[] = {new_stream(), new_stream()};
    for (int i = 0; i < 4; i++) REQUIRE(run(&p[i % 2], streams[i % 2]) == ATRT_OK);
    for (int i = 0; i < 2; i++) check_product(&p[i]);
}

static void check_shape(int64_t m, int64_t n, int64_t k) {
    size_t bytes;
    atrt_choice choice;
    REQUIRE(matmul_workspace(m, n, k, &bytes) == ATRT_OK);
    char *workspace = (char *)device_floats(bytes / 4 + 1) + 1;
    for (unsigned offsets = 0; offsets <= 7; offsets += 7) {
        product p = make_product(m, n, k, offsets);
        REQUIRE(matmul_describe(m, n, k, p.a.device, p.b.device, p.c.device, &choice) == ATRT_OK);
        printf("%s\n", choice.summary);
        REQUIRE(matmul_run_in(m, n, k, p.a.device, p.b.device, p.c.device, workspace, bytes, NULL) == ATRT_OK);
        check_product(&p);
    }
    if (getenv("ONE_CALL")) return;
    check_graph(m, n, k);
    check_streams(m, n, k);
}

static void check_large(void) {
    enum { SIDE = 46344, DEPTH = 4 };
    matrix a = make_matrix(SIDE, DEPTH, 0, 0), b = make_matrix(DEPTH, SIDE, 0, 0);
    float *c = device_floats((size_t)SIDE * SIDE), *last = malloc(SIDE * sizeof *last);
    double *sums = malloc(SIDE * sizeof *sums);
    REQUIRE(last && sums && matmul_run(SIDE, SIDE, DEPTH, a.device, b.device, c, NULL) == ATRT_OK);
    download(last, c + (size_t)(SIDE - 1) * SIDE, SIDE);
    a.device += (size_t)(SIDE - 1) * DEPTH;
    check_row(&(product){1, SIDE, DEPTH, a, b, {SIDE, last, c, c}}, 0, sums);
    free(a.host);
    free(b.host);
    free(last);
    free(sums);
}

int main(int count, char **arguments) {
    int64_t numbers[3] = {0};
    REQUIRE(count >= 2 && count <= 5);
    for (int i = 2; i < count; i++) numbers[i - 2] = strtol(arguments[i], NULL, 10);
    open_gpu();
    if (strcmp(arguments[1], "random") == 0) check_random((int)numbers[0]);
    else if (strcmp(arguments[1], "shape") == 0) check_shape(numbers[0], numbers[1], numbers[2]);
    else check_large();
    matmul_release();
    return 0;
}
