/* Many expressions that are evaluated together. A part that several have in common is worked out once, and parts with
 * the same operator follow one another, which spares the processor most of its mispredicted branches. */
#ifndef ATRT_EXPR_BATCH_H
#define ATRT_EXPR_BATCH_H

#include "runtime/expr/expr.h"

enum { ATRT_BATCH_PARTS = 1536 };

/* The value of a part that overflows or divides by zero, and of those that need its value. */
#define ATRT_NO_VALUE INT64_MIN

typedef struct atrt_batch_part {
    int64_t value; /* a number, or the index of a slot */
    uint16_t depth, op, operands[3];
    uint16_t place; /* of its result among the values */
} atrt_batch_part;

/* It starts as zeros. */
typedef struct atrt_batch {
    int count;
    uint16_t depths[ATRT_BATCH_PARTS + 1];   /* by place */
    atrt_batch_part parts[ATRT_BATCH_PARTS]; /* sorted, by depth and then by operator */
} atrt_batch;

/* By place. Place 0 always has ATRT_NO_VALUE. */
typedef struct atrt_batch_values {
    int64_t at[ATRT_BATCH_PARTS + 1];
} atrt_batch_values;

/* The place of the expression's value, or 0 when the batch has no room for it. A slot from `first_place` on stands for
 * the place that is its distance from there, so that an expression can build on earlier ones. */
int atrt_batch_add(atrt_batch *batch, const atrt_expr *expr, int first_place);

void atrt_batch_evaluate(const atrt_batch *batch, const int64_t *slots, atrt_batch_values *values);

#endif
