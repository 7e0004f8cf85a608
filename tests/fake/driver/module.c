/* Modules and launches. Names, parameter sizes and shared memory come from the real cubin. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake/driver/inside.h"

enum { MAX_SYMBOLS = 256, DEFAULT_SHARED = 48 << 10, STATIC_SHARED = 1, MAX_DYNAMIC_SHARED = 8 };

typedef struct symbol {
    char name[256];
    bool is_kernel, has_run;
    int static_shared, most_dynamic_shared, param_count, param_bytes[FAKE_MAX_PARAMS];
    uint64_t address;
    size_t bytes;
    const host_symbol *on_host;
} symbol;

typedef struct module {
    struct module *next;
    const context *owner;
    compiled code;
    uint64_t digest;
    char knobs[512];
    int count;
    symbol symbols[MAX_SYMBOLS];
} module;

static module *modules;

/* A header's cubin need not be aligned. */
static Elf64_Ehdr file_header(const char *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header;
}

static Elf64_Shdr section_at(const char *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + file_header(image).e_shoff + index * sizeof section, sizeof section);
    return section;
}

static Elf64_Shdr section_named(const char *image, const char *prefix, const char *name) {
    const char *names = image + section_at(image, file_header(image).e_shstrndx).sh_offset;
    for (size_t i = 0; i < file_header(image).e_shnum; i++) {
        const char *own = names + section_at(image, i).sh_name;
        if (strncmp(own, prefix, strlen(prefix)) == 0 && strcmp(own + strlen(prefix), name) == 0)
            return section_at(image, i);
    }
    return (Elf64_Shdr){0};
}

static int arch_of(const char *image) {
    Elf64_Ehdr header = file_header(image);
    return (int)(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
}

static void read_kernel(symbol *kernel, const char *image) {
    enum { SIZED = 4, PARAMETER = 0x17, RESERVED_SHARED = 1024 };
    Elf64_Shdr info = section_named(image, ".nv.info.", kernel->name);
    const uint8_t *at = (const uint8_t *)image + info.sh_offset, *end = at + info.sh_size;
    for (; at < end; at += 4 + (at[0] == SIZED ? at[2] | at[3] << 8 : 0)) {
        if (at[0] != SIZED || at[1] != PARAMETER || at[8] >= FAKE_MAX_PARAMS) continue;
        kernel->param_bytes[at[8]] = (at[14] | at[15] << 8) >> 2;
        kernel->param_count++;
    }
    kernel->static_shared = (int)section_named(image, ".nv.shared.", kernel->name).sh_size;
    if (arch_of(image) >= 90 && kernel->static_shared >= RESERVED_SHARED) kernel->static_shared -= RESERVED_SHARED;
    kernel->most_dynamic_shared = DEFAULT_SHARED - kernel->static_shared;
}

/* The fake NVRTC leaves each knob behind as a variable: fake_knob_BM_is_64. */
static bool read_knob(module *loaded, const char *name) {
    static const char prefix[] = "fake_knob_";
    const char *is = strstr(name, "_is_");
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !is) return false;
    size_t used = strlen(loaded->knobs);
    name += strlen(prefix);
    snprintf(loaded->knobs + used, sizeof loaded->knobs - used, " %.*s=%s", (int)(is - name), name,
             is + strlen("_is_"));
    return true;
}

static void read_symbols(module *loaded, const char *image) {
    Elf64_Shdr table = section_named(image, ".symtab", "");
    const char *names = image + section_at(image, table.sh_link).sh_offset;
    for (size_t at = 0; at < table.sh_size && loaded->count < MAX_SYMBOLS; at += sizeof(Elf64_Sym)) {
        Elf64_Sym entry;
        memcpy(&entry, image + table.sh_offset + at, sizeof entry);
        const char *name = names + entry.st_name;
        if (!entry.st_size || *name == '.' || read_knob(loaded, name)) continue;
        symbol *added = &loaded->symbols[loaded->count++];
        *added = (symbol){.is_kernel = ELF64_ST_TYPE(entry.st_info) == STT_FUNC, .bytes = entry.st_size};
        snprintf(added->name, sizeof added->name, "%s", name);
        if (added->is_kernel) read_kernel(added, image);
    }
}

