/* A variant loaded into the current context: its cubin where the driver takes it, else its source through NVRTC. */
#ifndef ATRT_LAUNCH_MODULE_H
#define ATRT_LAUNCH_MODULE_H

#include "runtime/cuda/driver.h"
#include "runtime/launch/step_cache.h"
#include "runtime/launch/textures.h"

typedef struct atrt_module {
    cu_module handle;
    cu_function kernels[ATRT_MAX_KERNELS];
    cu_pointer symbols[ATRT_MAX_SYMBOLS];
    size_t symbol_bytes[ATRT_MAX_SYMBOLS];
    int arch; /* that its code was compiled for */
    bool recompiled;
    atrt_textures *textures; /* NULL unless a launch takes one */
    atrt_step_cache *steps;
} atrt_module;

atrt_status atrt_module_create(const atrt_variant *variant, const atrt_gpu *gpu, atrt_module **module);

/* With `context_alive` false, the driver has already dropped the module, and only host memory is freed. */
void atrt_module_destroy(atrt_module *module, bool context_alive);

#endif
