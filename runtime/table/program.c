/* Parses a table's text: one record a line, as `keyword field;field;...`. */
#include "runtime/table/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/base/error.h"
#include "runtime/table/graph.h"
#include "runtime/table/step_values.h"

enum { MAX_FIELDS = ATRT_MAP_FIELDS };

typedef struct reader {
    const atrt_table *table;
    atrt_program *program;
    const char *slot_names[ATRT_SLOT_COUNT];
    atrt_variant *variant;
    atrt_step *step;
    atrt_group *group;
    atrt_target *target;
    atrt_entry *entry;
    atrt_model_reader models;
    char *fields[MAX_FIELDS];
    bool exhausted;
} reader;

static void *take(reader *r, size_t bytes) {
    void *memory = atrt_arena_take(&r->program->arena, bytes);
    r->exhausted |= !memory;
    return memory;
}

static const atrt_expr *resolve(void *scope, const char *name, size_t length) {
    reader *r = scope;
    for (int slot = 0; slot < ATRT_SLOT_COUNT; slot++) {
        const char *known = r->slot_names[slot];
        if (known && strncmp(known, name, length) == 0 && !known[length])
            return atrt_expr_leaf(&r->program->arena, ATRT_SLOT, slot);
    }
    return NULL;
}

static const atrt_expr *expression(reader *r, int field) {
    atrt_syntax_error error;
    return atrt_expr_parse(&r->program->arena, r->fields[field], resolve, r, &error);
}

static int integer(const reader *r, int field) { return (int)strtol(r->fields[field], NULL, 10); }

/* The word's index, or -1. */
static int one_of(const char *word, const char *const *words, size_t count) {
    while (count > 0 && strcmp(word, words[count - 1]) != 0) count--;
    return (int)count - 1;
}

static bool read_name(reader *r) {
    r->program->name = r->fields[0];
    return true;
}

static bool read_computes(reader *r) {
    r->program->computes = r->fields[0];
    return true;
}

static bool read_dim(reader *r) {
    atrt_program *program = r->program;
    if (program->dim_count == ATRT_DIM_LIMIT) return false;
    r->slot_names[ATRT_SLOT_DIMS + program->dim_count] = r->fields[0];
    program->dims[program->dim_count++] = r->fields[0];
    return true;
}

static bool read_stride(reader *r) {
    int dim = integer(r, 0);
    if (dim < 0 || dim >= r->program->dim_count) return false;
    r->program->is_stride[dim] = true;
    return true;
}

static bool read_scalar(reader *r) {
    atrt_program *program = r->program;
    int bytes = integer(r, 1);
    if (program->arg_count == ATRT_MAX_ARGS || bytes < 1 || bytes > 8) return false;
    r->slot_names[ATRT_SLOT_ARGS + program->arg_count] = r->fields[0];
    program->args[program->arg_count++] = (atrt_arg){.name = r->fields[0], .bytes = bytes};
    return true;
}

static bool read_buffer(reader *r) {
    if (!read_scalar(r)) return false;
    atrt_arg *arg = &r->program->args[r->program->arg_count - 1];
    arg->read = strcmp(r->fields[2], "out") != 0;
    arg->written = strcmp(r->fields[2], "in") != 0;
    arg->count = expression(r, 3);
    return arg->count != NULL;
}

static bool read_split(reader *r) {
    enum { DEVICE, HOST, GPUS, RING };
    static const char *const residences[] = {[DEVICE] = "device", [HOST] = "host", [GPUS] = "gpus", [RING] = "ring"};
    atrt_split *split = &r->program->split;
    int residence = one_of(r->fields[3], residences, ATRT_COUNT(residences));
    *split = (atrt_split){.dim = integer(r, 0),
                          .multiple = integer(r, 1),
                          .halo = expression(r, 2),
                          .on_host = residence == HOST,
                          .across_gpus = residence == GPUS || residence == RING,
                          .is_ring = residence == RING,
                          .total = -1};
    r->program->is_split = !split->across_gpus;
    return split->dim >= 0 && split->dim < r->program->dim_count && split->multiple > 0 && split->halo &&
           residence >= 0;
}

