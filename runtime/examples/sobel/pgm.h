/* Binary greyscale images (PGM, "P5") of one byte a pixel. A function returns NULL, or what went wrong. */
#ifndef PGM_H
#define PGM_H

#include <stdint.h>
#include <stdio.h>

typedef struct pgm {
    int64_t rows, cols, white;
} pgm;

/* Reading takes two steps, so that the caller chooses the kind of memory. */
const char *pgm_read_header(FILE *file, pgm *image);
const char *pgm_read_pixels(FILE *file, const pgm *image, uint8_t *pixels);

const char *pgm_write(const char *path, const pgm *image, const uint8_t *pixels);

#endif
