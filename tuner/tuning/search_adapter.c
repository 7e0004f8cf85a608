#include "tuner/tuning/search_adapter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/emit/source.h"
#include "gen/spec/config.h"

enum { PROBES = 8, LEADERS = 8, SHORT_LIST = 16, LEAPS = 128 };

/* A knob of the search: all the strategies' knobs of one name. The first column is the strategy itself. */
typedef struct column {
    const char *name;
    int64_t *values;
    size_t count;
} column;

/* Where a strategy's knobs are in the columns. */
typedef struct placement {
    uint16_t *blank;             /* its own level of the first column, and `absent` in the rest */
    size_t columns[MAX_KNOBS];   /* by knob */
    uint16_t *levels[MAX_KNOBS]; /* by knob and place in its list */
    bool is_probed, is_compiled_in[MAX_KNOBS];
} placement;

struct search_adapter {
    shape_run *run;
    search *state;
    atrt_arena arena;
    column *columns;
    size_t column_count;
    placement *placements; /* by strategy */
    uint16_t *row;         /* room for one */
    size_t spare;
    double leading_us[LEADERS];
    unsigned short random[3];
};

/* Stands for a knob that a strategy does not have. */
static const int64_t absent = INT64_MIN;

static uint16_t level_in(column *own, int64_t value) {
    size_t level = 0;
    while (level < own->count && own->values[level] != value) level++;
    if (level == own->count) *APPEND(own->values, own->count) = value;
    return (uint16_t)level;
}

static void place_knobs(search_adapter *adapter, const strategy *owner, placement *placed) {
    for (size_t i = 0; i < owner->knob_count; i++) {
        const knob *tuned = &owner->knobs[i];
        size_t at = 1;
        while (at < adapter->column_count && strcmp(adapter->columns[at].name, tuned->name) != 0) at++;
        if (at == adapter->column_count) APPEND(adapter->columns, adapter->column_count)->name = tuned->name;
        placed->columns[i] = at;
        placed->levels[i] = arena_array(&adapter->arena, tuned->count, sizeof(uint16_t));
        for (size_t k = 0; k < tuned->count; k++)
            placed->levels[i][k] = level_in(&adapter->columns[at], tuned->values[k]);
    }
}

static search_knob *lay_out_columns(search_adapter *adapter) {
    const spec_t *spec = adapter->run->session->spec;
    adapter->placements = allocate(spec->strategy_count, sizeof *adapter->placements);
    APPEND(adapter->columns, adapter->column_count)->name = "strategy";
    for (size_t i = 0; i < spec->strategy_count; i++)
        place_knobs(adapter, &spec->strategies[i], &adapter->placements[i]);
    for (size_t i = 0; i < spec->strategy_count; i++) {
        uint16_t *blank = adapter->placements[i].blank =
            arena_array(&adapter->arena, adapter->column_count, sizeof *blank);
        blank[0] = level_in(&adapter->columns[0], (int64_t)i);
        for (size_t k = 1; k < adapter->column_count; k++)
            blank[k] = knob_index(&spec->strategies[i], adapter->columns[k].name) < 0
                           ? level_in(&adapter->columns[k], absent)
                           : 0;
    }
    search_knob *knobs = arena_array(&adapter->arena, adapter->column_count, sizeof *knobs);
    for (size_t i = 0; i < adapter->column_count; i++) {
        const column *own = &adapter->columns[i];
        double *values = arena_array(&adapter->arena, own->count, sizeof *values);
        for (size_t k = 0; k < own->count; k++) {
            bool is_number = i > 0 && own->values[k] != absent && !value_word(spec, own->values[k]);
            values[k] = is_number ? (double)own->values[k] : (double)NAN;
        }
        knobs[i] = (search_knob){values, own->count};
    }
    return knobs;
}

