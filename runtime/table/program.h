/* A table after parsing: the signature, the variants with their recipes, and the entries that map shapes to them. */
#ifndef ATRT_TABLE_PROGRAM_H
#define ATRT_TABLE_PROGRAM_H

#include "runtime/atrt.h"
#include "runtime/cuda/tensor_map.h"
#include "runtime/table/time_model.h"

/* ATRT_MAX_DIMS only sizes the public atrt_choice. An array of a call's dimensions needs ATRT_DIM_LIMIT. */
#undef ATRT_MAX_DIMS

enum {
    ATRT_DIM_LIMIT = 24,
    ATRT_MAX_ARGS = 32,
    ATRT_MAX_KERNELS = 16, /* of one variant, as are the limits below */
    ATRT_MAX_SYMBOLS = 8,
    ATRT_MAX_SCRATCH = 8,
    ATRT_MAX_PARAMS = 48,
    ATRT_MAX_MAPS = 4,            /* of one launch */
    ATRT_MAX_STRUCT_BYTES = 4096, /* of one launch's structs together, each rounded up to 16 */
    ATRT_MAX_STREAMS = 16,
};

/* What an expression in a recipe can read. A buffer's slot holds its address, and a scalar's slot its bits. */
enum {
    ATRT_SLOT_ARCH,
    ATRT_SLOT_SMS,
    ATRT_SLOT_ITERATION,
    ATRT_SLOT_GROUP_ITERATION,
    ATRT_SLOT_DIMS,
    ATRT_SLOT_ARGS = ATRT_SLOT_DIMS + ATRT_DIM_LIMIT,
    ATRT_SLOT_SCRATCH = ATRT_SLOT_ARGS + ATRT_MAX_ARGS,
    ATRT_SLOT_SYMBOLS = ATRT_SLOT_SCRATCH + ATRT_MAX_SCRATCH,
    ATRT_SLOT_COUNT = ATRT_SLOT_SYMBOLS + ATRT_MAX_SYMBOLS
};

typedef struct atrt_arg {
    const char *name;
    int bytes;              /* of the scalar, or of one element */
    const atrt_expr *count; /* NULL for a scalar */
    bool read, written;
    const atrt_expr *pitch, *width; /* elements; NULL unless a unit of a split has gaps between its lines */
} atrt_arg;

/* How calls are cut into chunks along one dimension. */
typedef struct atrt_split {
    int dim;
    int64_t multiple; /* of every chunk's length but the last */
    const atrt_expr *halo;
    bool on_host;
    bool across_gpus; /* the chunks are the ranks' slices */
    bool is_ring;     /* across GPUs, the first slice and the last are neighbours */
    int total;        /* the output that every chunk adds to, or -1 */
    int part_bytes;   /* of an element of one chunk's part of the total */
} atrt_split;

/* Across GPUs, a call of many steps is run as calls of a few, each on the results of the last. */
typedef struct atrt_rounds {
    int dim;                       /* that counts the steps */
    int64_t most;                  /* steps from one exchange of halos to the next; 0 in a table without rounds */
    int input, output;             /* arguments: the second becomes the next round's first */
    int input_pitch, output_pitch; /* dimensions that go with them, or -1 */
} atrt_rounds;

typedef struct atrt_guard {
    struct atrt_guard *next;
    const atrt_expr *holds;
    const char *demand; /* completes "it needs ..." */
    bool reads_pointers;
} atrt_guard;

typedef enum atrt_step_kind { ATRT_LAUNCH, ATRT_FILL, ATRT_COPY } atrt_step_kind;

/* The meaning of a step's operands. */
enum { ATRT_GRID = 0, ATRT_BLOCK = 3, ATRT_SHARED = 6, ATRT_MAX_OPERANDS = 7 };
enum { ATRT_TO, ATRT_BYTES, ATRT_FROM, ATRT_PATTERN = ATRT_FROM };

typedef struct atrt_tensor_map {
    int param;                                /* the one that it takes the place of */
    const atrt_expr *fields[ATRT_MAP_FIELDS]; /* NULL for one that it leaves out */
} atrt_tensor_map;

/* The fields of a texture object, with the driver's numbers for the format, addressing, filter and flags. A 1-D texture
 * has a height of 0. The pitch is the bytes from one row to the next, or of the only row. */
enum {
    ATRT_TEXTURE_FORMAT,
    ATRT_TEXTURE_CHANNELS,
    ATRT_TEXTURE_WIDTH,
    ATRT_TEXTURE_HEIGHT,
    ATRT_TEXTURE_PITCH,
    ATRT_TEXTURE_ADDRESSING,
    ATRT_TEXTURE_FILTER,
    ATRT_TEXTURE_FLAGS,
    ATRT_TEXTURE_FIELDS
};

typedef struct atrt_texture {
    struct atrt_texture *next;
    int param; /* which has its memory's address */
    const atrt_expr *fields[ATRT_TEXTURE_FIELDS];
} atrt_texture;

/* Where a parameter goes that is a member of a struct. The members of one struct follow each other. */
typedef struct atrt_member {
    int struct_bytes; /* 0 unless it is the first */
    int offset;
    int bytes; /* 0 for a parameter that is no member */
} atrt_member;

/* Steps that follow each other, and are repeated together. */
typedef struct atrt_group {
    const atrt_expr *repeat;
    const struct atrt_step *first;
} atrt_group;

