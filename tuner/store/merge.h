/* The union of stores. */
#ifndef STORE_MERGE_H
#define STORE_MERGE_H

#include "tuner/store/store.h"

typedef struct merge_counts {
    int64_t trials, promotions;
} merge_counts;

/* Refuses, by name, a file that is missing, empty, foreign, newer or damaged. */
outcome store_check_input(const char *path);

/* Adds the rows of the store at `path` that `results` lacks, all or nothing, and only reads that store. */
outcome store_merge(store *results, const char *path, merge_counts *added);

#endif
