/* The numbers that one run of a step needs. Most follow from the call's shape alone, so a repeated call can keep them.
 */
#ifndef ATRT_TABLE_STEP_VALUES_H
#define ATRT_TABLE_STEP_VALUES_H

#include "runtime/table/program.h"

/* A parameter narrower than 8 bytes is the low end of its value: every target is little-endian. */
typedef struct atrt_step_values {
    int64_t operands[ATRT_MAX_OPERANDS];
    int64_t params[ATRT_MAX_PARAMS], cluster, early;
    int64_t maps[ATRT_MAX_MAPS][ATRT_MAP_FIELDS];
} atrt_step_values;

/* Numbers the steps of a variant that has been read, and lists their assignments. False when memory runs out. */
bool atrt_steps_list_values(atrt_arena *arena, atrt_step *steps);

void atrt_step_evaluate(const atrt_step *step, const int64_t *slots, atrt_step_values *values, const char **fault);

/* The same where `values` are those of a run with the same dimensions on the same GPU. Tells whether any has changed.
 */
bool atrt_step_update(const atrt_step *step, const int64_t *slots, atrt_step_values *values, const char **fault);

#endif