/* The output that a record of a split is about, or NULL. */
static atrt_arg *split_output(const reader *r) {
    int index = integer(r, 0);
    bool exists = r->program->split.halo && index >= 0 && index < r->program->arg_count;
    return exists && r->program->args[index].written ? &r->program->args[index] : NULL;
}

static bool read_lines(reader *r) {
    atrt_arg *arg = split_output(r);
    if (!arg) return false;
    arg->pitch = expression(r, 1);
    arg->width = expression(r, 2);
    return arg->pitch && arg->width;
}

static bool read_total(reader *r) {
    r->program->split.total = integer(r, 0);
    r->program->split.part_bytes = integer(r, 1);
    /* Kernels that leave their result in a wider type need it merged even when there is one part. */
    r->program->is_split |= split_output(r) && split_output(r)->bytes != integer(r, 1);
    return split_output(r) && integer(r, 1) > 0 && integer(r, 1) <= 8;
}

static bool is_within(int index, int first, int end) { return index >= first && index < end; }

static bool read_rounds(reader *r) {
    const atrt_program *program = r->program;
    atrt_rounds *rounds = &r->program->rounds;
    *rounds = (atrt_rounds){.output = integer(r, 0),
                            .input = integer(r, 1),
                            .dim = integer(r, 2),
                            .most = integer(r, 3),
                            .output_pitch = integer(r, 4),
                            .input_pitch = integer(r, 5)};
    return split_output(r) && is_within(rounds->input, 0, program->arg_count) && rounds->most > 0 &&
           is_within(rounds->dim, 0, program->dim_count) && is_within(rounds->input_pitch, -1, program->dim_count) &&
           is_within(rounds->output_pitch, rounds->input_pitch < 0 ? -1 : 0, program->dim_count);
}

static void *copy_blob(reader *r, const atrt_blob *blob) {
    void *copy = take(r, blob->atrt_size + 1);
    return copy && blob->atrt_size ? memcpy(copy, blob->atrt_data, blob->atrt_size) : copy;
}

static bool read_variant(reader *r) {
    int index = r->program->variant_count;
    if (2 * (size_t)index + 2 > r->table->atrt_blob_count) return false;
    const atrt_blob *blobs = &r->table->atrt_blobs[2 * (size_t)index];
    char *suffix;
    r->variant = &r->program->variants[r->program->variant_count++];
    *r->variant = (atrt_variant){.index = index,
                                 .toolkit = integer(r, 1),
                                 .config = r->fields[2],
                                 .flags = "",
                                 .streams = 1,
                                 .chunks = 1,
                                 .fused_steps = 1,
                                 .merge = -1};
    r->variant->arch = (int)strtol(r->fields[0], &suffix, 10);
    r->variant->arch_suffix = suffix;
    r->variant->cubin = (atrt_blob){copy_blob(r, &blobs[0]), blobs[0].atrt_size};
    r->variant->source = copy_blob(r, &blobs[1]);
    r->step = NULL;
    r->group = NULL;
    for (int slot = ATRT_SLOT_SCRATCH; slot < ATRT_SLOT_COUNT; slot++) r->slot_names[slot] = NULL;
    return !r->exhausted;
}

/* Copies the spans that `list` names to `to`, unless that is NULL. Returns their size, or SIZE_MAX for a bad list. */
static size_t join_spans(const reader *r, char *list, char *to) {
    size_t total = 0;
    while (*list) {
        size_t variant = strtoul(list, &list, 10), offset = strtoul(list, &list, 10), size = strtoul(list, &list, 10);
        if (size == 0 || variant >= (size_t)r->program->variant_count) return SIZE_MAX;
        const atrt_blob *blob = &r->table->atrt_blobs[2 * variant + 1];
        if (offset > blob->atrt_size || size > blob->atrt_size - offset) return SIZE_MAX;
        if (to) memcpy(to + total, (const char *)blob->atrt_data + offset, size);
        total += size;
    }
    return total;
}

