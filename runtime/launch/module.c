#include "runtime/launch/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/base/error.h"
#include "runtime/base/library.h"
#include "runtime/cuda/nvrtc.h"

/* Static and dynamic shared memory count together against the 48 KiB that a kernel gets by default, and the dynamic
 * size may vary by call, so every kernel that uses any opts in to all that the GPU has left. */
static atrt_status allow_shared_memory(cu_function kernel, const atrt_gpu *gpu) {
    enum { STATIC_SHARED = 1, MAX_DYNAMIC_SHARED = 8 };
    int fixed = 0;
    ATRT_TRY(atrt_driver_check(atrt_cuda.function_attribute(&fixed, STATIC_SHARED, kernel),
                               "reading a kernel's attributes"));
    return atrt_driver_check(atrt_cuda.function_set_attribute(kernel, MAX_DYNAMIC_SHARED, gpu->shared_limit - fixed),
                             "raising a kernel's shared memory limit");
}

/* `names` has the lowered names of the kernels, then of the symbols. */
static atrt_status look_up(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu,
                           const char *const *names) {
    for (int i = 0; i < variant->kernel_count; i++, names++)
        ATRT_TRY(atrt_driver_check(atrt_cuda.module_function(&module->kernels[i], module->handle, *names), *names));
    for (int i = 0; i < variant->symbol_count; i++, names++)
        ATRT_TRY(atrt_driver_check(
            atrt_cuda.module_global(&module->symbols[i], &module->symbol_bytes[i], module->handle, *names), *names));
    for (const atrt_step *step = variant->steps; step; step = step->next) {
        if (step->textures && !module->textures) module->textures = atrt_textures_create();
        if (step->textures && !module->textures) return atrt_no_memory();
        const atrt_expr *shared = step->operands[ATRT_SHARED];
        if (step->kind == ATRT_LAUNCH && (shared->op != ATRT_NUMBER || shared->value > 0))
            ATRT_TRY(allow_shared_memory(module->kernels[step->kernel], gpu));
    }
    return ATRT_OK;
}

static const atrt_name *name_at(const atrt_variant *variant, int index) {
    return index < variant->kernel_count ? &variant->kernels[index] : &variant->symbols[index - variant->kernel_count];
}

static atrt_status compile_for(const atrt_variant *variant, const atrt_gpu *gpu, int driver, atrt_build **build,
                               int *built_arch) {
    int count = variant->kernel_count + variant->symbol_count;
    size_t size = 1;
    for (int i = 0; i < count; i++) size += strlen(name_at(variant, i)->expression) + 1;
    struct work {
        atrt_nvrtc nvrtc;
        char arch[32], names[];
    } *work = calloc(1, sizeof *work + size);
    if (!work) return atrt_no_memory();
    char *end = work->names;
    for (int i = 0; i < count; i++) end += sprintf(end, "%s\n", name_at(variant, i)->expression);
    atrt_source source = {work->arch, variant->source, variant->flags, work->names};

    atrt_status status = atrt_nvrtc_bind(&work->nvrtc, atrt_library_open("nvrtc", driver / 1000));
    /* An NVRTC older than the GPU can still make PTX for the header's architecture, which the driver then compiles. */
    bool through_ptx =
        status == ATRT_OK && (secure_getenv("ATRT_FORCE_PTX") || !atrt_nvrtc_supports(&work->nvrtc, gpu->arch));
    int arch = through_ptx && variant->arch < gpu->arch ? variant->arch : gpu->arch;
    *built_arch = arch;
    snprintf(work->arch, sizeof work->arch, "%s_%d%s", through_ptx ? "compute" : "sm", arch,
             arch == variant->arch ? variant->arch_suffix : "");
    if (status == ATRT_OK) *build = atrt_cache_read(atrt_nvrtc_key(&work->nvrtc, &source));
    if (status == ATRT_OK && !*build) status = atrt_nvrtc_compile(&work->nvrtc, &source, build);
    free(work);
    if (status != ATRT_OK || (*build)->sizes[ATRT_PART_CUBIN]) return status;
    return atrt_fail(ATRT_ERROR_COMPILE, "%s", atrt_build_part(*build, ATRT_PART_LOG));
}

