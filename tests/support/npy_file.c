#include "tests/support/npy_file.h"

#include <string.h>

#include "tests/support/support.h"

text npy_file(int version, const char *dictionary, size_t data_bytes, char filling) {
    size_t length_bytes = version == 1 ? 2 : 4, start = 8 + length_bytes;
    uint32_t length = (uint32_t)((start + strlen(dictionary) + 64) / 64 * 64 - start);
    text file = {0};
    text_print(&file, "\x93NUMPY%c%c", version, 0);
    text_add(&file, &length, length_bytes);
    text_print(&file, "%-*s\n", (int)length - 1, dictionary);
    for (size_t i = 0; i < data_bytes; i++) text_add(&file, &filling, 1);
    return file;
}

void write_npy_vector(const char *path, const char *type, size_t count, char filling) {
    text file = npy_file(1, format("{'descr': '%s', 'fortran_order': False, 'shape': (%zu,), }", type, count),
                         count * (size_t)(type[2] - '0'), filling);
    write_bytes(path, file.bytes, file.size);
    text_free(&file);
}
