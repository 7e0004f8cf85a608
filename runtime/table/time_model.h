/* A kernel's predicted time: a weighted sum of terms over the dimensions, corrected by how far off that sum was on the
 * nearest of the shapes that the kernel was timed on, its probes. docs/formats.md gives the records. */
#ifndef ATRT_TABLE_TIME_MODEL_H
#define ATRT_TABLE_TIME_MODEL_H

#include "runtime/atrt.h"
#include "runtime/expr/expr.h"

enum {
    ATRT_TERM_GROUPS = 4,
    ATRT_MAX_LETS = 128,
    ATRT_NEIGHBOURS = 8,
    ATRT_SET_MODELS = 128,
    ATRT_UNCORRECTED = 1000 /* corrections are in thousandths */
};

/* The name of a model's `let` number n is this and n. */
#define ATRT_LET_PREFIX "atrt_"

/* Group 0 adds to the time. The others are limits that overlap, such as arithmetic and memory traffic: the longest
 * counts in full, and each other one by a quarter at most. */
static inline double atrt_blend_groups(const double sums[ATRT_TERM_GROUPS]) {
    double longest = 0, cubes = 0;
    for (int i = 1; i < ATRT_TERM_GROUPS; i++) {
        if (sums[i] > longest) longest = sums[i];
        cubes += sums[i] * sums[i] * sums[i];
    }
    return sums[0] + (longest > 0 ? 0.75 * longest + 0.25 * cubes / (longest * longest) : 0);
}

/* Models of one target that are all worked out in one go, which costs far less than one by one. */
typedef struct atrt_model_set atrt_model_set;

/* With no set, there is no model. */
typedef struct atrt_time_model {
    atrt_model_set *set;
    int number; /* in the set */
    bool has_corrections;
} atrt_time_model;

/* What is kept from one record of a target's models to the next. It starts as zeros. */
typedef struct atrt_model_reader {
    atrt_model_set *set;
    int lets[ATRT_MAX_LETS], let_count; /* the places of the latest model's in the set's batch */
} atrt_model_reader;

/* By a model's number. */
typedef struct atrt_predictions {
    float ns[ATRT_SET_MODELS];       /* 0 where it cannot be computed */
    float evidence[ATRT_SET_MODELS]; /* the weight of the nearby probes that the kernel was timed on; 0 for none */
} atrt_predictions;

typedef struct atrt_sorted_probe {
    float key; /* the logarithm of the dimension that varies most */
    int index;
} atrt_sorted_probe;

typedef struct atrt_probes {
    int count, dim_count, key_dim;
    const atrt_sorted_probe *sorted; /* by rising key */
    const float *logs;               /* `dim_count` for each probe, in that order */
} atrt_probes;

typedef struct atrt_neighbours {
    int count, probes[ATRT_NEIGHBOURS];
    float distances[ATRT_NEIGHBOURS]; /* squared, and rising */
} atrt_neighbours;

/* Each is false for a damaged record, or when memory runs out. `names` has the slots up to the last dimension. A `let`
 * has group -1. */
bool atrt_model_add_line(atrt_arena *arena, atrt_model_reader *reader, atrt_time_model *model, const char *const *names,
                         const char *expression, int group, double weight);
bool atrt_model_read_corrections(atrt_arena *arena, atrt_time_model *model, const atrt_probes *probes, char *list);
bool atrt_probes_read(atrt_arena *arena, atrt_probes *probes, const bool *is_stride, int dim_count, char *list);

/* `logs` has the logarithm of each dimension, and 0 for a stride. */
void atrt_probes_find(const atrt_probes *probes, const double *logs, atrt_neighbours *found);

/* For the device and dimensions in a call's slots. */
void atrt_models_predict(const atrt_model_set *set, const int64_t *slots, const atrt_neighbours *near,
                         atrt_predictions *predicted);

#endif
