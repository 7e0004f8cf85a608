#include "tuner/report/markup.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of the character at `at`, or 0 when they are not UTF-8. */
static size_t decode(const unsigned char *at, size_t left, uint32_t *point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf8 ? 4 : 0;
    if (size == 0 || size > left) return 0;
    *point = size == 1 ? *at : *at & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        *point = *point << 6 | (at[i] & 0x3fu);
    }
    return *point < least[size] || *point > 0x10ffff || (*point >= 0xd800 && *point < 0xe000) ? 0 : size;
}

static bool is_shown(uint32_t point) {
    bool controls = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool reorders = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return !controls && !reorders;
}

static const char *replacement_for(uint32_t point) {
    static const char *const replacements[] = {['\t'] = " ",     ['\n'] = " ",   ['"'] = "&quot;", ['&'] = "&amp;",
                                               ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;"};
    if (point < COUNT(replacements) && replacements[point]) return replacements[point];
    return is_shown(point) ? NULL : "\uFFFD";
}

static void escape(text *out, const char *string, size_t left) {
    while (left > 0) {
        uint32_t point = 0;
        size_t size = decode((const unsigned char *)string, left, &point);
        const char *replacement = replacement_for(size ? point : 0);
        size += size == 0;
        text_add(out, replacement ? replacement : string, replacement ? strlen(replacement) : size);
        string += size;
        left -= size;
    }
}

static void convert(text *out, const char *conversion, size_t size, va_list *values) {
    char kind = conversion[size - 1];
    const char *dot = memchr(conversion, '.', size);
    int precision = dot ? (int)strtol(dot + 1, NULL, 10) : -1;
    if (kind == 's') {
        const char *string = va_arg(*values, const char *);
        escape(out, string, dot ? strnlen(string, (size_t)precision) : strlen(string));
    } else if (kind == 'd') {
        text_print(out, "%d", va_arg(*values, int));
    } else if (kind == 'u') {
        text_print(out, "%zu", va_arg(*values, size_t));
    } else if (kind == 'f') {
        text_print(out, conversion[1] == '+' ? "%+.*f" : "%.*f", precision, va_arg(*values, double));
    } else {
        text_add(out, "%", 1);
    }
}

void markup(text *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    while (*format) {
        size_t size = *format == '%' ? 2 + strspn(format + 1, "+.0123456789z") : strcspn(format, "%");
        if (*format == '%') convert(out, format, size, &values);
        else text_add(out, format, size);
        format += size;
    }
    va_end(values);
}