static bool read_source(reader *r) {
    size_t size = join_spans(r, r->fields[0], NULL);
    char *source = size == SIZE_MAX ? NULL : take(r, size + 1);
    if (source) join_spans(r, r->fields[0], source);
    r->variant->source = source;
    return source != NULL;
}

/* Adds the record's field to the lines, which may be NULL. */
static bool append_line(reader *r, const char **lines) {
    const char *earlier = *lines ? *lines : "";
    char *longer = take(r, strlen(earlier) + strlen(r->fields[0]) + 2);
    if (!longer) return false;
    sprintf(longer, "%s%s\n", earlier, r->fields[0]);
    *lines = longer;
    return true;
}

static bool read_flag(reader *r) { return append_line(r, &r->variant->flags); }

static bool read_compiler(reader *r) {
    r->variant->by_nvcc = strcmp(r->fields[0], "nvcc") == 0;
    return r->variant->by_nvcc;
}

static bool read_checked(reader *r) {
    r->variant->checked_on = r->fields[0];
    return true;
}

static bool read_warning(reader *r) { return append_line(r, &r->variant->warnings); }

static bool read_kernel(reader *r) {
    if (r->variant->kernel_count == ATRT_MAX_KERNELS) return false;
    r->variant->kernels[r->variant->kernel_count++] = (atrt_name){r->fields[0], r->fields[1]};
    return true;
}

static bool read_pipeline(reader *r) {
    r->variant->streams = integer(r, 0);
    r->variant->chunks = integer(r, 1);
    r->variant->mapped = strcmp(r->fields[2], "mapped") == 0;
    return r->variant->streams > 0 && r->variant->streams <= ATRT_MAX_STREAMS && r->variant->chunks > 0;
}

static bool read_merge(reader *r) {
    r->variant->merge = integer(r, 0);
    return r->variant->merge >= 0 && r->variant->merge < r->variant->kernel_count;
}

static bool read_round(reader *r) {
    r->variant->fused_steps = integer(r, 0);
    r->variant->resuming_kernel = integer(r, 1);
    return r->variant->fused_steps > 0 && is_within(r->variant->resuming_kernel, 0, r->variant->kernel_count);
}

static bool read_symbol(reader *r) {
    if (r->variant->symbol_count == ATRT_MAX_SYMBOLS) return false;
    r->slot_names[ATRT_SLOT_SYMBOLS + r->variant->symbol_count] = r->fields[0];
    r->variant->symbols[r->variant->symbol_count++] = (atrt_name){r->fields[1], r->fields[2]};
    return true;
}

static bool read_scratch(reader *r) {
    const atrt_expr *bytes = expression(r, 1);
    if (!bytes || r->variant->scratch_count == ATRT_MAX_SCRATCH) return false;
    r->slot_names[ATRT_SLOT_SCRATCH + r->variant->scratch_count] = r->fields[0];
    r->variant->scratch[r->variant->scratch_count++] = bytes;
    return true;
}

static bool read_zeros(reader *r) {
    if (!read_scratch(r)) return false;
    r->variant->stays_zero[r->variant->scratch_count - 1] = true;
    return true;
}

static bool read_guard(reader *r) {
    atrt_guard *guard = take(r, sizeof *guard), **end = &r->variant->guards;
    const atrt_expr *holds = expression(r, 0);
    if (!guard || !holds) return false;
    *guard = (atrt_guard){.holds = holds,
                          .demand = r->fields[1],
                          .reads_pointers = atrt_expr_last_slot(holds, ATRT_SLOT_ARGS, ATRT_SLOT_SCRATCH) >= 0};
    while (*end) end = &(*end)->next;
    *end = guard;
    return true;
}

