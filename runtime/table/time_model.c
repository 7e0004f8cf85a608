#include "runtime/table/time_model.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/expr/batch.h"
#include "runtime/table/program.h"

/* A model reads no argument, so the slots from there on stand for places in its batch. */
enum { FIRST_PLACE = ATRT_SLOT_ARGS };

/* A model starts a new set unless the last one has this much room. The tuner writes up to eight terms, and matmul's
 * costs have about 150 parts. A model with too many parts predicts nothing. */
enum { MODEL_TERMS = 64, MODEL_PARTS = 512, SET_TERMS = 1024 };

/* A loop over a multiple of this many models is one that compilers turn into vector instructions. */
enum { LANES = 8 };

typedef struct model_term {
    double weight;
    int place; /* of its value in the batch */
    uint8_t model, group;
} model_term;

struct atrt_model_set {
    int model_count, term_count;
    int16_t (*corrections)[ATRT_SET_MODELS]; /* by probe, or NULL; 0 where the kernel was not timed */
    model_term terms[SET_TERMS];
    atrt_batch batch;
};

/* A probe weighs 1 / (blur + squared distance in octaves)^2, against `doubt` for no correction at all. */
static const float blur = 0.3F, doubt = 0.5F;

typedef struct model_scope {
    atrt_arena *arena;
    const char *const *names;
    const atrt_model_reader *reader;
} model_scope;

static const atrt_expr *resolve(void *context, const char *name, size_t length) {
    const model_scope *scope = context;
    for (int slot = 0; slot < FIRST_PLACE; slot++) {
        const char *known = scope->names[slot];
        if (known && strncmp(known, name, length) == 0 && !known[length])
            return atrt_expr_leaf(scope->arena, ATRT_SLOT, slot);
    }
    size_t prefix = strlen(ATRT_LET_PREFIX);
    if (length <= prefix || strncmp(name, ATRT_LET_PREFIX, prefix) != 0) return NULL;
    char *end;
    long number = strtol(name + prefix, &end, 10);
    if (end != name + length || number >= scope->reader->let_count) return NULL;
    return atrt_expr_leaf(scope->arena, ATRT_SLOT, FIRST_PLACE + scope->reader->lets[number]);
}

static bool has_room(const atrt_model_set *set) {
    return set && set->model_count < ATRT_SET_MODELS && set->term_count <= SET_TERMS - MODEL_TERMS &&
           set->batch.count <= ATRT_BATCH_PARTS - MODEL_PARTS;
}

static bool start_model(atrt_arena *arena, atrt_model_reader *reader, atrt_time_model *model) {
    if (!has_room(reader->set)) reader->set = atrt_arena_take(arena, sizeof *reader->set);
    if (!reader->set) return false;
    reader->let_count = 0;
    *model = (atrt_time_model){.set = reader->set, .number = reader->set->model_count++};
    return true;
}

bool atrt_model_add_line(atrt_arena *arena, atrt_model_reader *reader, atrt_time_model *model, const char *const *names,
                         const char *expression, int group, double weight) {
    if (!model->set && !start_model(arena, reader, model)) return false;
    atrt_model_set *set = model->set;
    if (group >= ATRT_TERM_GROUPS || set->term_count == SET_TERMS) return false;
    if (group < 0 && reader->let_count == ATRT_MAX_LETS) return false;
    atrt_arena brief = {0};
    model_scope scope = {.arena = &brief, .names = names, .reader = reader};
    atrt_syntax_error error;
    const atrt_expr *value = atrt_expr_parse(&brief, expression, resolve, &scope, &error);
    int place = value ? atrt_batch_add(&set->batch, value, FIRST_PLACE) : -1;
    atrt_arena_free(&brief);
    if (place < 0) return false;
    if (group < 0) reader->lets[reader->let_count++] = place;
    else
        set->terms[set->term_count++] =
            (model_term){.weight = weight, .place = place, .model = (uint8_t)model->number, .group = (uint8_t)group};
    return true;
}

static bool next_number(char **list, int64_t *number) {
    const char *start = *list;
    *number = strtoll(start, list, 10);
    return *list != start;
}

bool atrt_model_read_corrections(atrt_arena *arena, atrt_time_model *model, const atrt_probes *probes, char *list) {
    atrt_model_set *set = model->set;
    if (!set || probes->count == 0) return false;
    if (!set->corrections) set->corrections = atrt_arena_take(arena, (size_t)probes->count * sizeof *set->corrections);
    for (int i = 0; set->corrections && i < probes->count; i++) {
        int64_t number;
        if (!next_number(&list, &number) || number < 0 || number > INT16_MAX) return false;
        set->corrections[i][model->number] = (int16_t)number;
    }
    model->has_corrections = true;
    return set->corrections && !*list;
}

static int widest_dim(const float *logs, int count, int dim_count) {
    int widest = 0;
    float most = 0;
    for (int dim = 0; dim < dim_count; dim++) {
        float low = logs[dim], high = low;
        for (int i = dim; i < count * dim_count; i += dim_count) {
            if (logs[i] < low) low = logs[i];
            if (logs[i] > high) high = logs[i];
        }
        if (high - low <= most) continue;
        most = high - low;
        widest = dim;
    }
    return widest;
}

static int by_key(const void *left, const void *right) {
    const atrt_sorted_probe *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->index - b->index;
}

