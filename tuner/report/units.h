/* Figures as a reader wants them: three digits, and a prefix that suits. */
#ifndef REPORT_UNITS_H
#define REPORT_UNITS_H

#include <stddef.h>

typedef struct phrase {
    char words[64];
} phrase;

typedef phrase wording(double value);

/* "51.2 µs", "3.40 mJ", "42.0 TFLOP/s", "2.61 TB/s", "16.8 MB", "1.18×" and "12,345". */
wording as_time, as_energy, as_flop_s, as_byte_s, as_bytes, as_ratio, as_count;

/* "12.6" for 12060. */
phrase as_cuda_version(int driver);

/* "2026-12-25 07:19" for a time in the store. */
phrase as_minute(const char *at);

/* For a round figure on an axis: "50 µs" for "50.0 µs". */
phrase without_zeros(phrase figure);

const char *plural(size_t count);

#endif
