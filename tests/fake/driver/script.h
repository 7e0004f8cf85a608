/* The rules in FAKE_CUDA, which tests/fake/README.md describes. */
#ifndef FAKE_SCRIPT_H
#define FAKE_SCRIPT_H

#include <stdbool.h>

/* Replaces the rules. It runs on FAKE_CUDA when the library is loaded. */
void fake_script(const char *text);

bool script_has_rules(void);

/* The value of `key` in the last rule that applies, "" for a key with no value, or NULL. A rule applies when its
 * pattern is part of `name` and its conditions hold in `facts`, which reads " block=64 BM=128 ". */
const char *script_effect(const char *subject, const char *name, const char *facts, const char *key);

/* For rules with no pattern. */
const char *script_setting(const char *subject, const char *key);
double script_number(const char *subject, const char *key, double otherwise);

#endif