static void read_compiled_symbols(module *loaded) {
    const host_module *code = loaded->code.module;
    for (; loaded->count < code->symbol_count && loaded->count < MAX_SYMBOLS; loaded->count++) {
        const host_symbol *own = &code->symbols[loaded->count];
        symbol *added = &loaded->symbols[loaded->count];
        *added = (symbol){.is_kernel = own->call != NULL,
                          .most_dynamic_shared = DEFAULT_SHARED,
                          .param_count = own->param_count,
                          .address = own->call ? 0 : memory_adopt(own->address, own->bytes),
                          .bytes = own->bytes,
                          .on_host = own};
        snprintf(added->name, sizeof added->name, "%s", own->name);
        memcpy(added->param_bytes, own->param_bytes, sizeof own->param_bytes);
    }
}

/* FNV-1a over all that comes before the section headers. */
static uint64_t digest_of(const char *image) {
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0, end = file_header(image).e_shoff; i < end; i++)
        digest = (digest ^ (uint8_t)image[i]) * 0x100000001b3;
    return digest;
}

int cuModuleLoadData(module **made, const char *image) {
    ENTER_CONTEXT;
    CHECK(capture_allows_setup());
    if (memcmp(image, ELFMAG, SELFMAG) != 0) return INVALID_IMAGE;
    compiled code = {0};
    if (compiled_is(image) && !compiled_open(&code, image)) return INVALID_IMAGE;
    bool fits = (code.module ? code.module->arch : arch_of(image)) == board_now().arch;
    module *loaded = fits ? calloc(1, sizeof *loaded) : NULL;
    if (!loaded) {
        compiled_close(&code);
        return fits ? OUT_OF_MEMORY : NO_BINARY_FOR_GPU;
    }
    loaded->code = code;
    loaded->next = modules;
    loaded->owner = context_now();
    loaded->digest = digest_of(image);
    if (code.module) read_compiled_symbols(loaded);
    else read_symbols(loaded, image);
    *made = modules = loaded;
    census.modules++;
    census.loads++;
    call_note("cubin=%016llx%s", (unsigned long long)loaded->digest, loaded->knobs);
    log_census();
    return 0;
}

/* The module that is `handle` or contains it. */
static module **find(const void *handle) {
    module **place = &modules;
    while (*place && ((uintptr_t)handle - (uintptr_t)*place >= sizeof **place || (*place)->owner != context_now()))
        place = &(*place)->next;
    return place;
}

static int check_handle(const void *handle) {
    return *find(handle) ? 0 : misuse(INVALID_HANDLE, "the module is not loaded in this context");
}

static void unload(module **place) {
    module *ended = *place;
    *place = ended->next;
    for (int i = 0; i < ended->count; i++) memory_give_back(ended->symbols[i].address);
    compiled_close(&ended->code);
    census.modules--;
    free(ended);
}

void modules_drop(const context *owner) {
    for (module **place = &modules; *place;) {
        if ((*place)->owner == owner) unload(place);
        else place = &(*place)->next;
    }
}

int cuModuleUnload(module *ended) {
    ENTER_CONTEXT;
    CHECK(capture_allows_setup());
    CHECK(check_handle(ended));
    unload(find(ended));
    return 0;
}

static int look_up(module *loaded, const char *name, bool is_kernel, symbol **found) {
    CHECK(check_handle(loaded));
    call_note("%s", name);
    for (symbol *next = loaded->symbols; next < loaded->symbols + loaded->count; next++) {
        if (next->is_kernel != is_kernel || strcmp(next->name, name) != 0) continue;
        *found = next;
        return 0;
    }
    return NOT_FOUND;
}

