#include "runtime/expr/batch.h"

#include <string.h>

static int compare(const atrt_batch_part *a, const atrt_batch_part *b) {
    if (a->depth != b->depth) return a->depth - b->depth;
    if (a->op != b->op) return a->op - b->op;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return memcmp(a->operands, b->operands, sizeof a->operands);
}

static int find_or_insert(atrt_batch *batch, atrt_batch_part part) {
    int low = 0;
    for (int high = batch->count; low < high;) {
        int middle = (low + high) / 2, order = compare(&batch->parts[middle], &part);
        if (order == 0) return batch->parts[middle].place;
        if (order < 0) low = middle + 1;
        else high = middle;
    }
    if (batch->count == ATRT_BATCH_PARTS) return 0;
    memmove(&batch->parts[low + 1], &batch->parts[low], (size_t)(batch->count - low) * sizeof part);
    part.place = (uint16_t)++batch->count;
    batch->parts[low] = part;
    batch->depths[part.place] = part.depth;
    return part.place;
}

int atrt_batch_add(atrt_batch *batch, const atrt_expr *expr, int first_place) {
    if (expr->op == ATRT_SLOT && expr->value >= first_place) return (int)(expr->value - first_place);
    atrt_batch_part part = {.op = (uint16_t)expr->op, .value = expr->value};
    for (int i = 0; i < 3 && expr->operands[i]; i++) {
        int place = atrt_batch_add(batch, expr->operands[i], first_place);
        if (place == 0) return 0;
        part.operands[i] = (uint16_t)place;
        if (batch->depths[place] >= part.depth) part.depth = (uint16_t)(batch->depths[place] + 1);
    }
    return find_or_insert(batch, part);
}

/* Any operator, as atrt_expr_value has it. An operand without a value is made to fault if the operator reads it. */
static int64_t apply(const atrt_batch_part *part, const int64_t *values) {
    static const atrt_expr zero = {.op = ATRT_NUMBER}, faulting = {.op = ATRT_DIVIDE, .operands = {&zero, &zero}};
    atrt_expr whole = {.op = (atrt_op)part->op}, numbers[3];
    for (int i = 0; i < 3; i++) {
        numbers[i].op = ATRT_NUMBER;
        numbers[i].value = values[part->operands[i]];
        whole.operands[i] = numbers[i].value == ATRT_NO_VALUE ? &faulting : &numbers[i];
    }
    const char *fault = NULL;
    int64_t value = atrt_operators[whole.op](&whole, values, &fault);
    return fault ? ATRT_NO_VALUE : value;
}

/* Costs mostly add, multiply and divide sizes. Those operators have short cuts for operands that are not negative. */
static inline int64_t evaluate(const atrt_batch_part *part, const int64_t *slots, const int64_t *values) {
    if (part->op == ATRT_NUMBER) return part->value;
    if (part->op == ATRT_SLOT) return slots[part->value];
    int64_t a = values[part->operands[0]], b = values[part->operands[1]], result;
    if ((a | b) < 0) return apply(part, values);
    switch (part->op) {
    case ATRT_ADD: return __builtin_add_overflow(a, b, &result) ? ATRT_NO_VALUE : result;
    case ATRT_MULTIPLY: return __builtin_mul_overflow(a, b, &result) ? ATRT_NO_VALUE : result;
    case ATRT_DIVIDE: return b ? a / b : ATRT_NO_VALUE;
    case ATRT_CDIV: return b ? a / b + (a % b != 0) : ATRT_NO_VALUE;
    case ATRT_MIN: return a < b ? a : b;
    case ATRT_MAX: return a > b ? a : b;
    default: return apply(part, values);
    }
}

void atrt_batch_evaluate(const atrt_batch *batch, const int64_t *slots, atrt_batch_values *values) {
    values->at[0] = ATRT_NO_VALUE;
    for (const atrt_batch_part *part = batch->parts, *end = part + batch->count; part < end; part++)
        values->at[part->place] = evaluate(part, slots, values->at);
}