/* The records up to `packing -` go to the packing's recipe, and not to the variant. */
static bool read_packing(reader *r) {
    const atrt_program *program = r->program;
    atrt_variant *carrier = r->variant = &program->variants[program->variant_count - 1];
    r->step = NULL;
    r->group = NULL;
    for (int slot = ATRT_SLOT_SCRATCH; slot < ATRT_SLOT_COUNT; slot++) r->slot_names[slot] = NULL;
    if (strcmp(r->fields[0], "-") == 0) return true;
    atrt_packing *packing = take(r, sizeof *packing);
    if (!packing) return false;
    *packing = (atrt_packing){.into = integer(r, 0),
                              .dims = (uint32_t)integer(r, 1),
                              .recipe = {.flags = "", .kernel_count = carrier->kernel_count}};
    carrier->packing = packing;
    r->variant = &packing->recipe;
    return is_within(packing->into, 0, program->arg_count) && program->args[packing->into].count;
}

static bool read_step(reader *r, atrt_step_kind kind, int first_field, int operands) {
    atrt_step *step = take(r, sizeof *step);
    if (!step) return false;
    step->kind = kind;
    step->group = r->group;
    if (r->group && !r->group->first) r->group->first = step;
    *(r->step ? &r->step->next : &r->variant->steps) = step;
    r->step = step;
    for (int i = 0; i < operands; i++) {
        step->operands[i] = expression(r, first_field + i);
        if (!step->operands[i]) return false;
    }
    return true;
}

static bool read_launch(reader *r) {
    if (!read_step(r, ATRT_LAUNCH, 1, ATRT_MAX_OPERANDS)) return false;
    r->step->kernel = integer(r, 0);
    return r->step->kernel >= 0 && r->step->kernel < r->variant->kernel_count;
}

static bool read_fill(reader *r) { return read_step(r, ATRT_FILL, 0, 3); }

static bool read_copy(reader *r) { return read_step(r, ATRT_COPY, 0, 3); }

static bool read_repeat(reader *r) {
    if (!r->step) return false;
    r->step->repeat = expression(r, 0);
    return r->step->repeat != NULL;
}

static bool read_cluster(reader *r) {
    if (!r->step) return false;
    r->step->cluster = expression(r, 0);
    return r->step->cluster != NULL;
}

static bool read_early(reader *r) {
    if (!r->step) return false;
    r->step->early = expression(r, 0);
    return r->step->early != NULL;
}

static bool read_param(reader *r) {
    const atrt_expr *value = expression(r, 0);
    if (!value || !r->step || r->step->param_count == ATRT_MAX_PARAMS) return false;
    r->step->params[r->step->param_count++] = value;
    return true;
}

static atrt_tensor_map *add_map(reader *r) {
    if (!read_param(r) || r->step->map_count == ATRT_MAX_MAPS) return NULL;
    atrt_tensor_map *map = &r->step->maps[r->step->map_count++];
    map->param = r->step->param_count - 1;
    return map;
}

static bool read_tensor(reader *r) {
    atrt_tensor_map *map = add_map(r);
    for (int i = 0; map && i < ATRT_MAP_FIELDS; i++)
        if ((*r->fields[i] || i <= ATRT_MAP_SIZES) && !(map->fields[i] = expression(r, i))) return false;
    return map != NULL;
}

/* Format 1 has only maps of three axes, whose box has two sides. */
static const int map_fields[] = {ATRT_MAP_ADDRESS,   ATRT_MAP_ELEMENT,   ATRT_MAP_SWIZZLE, ATRT_MAP_SIZES,
                                 ATRT_MAP_SIZES + 1, ATRT_MAP_SIZES + 2, ATRT_MAP_STRIDES, ATRT_MAP_STRIDES + 1,
                                 ATRT_MAP_BOX,       ATRT_MAP_BOX + 1};

static bool read_map(reader *r) {
    atrt_tensor_map *map = add_map(r);
    for (int i = 0; map && i < (int)ATRT_COUNT(map_fields); i++)
        if (!(map->fields[map_fields[i]] = expression(r, i))) return false;
    return map != NULL;
}

static bool read_cooperative(reader *r) {
    if (r->step) r->step->is_cooperative = integer(r, 0) != 0;
    return r->step != NULL;
}