/* Finds the knobs that reach the compiler, by changing each in turn. A wrong guess only misjudges an effort. */
static void probe(const search_adapter *adapter, const config *chosen, placement *placed) {
    const shape_run *run = adapter->run;
    atrt_arena arena = {0};
    atrt_source own = expand_source(&arena, run->session->spec, chosen, &run->space->gpu);
    for (size_t i = 0; i < chosen->strategy->knob_count; i++) {
        const knob *tuned = &chosen->strategy->knobs[i];
        config changed = *chosen;
        for (size_t k = 0; k < PROBES && !placed->is_compiled_in[i]; k++) {
            changed.values[i] = tuned->values[k * (tuned->count - 1) / (PROBES - 1)];
            atrt_source other = expand_source(&arena, run->session->spec, &changed, &run->space->gpu);
            placed->is_compiled_in[i] = strcmp(own.text, other.text) != 0 || strcmp(own.names, other.names) != 0;
        }
    }
    placed->is_probed = true;
    atrt_arena_free(&arena);
}

static void add_candidate(search_adapter *adapter, size_t candidate) {
    const shape_run *run = adapter->run;
    config chosen = shape_run_config(run, candidate);
    const uint16_t *places = &run->space->points[run->points[candidate] * run->space->width];
    placement *placed = &adapter->placements[places[0]];
    if (!placed->is_probed) probe(adapter, &chosen, placed);
    memcpy(adapter->row, placed->blank, adapter->column_count * sizeof *adapter->row);
    atrt_hash build = atrt_hash_start();
    atrt_hash_bytes(&build, &places[0], sizeof *places);
    for (size_t i = 0; i < chosen.strategy->knob_count; i++) {
        adapter->row[placed->columns[i]] = placed->levels[i][places[1 + i]];
        if (placed->is_compiled_in[i]) atrt_hash_bytes(&build, &places[1 + i], sizeof *places);
    }
    search_add(adapter->state, adapter->row, config_cost(&chosen, &run->space->gpu, run->dims), build.high ^ build.low);
}

static bool is_cached(void *context, size_t candidate) {
    const shape_run *run = context;
    config chosen = shape_run_config(run, candidate);
    atrt_arena arena = {0};
    atrt_source source = expand_source(&arena, run->session->spec, &chosen, &run->space->gpu);
    bool found = pool_has_cached(run->session->machine->compilers, &source);
    atrt_arena_free(&arena);
    return found;
}

/* An estimate cannot see what compiler flags such as --use_fast_math gain, and the search would never leave the
 * strategies that it favours. Candidates come by rising estimate, so the first of each set of flags is its best hope.
 */
static void add_scouts(const search_adapter *adapter) {
    const shape_run *run = adapter->run;
    const char **seen = NULL;
    size_t seen_count = 0;
    for (size_t candidate = 0; candidate < run->count; candidate++) {
        size_t index = run->space->points[run->points[candidate] * run->space->width], place = 0;
        const char *flags = run->session->spec->strategies[index].flags;
        while (place < seen_count && strcmp(seen[place], flags) != 0) place++;
        if (place < seen_count) continue;
        *APPEND(seen, seen_count) = flags;
        if (candidate > 0) search_add_scout(adapter->state, candidate);
    }
    free(seen);
}

search_adapter *search_adapter_create(shape_run *run, search **state) {
    search_adapter *adapter = allocate(1, sizeof *adapter);
    uint64_t seed = run->session->options->search.seed;
    *adapter = (search_adapter){
        .run = run, .random = {(unsigned short)(seed >> 32), (unsigned short)(seed >> 16), (unsigned short)seed}};
    for (size_t i = 0; i < LEADERS; i++) adapter->leading_us[i] = INFINITY;
    search_space layout = {.knobs = lay_out_columns(adapter),
                           .has_default = true,
                           .guided_patience = (size_t)run->session->spec->patience,
                           .is_compiled = is_cached,
                           .context = run};
    layout.knob_count = adapter->column_count;
    adapter->row = arena_array(&adapter->arena, adapter->column_count, sizeof *adapter->row);
    *state = adapter->state = search_create(run->session->options->search.method, &layout, seed);
    for (size_t candidate = 0; candidate < run->count; candidate++) add_candidate(adapter, candidate);
    add_scouts(adapter);
    return adapter;
}

