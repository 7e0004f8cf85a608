#include "tuner/report/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static phrase three_digits(double value, const char *prefix, const char *unit) {
    phrase made;
    int decimals = value < 9.995 ? 2 : value < 99.95;
    if (value >= 1e6 || (value > 0 && value < 0.095))
        snprintf(made.words, sizeof made.words, "%.2g%s%s", value, prefix, unit);
    else snprintf(made.words, sizeof made.words, "%.*f%s%s", decimals, value, prefix, unit);
    return made;
}

/* The prefix is for at most 1000 to the power `highest`. */
static phrase with_prefix(double value, const char *unit, int highest) {
    static const char *const prefixes[] = {" n", " µ", " m", " ", " k", " M", " G", " T", " P"};
    enum { NONE = 3 };
    int power = value > 0 ? (int)fmin(fmax(floor(log10(value / 0.9995) / 3), -NONE), highest) : 0;
    return three_digits(value / pow(1000, power), prefixes[NONE + power], unit);
}

phrase as_time(double us) { return with_prefix(us / 1e6, "s", 0); }

phrase as_energy(double joules) { return with_prefix(joules, "J", 1); }

phrase as_flop_s(double rate) { return with_prefix(rate, "FLOP/s", 5); }

phrase as_byte_s(double rate) { return with_prefix(rate, "B/s", 5); }

phrase as_bytes(double bytes) { return with_prefix(bytes, "B", 5); }

phrase as_ratio(double ratio) { return three_digits(ratio, "", "×"); }

phrase as_count(double count) {
    phrase made = {""};
    char digits[32];
    if (count != floor(count) || count >= 1e15) {
        snprintf(made.words, sizeof made.words, "%g", count);
        return made;
    }
    size_t size = (size_t)snprintf(digits, sizeof digits, "%.0f", count), used = 0;
    for (size_t i = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0) made.words[used++] = ',';
        made.words[used++] = digits[i];
    }
    return made;
}

phrase as_cuda_version(int driver) {
    phrase made;
    snprintf(made.words, sizeof made.words, "%d.%d", driver / 1000, driver % 1000 / 10);
    return made;
}

phrase as_minute(const char *at) {
    phrase made = {""};
    snprintf(made.words, sizeof made.words, "%.16s", at);
    if (made.words[10] == 'T') made.words[10] = ' ';
    return made;
}

phrase without_zeros(phrase figure) {
    char *dot = strchr(figure.words, '.');
    if (!dot) return figure;
    char *end = dot + 1 + strspn(dot + 1, "0123456789"), *kept = end;
    while (kept[-1] == '0') kept--;
    memmove(kept - (kept == dot + 1), end, strlen(end) + 1);
    return figure;
}

const char *plural(size_t count) { return count == 1 ? "" : "s"; }
