/* Checks a header of matmul with `math: split`, quantised weights or fp8 against the CPU. Its layout is nt, and it is
 * built with gen/base/types.c and the macros below. The arguments are triples of M, N and K. */
#include <math.h>

#include "client.h"
#include "gen/base/types.h"
#include "matmul_tuned.h"

#ifndef IN
#define IN TYPE_F32
#endif
/* Of a quantised weight. A GROUP of 0 is a whole channel. */
#ifndef BITS
#define BITS 0
#endif
#ifndef GROUP
#define GROUP 0
#endif
#ifndef ZEROS
#define ZEROS 0
#endif

/* All but the first two need the range of f32. */
typedef enum data_kind { SIGNED, POSITIVE, SCALED, NOT_FINITE } data_kind;

typedef struct product {
    int64_t m, n, k;
    double *a, *b;
    void *device_a, *device_b;
} product;

static unsigned short seed[3] = {1, 2, 3};

static void *on_device(const void *bytes, size_t size) {
    void *memory;
    CUDA(cuMemAlloc_v2, AS(&memory), size + !size);
    if (bytes && size) CUDA(cuMemcpyHtoD_v2, AS(memory), AS(bytes), size);
    CUDA(cuCtxSynchronize, 0);
    return memory;
}

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    if (IN == TYPE_F32) memcpy(&bits, &(float){(float)value}, sizeof(float));
    else REQUIRE(type_encode(IN, value, &bits));
    return bits;
}

static void *make_floats(double *values, int64_t lines, int64_t length, data_kind kind) {
    size_t size = (size_t)types[IN].bytes;
    char *bytes = malloc((size_t)(lines * length) * size + 1);
    for (int64_t line = 0; line < lines; line++) {
        double scale = kind == SCALED ? ldexp(1, (int)(nrand48(seed) % 121) - 60) : 1;
        for (int64_t i = line * length; i < (line + 1) * length; i++) {
            static const double rare[] = {INFINITY, -INFINITY, NAN, 0, 0x1p-70};
            double value = scale * (kind == POSITIVE ? erand48(seed) : 2 * erand48(seed) - 1);
            if (kind == NOT_FINITE && i % length < 2 && nrand48(seed) % 2) value = rare[nrand48(seed) % 5];
            uint64_t bits = bits_of(value);
            memcpy(bytes + (size_t)i * size, &bits, size);
            values[i] = type_decode(IN, bits);
        }
    }
    void *memory = on_device(bytes, (size_t)(lines * length) * size);
    free(bytes);
    return memory;
}

#if BITS
/* Random integers of BITS bits, each row starting on a byte. */
static void *make_integers(double *values, int64_t rows, int64_t length) {
    int64_t pitch = (length * BITS + 7) / 8;
    uint8_t *bytes = malloc((size_t)(rows * pitch) + 1);
    for (int64_t i = 0; i < rows * pitch; i++) bytes[i] = (uint8_t)nrand48(seed);
    for (int64_t i = 0; i < rows * length; i++) {
        uint8_t byte = bytes[i / length * pitch + i % length * BITS / 8];
        values[i] = BITS == 8 ? (int8_t)byte : byte >> i % length % 2 * 4 & 15;
    }
    void *memory = on_device(bytes, (size_t)(rows * pitch));
    free(bytes);
    return memory;
}

static void *make_weights(double *values, int64_t n, int64_t k) {
    int64_t group = GROUP ? GROUP : k + !k, groups = k / group;
    double *scales = malloc((size_t)(2 * n * groups + 1) * sizeof *scales), *zeros = scales + n * groups;
    void *given[] = {make_integers(values, n, k), make_floats(scales, n, groups, SIGNED),
                     make_integers(zeros, n, groups)};
    for (int64_t i = 0; i < n * k; i++) {
        double zero = ZEROS ? zeros[i / group] : 8 * (BITS == 4);
        values[i] = type_decode(IN, bits_of((values[i] - zero) * scales[i / group]));
    }
    size_t bytes;
    REQUIRE(matmul_packed_size(n, k, &bytes) == ATRT_OK);
    char *packed = on_device(NULL, bytes);
#if ZEROS
#define GIVEN given[0], given[1], given[2]
#else
#define GIVEN given[0], given[1]
#endif
    REQUIRE(!bytes || matmul_pack(n, k, GIVEN, NULL, NULL) == ATRT_ERROR_ARGUMENT);
    REQUIRE(!bytes || matmul_pack(n, k, GIVEN, packed + 2, NULL) == ATRT_ERROR_UNSUPPORTED);
    REQUIRE(!GROUP || matmul_packed_size(n, k + 8, &bytes) == ATRT_ERROR_UNSUPPORTED);
    REQUIRE(!GROUP || matmul_pack(n, k + 8, GIVEN, packed, NULL) == ATRT_ERROR_UNSUPPORTED);
    REQUIRE(!GROUP || matmul_workspace(1, n, k + 8, &bytes) == ATRT_ERROR_UNSUPPORTED);
    REQUIRE(matmul_pack(n, k, GIVEN, packed, NULL) == ATRT_OK);
    CUDA(cuCtxSynchronize, 0);
    for (int i = 0; i < 3; i++) CUDA(cuMemFree_v2, AS(given[i]));
    free(scales);
    return packed;
}
#endif