void search_adapter_destroy(search_adapter *adapter) {
    search_destroy(adapter->state);
    for (size_t i = 0; i < adapter->column_count; i++) free(adapter->columns[i].values);
    free(adapter->columns);
    free(adapter->placements);
    atrt_arena_free(&adapter->arena);
    free(adapter);
}

/* Room for as many more candidates as there are spare. */
static void widen_shape_run(search_adapter *adapter) {
    shape_run *run = adapter->run;
    adapter->spare = 1024 + run->count / 8;
    run->points = must(reallocarray(run->points, run->count + adapter->spare, sizeof *run->points));
    run->results = must(reallocarray(run->results, run->count + adapter->spare, sizeof *run->results));
    run->candidates = must(reallocarray(run->candidates, run->space->count + adapter->spare, sizeof *run->candidates));
}

size_t search_adapter_candidate(search_adapter *adapter, const config *chosen) {
    shape_run *run = adapter->run;
    space_t *space = run->space;
    if (!space->is_sample || space_find(space, chosen) != SIZE_MAX) return shape_run_candidate(run, chosen);
    if (!config_admits(chosen, &space->gpu, run->dims)) return NO_POINT;
    if (adapter->spare == 0) widen_shape_run(adapter);
    /* The one change that a shape run makes to its space. Later shapes find the point there. */
    size_t point = space_add(space, chosen), candidate = run->count;
    if (point == SIZE_MAX) return NO_POINT;
    adapter->spare--;
    run->count++;
    run->points[candidate] = point;
    run->results[candidate] = (candidate_result){0};
    run->candidates[point] = candidate;
    add_candidate(adapter, candidate);
    return candidate;
}

static size_t random_below(search_adapter *adapter, size_t end) {
    return (size_t)(erand48(adapter->random) * (double)end);
}

/* Every change of one knob; in a long list, the closest values and some others. Constraints may tie knobs together,
 * so some changes of two or three follow. */
static void add_neighbours(search_adapter *adapter, size_t candidate) {
    const shape_run *run = adapter->run;
    config centre = shape_run_config(run, candidate);
    const strategy *owner = centre.strategy;
    for (size_t i = 0; i < owner->knob_count; i++) {
        const knob *tuned = &owner->knobs[i];
        size_t own = run->space->points[run->points[candidate] * run->space->width + 1 + i];
        config changed = centre;
        for (size_t level = 0; level < tuned->count; level++) {
            changed.values[i] = tuned->values[level];
            if ((level + 2 >= own && level <= own + 2) || random_below(adapter, tuned->count) < SHORT_LIST)
                search_adapter_candidate(adapter, &changed);
        }
    }
    for (size_t i = 0; i < LEAPS && owner->knob_count; i++) {
        config changed = centre;
        for (size_t k = 0; k < 2 + i % 2; k++) {
            size_t moved = random_below(adapter, owner->knob_count);
            changed.values[moved] = owner->knobs[moved].values[random_below(adapter, owner->knobs[moved].count)];
        }
        search_adapter_candidate(adapter, &changed);
    }
}

void search_adapter_observe(search_adapter *adapter, size_t candidate) {
    const shape_run *run = adapter->run;
    double time_us = run->results[candidate].time_us, *slowest = adapter->leading_us;
    search_observe(adapter->state, candidate, time_us);
    if (!run->space->is_sample || time_us == 0 || !search_learns(adapter->state)) return;
    for (size_t i = 1; i < LEADERS; i++)
        if (adapter->leading_us[i] > *slowest) slowest = &adapter->leading_us[i];
    if (time_us >= *slowest) return;
    *slowest = time_us;
    add_neighbours(adapter, candidate);
}
