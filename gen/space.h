/* The configurations of a spec that pass its constraints and a device's limits. */
#ifndef GEN_SPACE_H
#define GEN_SPACE_H

#include "gen/formula.h"

typedef struct space {
    const spec *job;
    device gpu;
    size_t count, width;
    uint16_t *points; /* `count` rows of `width`: the strategy, then each knob's place in its list */
    double total;     /* before any pruning */
    double valid;     /* for at least one of the spec's shapes */
    double **pruned;  /* by strategy and rule: how many configurations that rule was the first to exclude */
} space;

/* False with a diagnostic when a formula cannot be computed, or a shape is left with no configuration. Destroy the
 * space either way. */
bool space_build(space *built, const spec *job, const device *gpu, diagnostic *error);
void space_destroy(space *built);

config space_config(const space *built, size_t point);

/* The point of a configuration, by its strategy's name and its values, or SIZE_MAX. */
size_t space_find(const space *built, const config *chosen);

/* Whether every rule of the configuration's strategy holds for these dimensions. */
bool config_admits(const config *chosen, const device *gpu, const int64_t *dims);

/* How many of the valid configurations a shape admits. */
double space_count_for(const space *built, const int64_t *dims);

/* The points that a shape admits, to be freed: the default first, then by rising cost where there is an estimate. */
size_t space_rank(const space *built, const int64_t *dims, size_t **points);

/* The strategy's estimate in nanoseconds, or 0 when it has none. */
double config_cost(const config *chosen, const device *gpu, const int64_t *dims);

#endif