typedef struct atrt_step {
    struct atrt_step *next;
    atrt_step_kind kind;
    int kernel;
    const atrt_expr *operands[ATRT_MAX_OPERANDS];
    const atrt_expr *repeat;  /* NULL means once; a condition is a count of 0 or 1 */
    const atrt_expr *early;   /* whether it may start before the previous launch ends; NULL means no */
    const atrt_expr *cluster; /* blocks along x that run together; NULL leaves that to the kernel */
    const atrt_expr *params[ATRT_MAX_PARAMS];
    atrt_tensor_map maps[ATRT_MAX_MAPS];
    int param_count, map_count;
    bool is_cooperative;
    atrt_texture *textures;
    atrt_member *members; /* by parameter; NULL when no struct is passed */
    const atrt_group *group;
    int index;                                 /* in its recipe */
    const struct atrt_assignment *assignments; /* all that step_values.h evaluates, in one list */
    int assignment_count, from_shape;          /* the first `from_shape` read only the dimensions and the GPU */
} atrt_step;

typedef struct atrt_name {
    const char *lowered;    /* in the embedded cubin */
    const char *expression; /* in the source */
} atrt_name;

typedef struct atrt_variant {
    const char *config;
    int index;
    int arch, toolkit; /* what the cubin was built for, and by */
    const char *arch_suffix, *flags;
    atrt_blob cubin;
    const char *source;
    atrt_name kernels[ATRT_MAX_KERNELS], symbols[ATRT_MAX_SYMBOLS];
    const atrt_expr *scratch[ATRT_MAX_SCRATCH]; /* bytes */
    bool stays_zero[ATRT_MAX_SCRATCH];          /* the kernels find it zeroed, and leave it so */
    int kernel_count, symbol_count, scratch_count;
    int streams, chunks, merge; /* in a split table; `merge` is the kernel that combines parts of the total, or -1 */
    bool mapped;
    bool by_nvcc;                      /* `source` is then PTX */
    const char *checked_on, *warnings; /* NULL when there are none; the second has a line for each */
    int fused_steps;                   /* with rounds: the most steps that need no scratch grid */
    int resuming_kernel; /* takes the place of the first kernel once the input is an earlier round's output */
    atrt_guard *guards;
    atrt_step *steps;
    const struct atrt_packing *packing; /* or NULL */
} atrt_variant;

/* Makes the argument `into` with kernels of the variant that carries it. The recipe's scratch buffers stand for the
 * caller's inputs, and their sizes count elements. */
typedef struct atrt_packing {
    int into;
    uint32_t dims; /* a bit for each that it takes */
    atrt_variant recipe;
} atrt_packing;

typedef enum atrt_entry_scope {
    ATRT_SCOPE_EXACT,
    ATRT_SCOPE_NEAR,
    ATRT_SCOPE_GENERAL,
    ATRT_SCOPE_COVER
} atrt_entry_scope;

/* Within 0.008 of log2 and strictly increasing, without libm. */
static inline double atrt_rough_log2(int64_t value) {
    if (value < 1) return -1;
    int whole = 63 - __builtin_clzll((uint64_t)value);
    double part = (double)value / (double)((int64_t)1 << whole) - 1;
    return whole + part + 0.346 * part * (1 - part);
}

typedef struct atrt_entry {
    struct atrt_entry *next;
    const atrt_variant *variant;
    atrt_entry_scope scope;
    atrt_time_model model; /* near the start, which is all that a ranking reads of most entries */
    bool measured, verified;
    int64_t time_ns;
    int64_t dims[ATRT_DIM_LIMIT];
    double logs[ATRT_DIM_LIMIT]; /* of the dimensions; 0 for a stride */
} atrt_entry;

/* Whether it was chosen for the shape in its `dims`. */
static inline bool atrt_entry_is_tuned(const atrt_entry *entry) { return entry->scope <= ATRT_SCOPE_NEAR; }

typedef struct atrt_target {
    struct atrt_target *next;
    int arch, sms, clock_mhz;
    const char *device;
    atrt_entry *entries;
    atrt_probes probes;
    bool predicts; /* some entry has a time model */
} atrt_target;

typedef struct atrt_program {
    atrt_arena arena;
    uint32_t format;
    const char *name;
    const char *computes; /* a hash of what the functions compute; NULL in format 1 */
    const char *dims[ATRT_DIM_LIMIT];
    bool is_stride[ATRT_DIM_LIMIT]; /* it says where data lies, and is no part of a distance between shapes */
    atrt_arg args[ATRT_MAX_ARGS];
    int dim_count, arg_count, variant_count;
    bool is_split; /* a call on one GPU goes through a plan of chunks */
    atrt_split split;
    atrt_rounds rounds;
    atrt_variant *variants;
    atrt_target *targets;
    const struct atrt_graph *graph; /* NULL unless the table is a graph's, whose parts have the variants */
} atrt_program;

/* The program owns copies of all that it needs, so the table may go away (as it does with dlclose). Free its arena
 * whether or not this succeeds. */
atrt_status atrt_program_parse(atrt_program *program, const atrt_table *table);

/* The same for a part of a graph, in the memory of the whole. */
atrt_status atrt_program_parse_part(atrt_program *part, const atrt_table *table, atrt_program *whole);

#endif