bool atrt_probes_read(atrt_arena *arena, atrt_probes *probes, const bool *is_stride, int dim_count, char *list) {
    float *logs = atrt_arena_take(arena, (strlen(list) / 2 + 1) * sizeof *logs);
    if (!logs || dim_count == 0 || probes->count > 0) return false;
    int numbers = 0;
    for (int64_t size; next_number(&list, &size); numbers++)
        logs[numbers] = is_stride[numbers % dim_count] ? 0 : (float)atrt_rough_log2(size);
    if (numbers == 0 || numbers % dim_count != 0 || *list) return false;
    size_t count = (size_t)(numbers / dim_count), width = (size_t)dim_count;
    atrt_sorted_probe *sorted = atrt_arena_take(arena, count * sizeof *sorted);
    float *sorted_logs = atrt_arena_take(arena, count * width * sizeof *logs);
    if (!sorted || !sorted_logs) return false;
    int key_dim = widest_dim(logs, (int)count, dim_count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (atrt_sorted_probe){.key = logs[i * width + (size_t)key_dim], .index = (int)i};
    qsort(sorted, count, sizeof *sorted, by_key);
    for (size_t i = 0; i < count; i++)
        memcpy(&sorted_logs[i * width], &logs[(size_t)sorted[i].index * width], width * sizeof *logs);
    *probes = (atrt_probes){
        .count = (int)count, .dim_count = dim_count, .key_dim = key_dim, .sorted = sorted, .logs = sorted_logs};
    return true;
}

/* Keeps the probe at that place in the sorted order, if it is among the nearest. False when there is no such place, or
 * its key alone puts it too far off, and with it all beyond. */
static inline bool consider(const atrt_probes *probes, int place, const float *own, atrt_neighbours *found) {
    if (place < 0 || place >= probes->count) return false;
    const float *logs = &probes->logs[(size_t)place * (size_t)probes->dim_count];
    float farthest = found->distances[ATRT_NEIGHBOURS - 1], gap = logs[probes->key_dim] - own[probes->key_dim];
    if (gap * gap >= farthest) return false;
    float distance = 0;
    for (int i = 0; i < probes->dim_count; i++) distance += (logs[i] - own[i]) * (logs[i] - own[i]);
    if (distance >= farthest) return true;
    found->count += found->count < ATRT_NEIGHBOURS;
    int rank = found->count - 1;
    for (; rank > 0 && found->distances[rank - 1] > distance; rank--) {
        found->distances[rank] = found->distances[rank - 1];
        found->probes[rank] = found->probes[rank - 1];
    }
    found->distances[rank] = distance;
    found->probes[rank] = probes->sorted[place].index;
    return true;
}

void atrt_probes_find(const atrt_probes *probes, const double *logs, atrt_neighbours *found) {
    float own[ATRT_DIM_LIMIT] = {0};
    for (int i = 0; i < probes->dim_count; i++) own[i] = (float)logs[i];
    *found = (atrt_neighbours){.distances[ATRT_NEIGHBOURS - 1] = FLT_MAX};
    int above = 0;
    for (int end = probes->count; above < end;) {
        int middle = (above + end) / 2;
        if (probes->sorted[middle].key < own[probes->key_dim]) above = middle + 1;
        else end = middle;
    }
    bool goes_up = true, goes_down = true;
    for (int i = 0; goes_up || goes_down; i++) {
        goes_up = goes_up && consider(probes, above + i, own, found);
        goes_down = goes_down && consider(probes, above - 1 - i, own, found);
    }
}

/* Leaves in `ns` the weighted sums of the corrections. */
static void weigh_corrections(const atrt_model_set *set, const atrt_neighbours *near, atrt_predictions *predicted) {
    *predicted = (atrt_predictions){0};
    int count = (set->model_count + LANES - 1) / LANES * LANES;
    for (int i = 0; set->corrections && i < near->count; i++) {
        const int16_t *row = set->corrections[near->probes[i]];
        float spread = blur + near->distances[i], weight = 1 / (spread * spread);
        for (int k = 0; k < count; k++) {
            int16_t was_timed = (int16_t)(row[k] < 1 ? row[k] : 1);
            predicted->ns[k] += weight * (float)row[k];
            predicted->evidence[k] += weight * (float)was_timed;
        }
    }
}

void atrt_models_predict(const atrt_model_set *set, const int64_t *slots, const atrt_neighbours *near,
                         atrt_predictions *predicted) {
    atrt_batch_values values;
    atrt_batch_evaluate(&set->batch, slots, &values);
    double sums[ATRT_SET_MODELS][ATRT_TERM_GROUPS];
    memset(sums, 0, (size_t)set->model_count * sizeof *sums);
    for (const model_term *term = set->terms; term < set->terms + set->term_count; term++) {
        int64_t value = values.at[term->place];
        if (value == ATRT_NO_VALUE) sums[term->model][0] = DBL_MAX;
        sums[term->model][term->group] += term->weight * (double)(value > 0 ? value : 0);
    }
    weigh_corrections(set, near, predicted);
    for (int i = 0; i < set->model_count; i++) {
        float correction = (predicted->ns[i] / ATRT_UNCORRECTED + doubt) / (predicted->evidence[i] + doubt);
        double ns = atrt_blend_groups(sums[i]) * (double)correction;
        predicted->ns[i] = ns < (double)FLT_MAX ? (float)ns : 0;
    }
}
