#include "runtime/launch/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/base/error.h"

/* One run of a step. A parameter narrower than 8 bytes is the low end of its value: every target is little-endian. */
typedef struct action {
    int64_t operands[ATRT_MAX_OPERANDS];
    int64_t params[ATRT_MAX_PARAMS], cluster, early;
    int64_t maps[ATRT_MAX_MAPS][ATRT_MAP_FIELDS];
} action;

/* Returns false when the step has nothing to do, as with an empty grid. */
static bool evaluate(const atrt_step *step, const int64_t *slots, action *work, const char **fault) {
    int64_t *operands = work->operands;
    for (int i = 0; i < ATRT_MAX_OPERANDS; i++)
        operands[i] = step->operands[i] ? atrt_expr_value(step->operands[i], slots, fault) : 0;
    for (int i = 0; i < step->param_count; i++) work->params[i] = atrt_expr_value(step->params[i], slots, fault);
    for (int i = 0; i < step->map_count; i++)
        for (int k = 0; k < ATRT_MAP_FIELDS; k++)
            work->maps[i][k] = step->maps[i].fields[k] ? atrt_expr_value(step->maps[i].fields[k], slots, fault) : 1;
    work->cluster = step->cluster ? atrt_expr_value(step->cluster, slots, fault) : 1;
    work->early = step->early ? atrt_expr_value(step->early, slots, fault) : 0;
    if (step->kind != ATRT_LAUNCH) return operands[ATRT_BYTES] > 0;
    return operands[ATRT_GRID] && operands[ATRT_GRID + 1] && operands[ATRT_GRID + 2];
}

static atrt_status encode_map(const atrt_tensor_map *described, const int64_t *fields, void *map) {
    int rank = 0;
    while (rank < ATRT_MAP_AXES && described->fields[ATRT_MAP_SIZES + rank]) rank++;
    return atrt_tensor_map_encode(map, rank, described->fields[ATRT_MAP_LOWER] != NULL, fields);
}

/* Moves the members into `room`, and leaves one parameter for each struct. Members that are not given are zero. */
static void pack_structs(const atrt_step *step, void **params, unsigned char *room) {
    unsigned char *current = room;
    for (int i = 0, count = 0; i < step->param_count; i++) {
        const atrt_member *member = &step->members[i];
        void *value = params[i];
        if (member->struct_bytes) {
            current = memset(room, 0, (size_t)member->struct_bytes);
            room += (size_t)(member->struct_bytes + 15) / 16 * 16;
            params[count++] = current;
        }
        if (member->bytes) memcpy(current + member->offset, value, (size_t)member->bytes);
        else params[count++] = value;
    }
}

static atrt_status launch(const atrt_step *step, action *work, const atrt_module *module, atrt_stream stream) {
    enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4, PROGRAMMATIC_SERIALIZATION = 6 };
    cu_function kernel = module->kernels[step->kernel];
    void *params[ATRT_MAX_PARAMS];
    _Alignas(8) cu_launch_attribute attributes[3];
    cu_launch_config config = {.stream = stream, .attributes = attributes};
    unsigned *size = config.sizes;
    for (int i = 0; i < step->param_count; i++) params[i] = &work->params[i];
    _Alignas(ATRT_MAP_BYTES) unsigned char maps[ATRT_MAX_MAPS][ATRT_MAP_BYTES];
    for (int i = 0; i < step->map_count; i++) {
        if (work->maps[i][ATRT_MAP_ELEMENT]) ATRT_TRY(encode_map(&step->maps[i], work->maps[i], maps[i]));
        params[step->maps[i].param] = maps[i];
    }
    _Alignas(16) unsigned char structs[ATRT_MAX_STRUCT_BYTES];
    if (step->members) pack_structs(step, params, structs);
    if (step->is_cooperative) {
        if (!atrt_cuda.launch_with)
            return atrt_fail(ATRT_ERROR_UNSUPPORTED, "a cooperative launch needs a CUDA 12 driver");
        attributes[config.attribute_count++] = (cu_launch_attribute){.id = COOPERATIVE, .value = {1}};
    }
    for (int i = 0; i < ATRT_MAX_OPERANDS; i++) size[i] = (unsigned)work->operands[i];
    /* Code for an older architecture lacks the instruction that waits. */
    if (work->early && module->arch >= 90 && atrt_cuda.launch_with)
        attributes[config.attribute_count++] = (cu_launch_attribute){.id = PROGRAMMATIC_SERIALIZATION, .value = {1}};
    if (work->cluster > 1) {
        if (module->arch < 90 || !atrt_cuda.launch_with)
            return atrt_fail(ATRT_ERROR_UNSUPPORTED, "a launch in clusters needs sm_90 and a CUDA 12 driver");
        attributes[config.attribute_count++] =
            (cu_launch_attribute){.id = CLUSTER_DIMENSION, .value = {(int)work->cluster, 1, 1}};
    }
    if (config.attribute_count > 0)
        return atrt_driver_check(atrt_cuda.launch_with(&config, kernel, params, NULL), "launching a kernel");
    return atrt_driver_check(atrt_cuda.launch(kernel, size[0], size[1], size[2], size[3], size[4], size[5],
                                              size[ATRT_SHARED], stream, params, NULL),
                             "launching a kernel");
}