static atrt_status load_build(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu,
                              const atrt_build *build) {
    ATRT_TRY(atrt_driver_check(atrt_cuda.module_load(&module->handle, atrt_build_part(build, ATRT_PART_CUBIN)),
                               "loading the recompiled kernel"));
    char *text = strdup(atrt_build_part(build, ATRT_PART_NAMES)), *rest = text;
    if (!text) return atrt_no_memory();
    const char *names[ATRT_MAX_KERNELS + ATRT_MAX_SYMBOLS];
    for (size_t i = 0; i < ATRT_COUNT(names); i++) names[i] = rest ? strsep(&rest, "\n") : "";
    atrt_status status = look_up(module, variant, gpu, names);
    free(text);
    return status;
}

static atrt_status look_up_as_built(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu) {
    const char *names[ATRT_MAX_KERNELS + ATRT_MAX_SYMBOLS] = {0};
    for (int i = 0; i < variant->kernel_count + variant->symbol_count; i++) names[i] = name_at(variant, i)->lowered;
    return look_up(module, variant, gpu, names);
}

static atrt_status load_from_source(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu, int driver) {
    atrt_build *build = NULL;
    atrt_status status = compile_for(variant, gpu, driver, &build, &module->arch);
    if (status == ATRT_OK) status = load_build(module, variant, gpu, build);
    free(build);
    return status;
}

static atrt_status load_from_ptx(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu) {
    if (gpu->arch < variant->arch)
        return atrt_fail(ATRT_ERROR_COMPILE, "nvcc built it, and its PTX serves no older GPU; tune it for this one");
    ATRT_TRY(
        atrt_driver_check(atrt_cuda.module_load(&module->handle, variant->source), "loading the PTX that nvcc made"));
    return look_up_as_built(module, variant, gpu);
}

static atrt_status recompile(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu) {
    int driver = 0;
    ATRT_TRY(atrt_driver_check(atrt_cuda.version(&driver), "reading the driver's version"));
    module->recompiled = true;
    atrt_status status =
        variant->by_nvcc ? load_from_ptx(module, variant, gpu) : load_from_source(module, variant, gpu, driver);
    if (status == ATRT_OK) return status;
    return atrt_fail(status == ATRT_ERROR_MEMORY ? status : ATRT_ERROR_COMPILE,
                     "the header's kernel was built for sm_%d by CUDA %d.%d, this is sm_%d with a CUDA %d.%d driver, "
                     "and recompiling failed: %s",
                     variant->arch, variant->toolkit / 1000, variant->toolkit % 1000 / 10, gpu->arch, driver / 1000,
                     driver % 1000 / 10, atrt_last_error());
}

static bool refuses_image(cu_result result) {
    enum {
        INVALID_IMAGE = 200,
        NO_BINARY_FOR_GPU = 209,
        INVALID_PTX = 218,
        UNSUPPORTED_PTX = 222,
        INVALID_SOURCE = 300
    };
    return result == INVALID_IMAGE || result == NO_BINARY_FOR_GPU || result == INVALID_PTX ||
           result == UNSUPPORTED_PTX || result == INVALID_SOURCE;
}

static atrt_status load(atrt_module *module, const atrt_variant *variant, const atrt_gpu *gpu) {
    module->arch = variant->arch;
    if (variant->arch != gpu->arch) return recompile(module, variant, gpu);
    cu_result result = atrt_cuda.module_load(&module->handle, variant->cubin.atrt_data);
    if (result != CU_OK) module->handle = NULL;
    if (refuses_image(result)) return recompile(module, variant, gpu);
    ATRT_TRY(atrt_driver_check(result, "loading a kernel"));
    return look_up_as_built(module, variant, gpu);
}

atrt_status atrt_module_create(const atrt_variant *variant, const atrt_gpu *gpu, atrt_module **module) {
    atrt_module *loaded = calloc(1, sizeof *loaded);
    if (loaded) loaded->steps = atrt_step_cache_create();
    if (!loaded || !loaded->steps) {
        free(loaded);
        return atrt_no_memory();
    }
    int mode = atrt_driver_allow_setup();
    atrt_status status = load(loaded, variant, gpu);
    if (status == ATRT_OK) *module = loaded;
    else atrt_module_destroy(loaded, true);
    atrt_driver_end_setup(mode);
    return status;
}

void atrt_module_destroy(atrt_module *module, bool context_alive) {
    if (!module) return;
    atrt_textures_destroy(module->textures, context_alive);
    if (module->handle && context_alive) atrt_cuda.module_unload(module->handle);
    free(module->steps);
    free(module);
}