static bool read_texture(reader *r) {
    atrt_texture *texture = take(r, sizeof *texture);
    if (!texture || !r->step || r->step->param_count == 0) return false;
    *texture = (atrt_texture){.next = r->step->textures, .param = r->step->param_count - 1};
    r->step->textures = texture;
    for (int i = 0; i < ATRT_TEXTURE_FIELDS; i++) {
        texture->fields[i] = expression(r, i);
        if (!texture->fields[i]) return false;
    }
    return true;
}

static bool read_member(reader *r) {
    atrt_step *step = r->step;
    if (!step || step->param_count == 0) return false;
    if (!step->members) step->members = take(r, ATRT_MAX_PARAMS * sizeof *step->members);
    if (!step->members) return false;
    atrt_member *added = &step->members[step->param_count - 1];
    *added = (atrt_member){.struct_bytes = integer(r, 0), .offset = integer(r, 1), .bytes = integer(r, 2)};
    if (added->struct_bytes < 0 || added->struct_bytes > ATRT_MAX_STRUCT_BYTES) return false;
    int room = 0, total = 0;
    for (const atrt_member *next = step->members; next <= added; next++) {
        if (next->struct_bytes || !next->bytes) room = next->struct_bytes;
        total += (next->struct_bytes + 15) / 16 * 16;
    }
    return added->bytes >= 1 && added->bytes <= 8 && added->offset >= 0 && added->offset <= room - added->bytes &&
           total <= ATRT_MAX_STRUCT_BYTES;
}

static bool read_group(reader *r) {
    r->group = NULL;
    if (strcmp(r->fields[0], "-") == 0) return true;
    r->group = take(r, sizeof *r->group);
    if (r->group) r->group->repeat = expression(r, 0);
    return r->group && r->group->repeat;
}

static bool read_target(reader *r) {
    atrt_target *target = take(r, sizeof *target);
    if (!target) return false;
    *target =
        (atrt_target){.arch = integer(r, 0), .sms = integer(r, 1), .clock_mhz = integer(r, 2), .device = r->fields[3]};
    *(r->target ? &r->target->next : &r->program->targets) = target;
    r->target = target;
    r->entry = NULL;
    r->models.set = NULL;
    return true;
}

static bool read_entry(reader *r) {
    enum { ESTIMATED, UNVERIFIED, VERIFIED };
    static const char *const origins[] = {
        [ESTIMATED] = "estimated", [UNVERIFIED] = "unverified", [VERIFIED] = "verified"};
    static const char *const reaches[] = {[ATRT_SCOPE_EXACT] = "exact",
                                          [ATRT_SCOPE_NEAR] = "near",
                                          [ATRT_SCOPE_GENERAL] = "general",
                                          [ATRT_SCOPE_COVER] = "cover"};
    atrt_entry *entry = take(r, sizeof *entry);
    int variant = integer(r, 0);
    if (!entry || !r->target || variant < 0 || variant >= r->program->variant_count) return false;
    int scope = one_of(r->fields[1], reaches, ATRT_COUNT(reaches)),
        origin = one_of(r->fields[2], origins, ATRT_COUNT(origins));
    if (scope < 0 || origin < 0) return false;
    entry->variant = &r->program->variants[variant];
    entry->scope = (atrt_entry_scope)scope;
    entry->measured = origin != ESTIMATED;
    entry->verified = origin == VERIFIED;
    entry->time_ns = strtoll(r->fields[3], NULL, 10);
    char *at = r->fields[4];
    for (int i = 0; i < r->program->dim_count; i++) {
        const char *start = at;
        entry->dims[i] = strtoll(start, &at, 10);
        entry->logs[i] = r->program->is_stride[i] ? 0 : atrt_rough_log2(entry->dims[i]);
        if (at == start) return false;
    }
    *(r->entry ? &r->entry->next : &r->target->entries) = entry;
    r->entry = entry;
    return true;
}

static bool read_probes(reader *r) {
    atrt_program *program = r->program;
    return r->target && !r->entry &&
           atrt_probes_read(&program->arena, &r->target->probes, program->is_stride, program->dim_count, r->fields[0]);
}

