#include "runtime/launch/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/base/error.h"

/* A step with an empty grid, or with no bytes, has none. */
static bool has_work(const atrt_step *step, const int64_t *operands) {
    if (step->kind != ATRT_LAUNCH) return operands[ATRT_BYTES] > 0;
    return operands[ATRT_GRID] && operands[ATRT_GRID + 1] && operands[ATRT_GRID + 2];
}

static atrt_status encode_maps(const atrt_step *step, atrt_ready_step *ready) {
    for (int i = 0; i < step->map_count; i++) {
        const atrt_expr *const *given = step->maps[i].fields;
        if (!ready->values.maps[i][ATRT_MAP_ELEMENT]) continue;
        int rank = 0;
        while (rank < ATRT_MAP_AXES && given[ATRT_MAP_SIZES + rank]) rank++;
        ATRT_TRY(atrt_tensor_map_encode(ready->maps[i], rank, given[ATRT_MAP_LOWER] != NULL, ready->values.maps[i]));
    }
    ready->has_maps = true;
    return ATRT_OK;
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

/* `values` are the parameters'. */
static atrt_status launch(const atrt_step *step, atrt_ready_step *ready, int64_t *values, const atrt_module *module,
                          atrt_stream stream) {
    enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4, PROGRAMMATIC_SERIALIZATION = 6 };
    const atrt_step_values *work = &ready->values;
    cu_function kernel = module->kernels[step->kernel];
    void *params[ATRT_MAX_PARAMS];
    _Alignas(8) cu_launch_attribute attributes[3];
    cu_launch_config config = {.stream = stream, .attributes = attributes};
    unsigned *size = config.sizes;
    if (!ready->has_maps) ATRT_TRY(encode_maps(step, ready));
    for (int i = 0; i < step->param_count; i++) params[i] = &values[i];
    for (int i = 0; i < step->map_count; i++) params[step->maps[i].param] = ready->maps[i];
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

static atrt_status launch_with_textures(const atrt_step *step, const int64_t *slots, atrt_ready_step *ready,
                                        const atrt_module *module, atrt_stream stream) {
    int64_t with_handles[ATRT_MAX_PARAMS];
    memcpy(with_handles, ready->values.params, (size_t)step->param_count * sizeof *with_handles);
    atrt_status status = atrt_textures_begin(module->textures, step, slots, with_handles, stream);
    if (status == ATRT_OK) status = launch(step, ready, with_handles, module, stream);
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
                           const int64_t *slots, atrt_ready_step *ready, atrt_stream stream) {
    const int64_t *operands = ready->values.operands;
    if (step->textures) return launch_with_textures(step, slots, ready, module, stream);
    if (step->kind == ATRT_LAUNCH) return launch(step, ready, ready->values.params, module, stream);
    ATRT_TRY(check_symbol_room(variant, module, operands));
    return step->kind == ATRT_FILL ? fill(operands, stream) : copy(operands, stream);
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
            atrt_ready_step spare, *ready = atrt_step_take(module ? module->steps : NULL, call, step, &spare, &fault);
            bool runs = !fault && has_work(step, ready->values.operands);
            atrt_status status = runs && module ? perform(variant, module, step, slots, ready, stream) : ATRT_OK;
            atrt_step_give_back(ready);
            ATRT_TRY(status);
            *count += runs;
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