enum { LONG_SUM = 2048 };

/* Errors count as shares of the norm of a sum's terms. Split must stay within twice the error of a plain f32 sum, and
 * within half of it on a long one, where a library would divide K. */
static void compare(const product *p, const float *got, data_kind kind) {
    double error = 0, plain_error = 0, worst = 0;
    for (int64_t i = 0; i < p->m * p->n; i++) {
        const double *a = p->a + i / p->n * p->k, *b = p->b + i % p->n * p->k;
        double sum = 0, squares = 0x1p-1000;
        float plain = 0;
        for (int64_t k = 0; k < p->k; k++) {
            sum += a[k] * b[k];
            squares += a[k] * b[k] * a[k] * b[k];
            plain = (float)(a[k] * b[k] + plain);
        }
        if (!isfinite(sum)) {
            REQUIRE(isnan(sum) ? isnan(got[i]) : got[i] == sum);
            continue;
        }
        REQUIRE(isfinite(got[i]));
        error += pow(got[i] - sum, 2) / squares;
        plain_error += pow(plain - sum, 2) / squares;
        worst = fmax(worst, fabs(got[i] - sum) / (sqrt(squares) + fabs(sum)));
    }
    printf("%ldx%ldx%ld, data %d: the worst error is %.2g", p->m, p->n, p->k, kind, worst);
    /* A plain sum of narrower products is often exact, and so no yardstick. */
    if (IN == TYPE_F32 && plain_error > 0)
        printf(", and the mean %.2f of a plain f32 sum's", sqrt(error / plain_error));
    printf("\n");
    REQUIRE(worst <= (types[IN].bytes == 1 ? 4e-3 : 1e-6 * sqrt((double)p->k + 16)));
    REQUIRE(IN != TYPE_F32 || p->m * p->n < 100 || error <= (p->k < LONG_SUM ? 4 : 0.25) * plain_error);
}

static void check_shape(int64_t m, int64_t n, int64_t k, data_kind kind) {
    size_t bytes = (size_t)(m * n) * sizeof(float), scratch;
    product p = {.m = m, .n = n, .k = k, .a = malloc((size_t)((m + n) * k + 1) * sizeof(double))};
    p.b = p.a + m * k;
    p.device_a = make_floats(p.a, m, k, kind);
#if BITS
    p.device_b = make_weights(p.b, n, k);
#else
    p.device_b = make_floats(p.b, n, k, kind);
#endif
    float *c = on_device(NULL, bytes), *got = malloc(2 * bytes + 1);
    for (int run = 0; run < (kind == SIGNED ? 2 : 1); run++) {
        REQUIRE(matmul_run(m, n, k, p.device_a, p.device_b, c, NULL) == ATRT_OK);
        download(got + run * m * n, c, (size_t)(m * n));
        REQUIRE(memcmp(got, got + run * m * n, bytes) == 0);
    }
    atrt_choice choice;
    REQUIRE(matmul_describe(m, n, k, p.device_a, p.device_b, c, &choice) == ATRT_OK);
    if (kind == SIGNED) puts(choice.summary);
    REQUIRE(matmul_workspace(m, n, k, &scratch) == ATRT_OK);
    REQUIRE(IN != TYPE_F32 || !strstr(choice.config, "mma") || scratch <= 2 * (size_t)((m + n) * k) * sizeof(float));
    compare(&p, got, kind);
    CUDA(cuMemFree_v2, AS(p.device_a));
    CUDA(cuMemFree_v2, AS(p.device_b));
    CUDA(cuMemFree_v2, AS(c));
    free(p.a);
    free(got);
}

int main(int count, char **arguments) {
    open_gpu();
    for (int i = 1; i + 2 < count; i += 3)
        for (data_kind kind = SIGNED; kind <= (IN == TYPE_F32 ? NOT_FINITE : SIGNED); kind++)
            check_shape(strtol(arguments[i], NULL, 10), strtol(arguments[i + 1], NULL, 10),
                        strtol(arguments[i + 2], NULL, 10), kind);
}