static bool read_let(reader *r) {
    return r->entry &&
           atrt_model_add_line(&r->program->arena, &r->models, &r->entry->model, r->slot_names, r->fields[0], -1, 0);
}

/* The weight is two integers, because a program's locale could change how a fraction is read. */
static bool read_term(reader *r) {
    enum { LARGEST_EXPONENT = 200 };
    int group = integer(r, 0), exponent = integer(r, 2);
    double weight = integer(r, 1);
    if (!r->entry || group < 0 || weight < 0 || exponent < -LARGEST_EXPONENT || exponent > LARGEST_EXPONENT)
        return false;
    for (; exponent > 0; exponent--) weight *= 2;
    for (; exponent < 0; exponent++) weight /= 2;
    r->target->predicts = true;
    return atrt_model_add_line(&r->program->arena, &r->models, &r->entry->model, r->slot_names, r->fields[3], group,
                               weight);
}

static bool read_corrections(reader *r) {
    return r->entry &&
           atrt_model_read_corrections(&r->program->arena, &r->entry->model, &r->target->probes, r->fields[0]);
}

static const struct record {
    const char *keyword;
    bool (*read)(reader *r);
    int fields; /* the last takes the rest of the line */
    bool in_variant;
} records[] = {
    {.keyword = "name", .read = read_name, .fields = 1},
    {.keyword = "computes", .read = read_computes, .fields = 1},
    {.keyword = "dim", .read = read_dim, .fields = 1},
    {.keyword = "scalar", .read = read_scalar, .fields = 2},
    {.keyword = "buffer", .read = read_buffer, .fields = 4},
    {.keyword = "variant", .read = read_variant, .fields = 3},
    {.keyword = "flag", .read = read_flag, .fields = 1, .in_variant = true},
    {.keyword = "compiler", .read = read_compiler, .fields = 1, .in_variant = true},
    {.keyword = "checked", .read = read_checked, .fields = 1, .in_variant = true},
    {.keyword = "warning", .read = read_warning, .fields = 1, .in_variant = true},
    {.keyword = "kernel", .read = read_kernel, .fields = 2, .in_variant = true},
    {.keyword = "symbol", .read = read_symbol, .fields = 3, .in_variant = true},
    {.keyword = "scratch", .read = read_scratch, .fields = 2, .in_variant = true},
    {.keyword = "guard", .read = read_guard, .fields = 2, .in_variant = true},
    {.keyword = "launch", .read = read_launch, .fields = 8, .in_variant = true},
    {.keyword = "fill", .read = read_fill, .fields = 3, .in_variant = true},
    {.keyword = "copy", .read = read_copy, .fields = 3, .in_variant = true},
    {.keyword = "repeat", .read = read_repeat, .fields = 1, .in_variant = true},
    {.keyword = "param", .read = read_param, .fields = 1, .in_variant = true},
    {.keyword = "cluster", .read = read_cluster, .fields = 1, .in_variant = true},
    {.keyword = "early", .read = read_early, .fields = 1, .in_variant = true},
    {.keyword = "cooperative", .read = read_cooperative, .fields = 1, .in_variant = true},
    {.keyword = "texture", .read = read_texture, .fields = ATRT_TEXTURE_FIELDS, .in_variant = true},
    {.keyword = "member", .read = read_member, .fields = 3, .in_variant = true},
    {.keyword = "group", .read = read_group, .fields = 1, .in_variant = true},
    {.keyword = "zeros", .read = read_zeros, .fields = 2, .in_variant = true},
    {.keyword = "map", .read = read_map, .fields = ATRT_COUNT(map_fields), .in_variant = true},
    {.keyword = "tensor", .read = read_tensor, .fields = ATRT_MAP_FIELDS, .in_variant = true},
    {.keyword = "packing", .read = read_packing, .fields = 2, .in_variant = true},
    {.keyword = "target", .read = read_target, .fields = 4},
    {.keyword = "stride", .read = read_stride, .fields = 1},
    {.keyword = "probes", .read = read_probes, .fields = 1},
    {.keyword = "let", .read = read_let, .fields = 1},
    {.keyword = "term", .read = read_term, .fields = 4},
    {.keyword = "corrections", .read = read_corrections, .fields = 1},
    {.keyword = "entry", .read = read_entry, .fields = 5},
    {.keyword = "split", .read = read_split, .fields = 4},
    {.keyword = "lines", .read = read_lines, .fields = 3},
    {.keyword = "total", .read = read_total, .fields = 2},
    {.keyword = "pipeline", .read = read_pipeline, .fields = 3, .in_variant = true},
    {.keyword = "merge", .read = read_merge, .fields = 1, .in_variant = true},
    {.keyword = "rounds", .read = read_rounds, .fields = 6},
    {.keyword = "round", .read = read_round, .fields = 2, .in_variant = true},
    {.keyword = "source", .read = read_source, .fields = 1, .in_variant = true},
};