int cuModuleGetFunction(symbol **kernel, module *loaded, const char *name) {
    ENTER_CONTEXT;
    return look_up(loaded, name, true, kernel);
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *bytes, module *loaded, const char *name) {
    ENTER_CONTEXT;
    symbol *variable;
    CHECK(look_up(loaded, name, false, &variable));
    if (!variable->address) variable->address = memory_take(variable->bytes);
    *address = variable->address;
    if (bytes) *bytes = variable->bytes;
    return *address ? 0 : OUT_OF_MEMORY;
}

int cuFuncGetAttribute(int *value, int attribute, const symbol *kernel) {
    ENTER_CONTEXT;
    CHECK(check_handle(kernel));
    *value = attribute == STATIC_SHARED        ? kernel->static_shared
             : attribute == MAX_DYNAMIC_SHARED ? kernel->most_dynamic_shared
                                               : 0;
    return 0;
}

int cuFuncSetAttribute(symbol *kernel, int attribute, int value) {
    ENTER_CONTEXT;
    CHECK(check_handle(kernel));
    call_note("%s attribute=%d value=%d", kernel->name, attribute, value);
    if (attribute != MAX_DYNAMIC_SHARED) return 0;
    if (value < 0 || value + kernel->static_shared > (board_now().shared_kib - 1) << 10) return INVALID_VALUE;
    kernel->most_dynamic_shared = value;
    return 0;
}

static int queue_kernel(work *item, int param_count, void *stream) {
    if (!facts_are_read()) return stream_queue(item, stream);
    size_t used = strlen(item->facts);
    for (int i = 0; i < param_count && used + 64 < sizeof item->facts; i++)
        used += (size_t)sprintf(item->facts + used, " arg%d=%s", i, memory_name(item->params[i]));
    call_note("%s%s", item->name, item->facts);
    memcpy(item->facts + used, " ", 2);
    const char *error = script_effect("kernel", item->name, item->facts, "error");
    return error ? (int)strtol(error, NULL, 10) : stream_queue(item, stream);
}

int cuLaunchKernel(symbol *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **params, void **extra) {
    ENTER_CONTEXT;
    const module *owner = *find(kernel);
    if (!owner) return check_handle(kernel);
    double blocks = (double)grid_x * grid_y * grid_z, threads = (double)block_x * block_y * block_z;
    if (extra || blocks == 0 || grid_y > 65535 || grid_z > 65535 || threads == 0 || threads > 1024 ||
        shared > (unsigned)kernel->most_dynamic_shared)
        return INVALID_VALUE;
    if (!kernel->has_run && gate_is_closed() && strncmp(kernel->name, "autotune_", strlen("autotune_")) != 0)
        misuse(0, "loading a kernel lazily waits for the closed gate");
    kernel->has_run = true;
    work item = {.kind = FAKE_KERNEL, .threads = blocks * threads};
    memcpy(item.name, kernel->name, sizeof item.name);
    if (facts_are_read())
        snprintf(item.facts, sizeof item.facts, "%s grid=%.0f block=%.0f extents=%u,%u,%u/%u,%u,%u shared=%u",
                 owner->knobs, blocks, threads, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared);
    for (int i = 0; i < kernel->param_count; i++)
        memcpy(&item.params[i], params[i], kernel->param_bytes[i] < 8 ? (size_t)kernel->param_bytes[i] : 8);
    item.launch = (host_launch){.module = owner->code.module,
                                .kernel = kernel->on_host,
                                .grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared};
    if (kernel->on_host && !compiled_keep_params(&item, params)) return INVALID_VALUE;
    return queue_kernel(&item, kernel->param_count, stream);
}

int fake_launch(const char *name, const uint64_t *params, int count, void *stream) {
    ENTER_CONTEXT;
    work item = {.kind = FAKE_KERNEL};
    snprintf(item.name, sizeof item.name, "%s", name);
    memcpy(item.params, params, (size_t)count * sizeof *params);
    return queue_kernel(&item, count, stream);
}