static atrt_status launch_with_textures(const atrt_step *step, const int64_t *slots, action *work,
                                        const atrt_module *module, atrt_stream stream) {
    atrt_status status = atrt_textures_begin(module->textures, step, slots, work->params, stream);
    if (status == ATRT_OK) status = launch(step, work, module, stream);
    atrt_status marked = atrt_textures_end(module->textures);
    return status == ATRT_OK ? marked : status;
}

/* The pattern is a 32-bit word; a range that is not whole words takes its low byte. */
static atrt_status fill(const int64_t *operands, atrt_stream stream) {
    cu_pointer to = (cu_pointer)operands[ATRT_TO];
    size_t bytes = (size_t)operands[ATRT_BYTES];
    unsigned pattern = (unsigned)operands[ATRT_PATTERN];
    bool words = to % 4 == 0 && bytes % 4 == 0;
    return atrt_driver_check(words ? atrt_cuda.fill_words(to, pattern, bytes / 4, stream)
                                   : atrt_cuda.fill_bytes(to, (unsigned char)pattern, bytes, stream),
                             "filling a buffer");
}

static atrt_status copy(const int64_t *operands, atrt_stream stream) {
    return atrt_driver_check(atrt_cuda.copy((cu_pointer)operands[ATRT_TO], (cu_pointer)operands[ATRT_FROM],
                                            (size_t)operands[ATRT_BYTES], stream),
                             "copying a buffer");
}

static atrt_status check_symbol_room(const atrt_variant *variant, const atrt_module *module, const int64_t *operands) {
    for (int i = 0; i < variant->symbol_count; i++)
        if ((cu_pointer)operands[ATRT_TO] == module->symbols[i] &&
            (size_t)operands[ATRT_BYTES] > module->symbol_bytes[i])
            return atrt_fail(ATRT_ERROR_UNSUPPORTED, "%" PRId64 " bytes do not fit %s, which has %zu",
                             operands[ATRT_BYTES], variant->symbols[i].expression + 1, module->symbol_bytes[i]);
    return ATRT_OK;
}

static atrt_status perform(const atrt_variant *variant, const atrt_module *module, const atrt_step *step,
                           const int64_t *slots, action *work, atrt_stream stream) {
    if (step->textures) return launch_with_textures(step, slots, work, module, stream);
    if (step->kind == ATRT_LAUNCH) return launch(step, work, module, stream);
    ATRT_TRY(check_symbol_room(variant, module, work->operands));
    return step->kind == ATRT_FILL ? fill(work->operands, stream) : copy(work->operands, stream);
}

/* The step that runs after `previous`, or the first. It keeps the count of a group's iterations. */
static const atrt_step *next_step(const atrt_variant *variant, const atrt_step *previous, int64_t *slots,
                                  const char **fault) {
    const atrt_step *next = previous ? previous->next : variant->steps;
    const atrt_group *current = previous ? previous->group : NULL;
    if (current && next && next->group == current) return next;
    if (current && !*fault && ++slots[ATRT_SLOT_GROUP_ITERATION] < atrt_expr_value(current->repeat, slots, fault))
        return current->first;
    slots[ATRT_SLOT_GROUP_ITERATION] = 0;
    while (next && next->group && atrt_expr_value(next->group->repeat, slots, fault) <= 0) next = next->next;
    return next;
}

/* With no module, only counts. */
static atrt_status walk(atrt_call *call, const atrt_variant *variant, const atrt_module *module, atrt_stream stream,
                        int *count) {
    int64_t *slots = call->slots;
    const char *fault = NULL;
    for (const atrt_step *step = NULL; (step = next_step(variant, step, slots, &fault));) {
        slots[ATRT_SLOT_ITERATION] = 0;
        for (int64_t repeats = atrt_step_repeats(step, slots, &fault); !fault && slots[ATRT_SLOT_ITERATION] < repeats;
             slots[ATRT_SLOT_ITERATION]++) {
            action work;
            if (!evaluate(step, slots, &work, &fault) || fault) continue;
            if (module) ATRT_TRY(perform(variant, module, step, slots, &work, stream));
            ++*count;
        }
    }
    return fault ? atrt_fail(ATRT_ERROR_ARGUMENT, "%s: computing a launch: %s", call->program->name, fault) : ATRT_OK;
}

atrt_status atrt_recipe_run(atrt_call *call, const atrt_variant *variant, const atrt_module *module,
                            atrt_stream stream) {
    int count = 0;
    for (int i = 0; i < variant->symbol_count; i++) call->slots[ATRT_SLOT_SYMBOLS + i] = (int64_t)module->symbols[i];
    return walk(call, variant, module, stream, &count);
}

int atrt_recipe_count(atrt_call *call, const atrt_variant *variant) {
    int count = 0;
    walk(call, variant, NULL, NULL, &count);
    return count;
}