static bool read_line(reader *r, char *line) {
    const char *keyword = strsep(&line, " ");
    for (const struct record *record = records; record < records + ATRT_COUNT(records); record++) {
        if (strcmp(record->keyword, keyword) != 0) continue;
        for (int i = 0; i < record->fields; i++) {
            if (!line) return false;
            r->fields[i] = i + 1 < record->fields ? strsep(&line, ";") : line;
        }
        return (r->variant || !record->in_variant) && record->read(r);
    }
    return false;
}

static char *join_text(reader *r) {
    size_t size = 1;
    for (const char *const *piece = r->table->atrt_text; *piece; piece++) size += strlen(*piece);
    char *text = take(r, size), *end = text;
    for (const char *const *piece = r->table->atrt_text; text && *piece; piece++) end = stpcpy(end, *piece);
    return text;
}

static bool is_complete(const atrt_program *program) {
    for (int i = 0; program->split.halo && program->split.total >= 0 && i < program->variant_count; i++)
        if (program->variants[i].merge < 0) return false;
    return program->name && program->targets;
}

static bool list_values(atrt_program *program) {
    for (atrt_variant *variant = program->variants; variant < program->variants + program->variant_count; variant++) {
        if (!atrt_steps_list_values(&program->arena, variant->steps)) return false;
        if (variant->packing && !atrt_steps_list_values(&program->arena, variant->packing->recipe.steps)) return false;
    }
    return true;
}

static atrt_status parse(atrt_program *program, const atrt_table *table, bool may_be_graph) {
    if (table->atrt_format < 1 || table->atrt_format > ATRT_TABLE_FORMAT)
        return atrt_fail(ATRT_ERROR_TABLE,
                         "the header has table format %u, and this libatrt reads up to %d; upgrade libatrt",
                         table->atrt_format, ATRT_TABLE_FORMAT);
    reader r = {.table = table, .program = program, .slot_names = {"arch", "sms", "iteration", "atrt_group_iteration"}};
    char *text = join_text(&r);
    program->variants = take(&r, table->atrt_blob_count / 2 * sizeof *program->variants);
    for (int number = 1; !r.exhausted && text && *text; number++) {
        if (may_be_graph && strncmp(text, "graph ", strlen("graph ")) == 0)
            return atrt_graph_parse(program, table, text);
        if (!read_line(&r, strsep(&text, "\n")) && !r.exhausted)
            return atrt_fail(ATRT_ERROR_TABLE, "line %d of the table is damaged; generate it again", number);
    }
    if (r.exhausted || !list_values(program)) return atrt_no_memory();
    if (!is_complete(program)) return atrt_fail(ATRT_ERROR_TABLE, "the table is incomplete; generate it again");
    return ATRT_OK;
}

atrt_status atrt_program_parse(atrt_program *program, const atrt_table *table) {
    *program = (atrt_program){.format = table->atrt_format};
    return parse(program, table, true);
}

atrt_status atrt_program_parse_part(atrt_program *part, const atrt_table *table, atrt_program *whole) {
    *part = (atrt_program){.arena = whole->arena, .format = table->atrt_format};
    atrt_status status = parse(part, table, false);
    whole->arena = part->arena;
    part->arena = (atrt_arena){0};
    return status;
}
