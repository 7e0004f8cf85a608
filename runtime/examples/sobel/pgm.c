#include "pgm.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* A comment counts as the line break that ends it. */
static int next_character(FILE *file) {
    int character = getc(file);
    if (character == '#')
        while (character != EOF && character != '\n' && character != '\r') character = getc(file);
    return character;
}

/* Also takes the one blank after it, for the pixels start there. Gives 0 for anything but a number below 2^31. */
static int64_t read_number(FILE *file) {
    int character = next_character(file);
    while (isspace(character)) character = next_character(file);
    int64_t number = 0;
    for (; isdigit(character) && number <= INT32_MAX; character = next_character(file))
        number = 10 * number + (character - '0');
    return isspace(character) && number <= INT32_MAX ? number : 0;
}

const char *pgm_read_header(FILE *file, pgm *image) {
    char magic[2];
    if (fread(magic, 1, 2, file) != 2 || memcmp(magic, "P5", 2) != 0)
        return ferror(file) ? strerror(errno) : "not a binary PGM file, which starts with P5";
    image->cols = read_number(file);
    image->rows = read_number(file);
    image->white = read_number(file);
    if (!image->cols || !image->rows || !image->white) return "its header lacks a positive width, height or maximum";
    return image->white > UINT8_MAX ? "it has more than 8 bits a pixel" : NULL;
}

const char *pgm_read_pixels(FILE *file, const pgm *image, uint8_t *pixels) {
    size_t count = (size_t)(image->rows * image->cols);
    if (fread(pixels, 1, count, file) == count) return NULL;
    return ferror(file) ? strerror(errno) : "it ends before its last pixel";
}

const char *pgm_write(const char *path, const pgm *image, const uint8_t *pixels) {
    FILE *file = fopen(path, "wb");
    if (!file) return strerror(errno);
    fprintf(file, "P5\n%d %d\n%d\n", (int)image->cols, (int)image->rows, (int)image->white);
    fwrite(pixels, 1, (size_t)(image->rows * image->cols), file);
    int failed = ferror(file);
    return fclose(file) != 0 || failed ? strerror(errno) : NULL;
}
