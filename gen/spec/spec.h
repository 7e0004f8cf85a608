/* A loaded spec. A built-in family and a user's own kernel end up in this same form. */
#ifndef GEN_SPEC_SPEC_H
#define GEN_SPEC_SPEC_H

#include "gen/base/device.h"
#include "gen/base/template_files.h"
#include "gen/base/types.h"
#include "runtime/base/hash.h"
#include "runtime/table/program.h"

enum {
    MAX_KNOBS = 48,
    MAX_LEVELS = 4096,
    MAX_SHAPES = 1024,
    MAX_STEPS = 32,
    MAX_CONSTRAINTS = 256,
    MAX_DERIVED = 256,
    MAX_OPTIONS = 32,
    MAX_AXES = 12,
    MAX_WARNINGS = 16
};

/* A template splices the spec's `body` in with #include "spec/body". */
#define SNIPPET_FOLDER "spec/"
/* In a family's lists, this stands for the arguments that the spec adds. */
#define SPEC_ARGUMENTS "..."

/* The slots past the runtime's are known when a variant is generated, and are folded into its recipe. */
enum {
    SLOT_BUILT_ARCH = ATRT_SLOT_COUNT,
    SLOT_SHARED_LIMIT,
    SLOT_SHARED_PER_SM,
    SLOT_THREADS_PER_SM,
    SLOT_BLOCKS_PER_SM,
    SLOT_L2_BYTES,
    SLOT_CLOCK_MHZ,
    SLOT_LANES,
    SLOT_BANDWIDTH,
    SLOT_INTEGRATED,
    SLOT_MMA_RATE,
    SLOT_MMA_F64_RATE,
    SLOT_WGMMA_RATE,
    SLOT_KNOBS,
    SLOT_COUNT = SLOT_KNOBS + MAX_KNOBS
};

/* A value that is not an integer (f32, nn, double, 0.5f) is WORD_BASE plus its index in the spec's words. The type
 * names come first, in the order of type_id. */
#define WORD_BASE (INT64_MIN / 2)

typedef struct formula {
    const atrt_expr *expr; /* NULL when the spec left it out */
    const char *text;
    position at;
} formula;

typedef enum role { ROLE_IN, ROLE_OUT, ROLE_INOUT } role;
extern const char *const role_names[ROLE_INOUT + 1];

typedef struct data_file {
    const char *path; /* NULL when there is none */
    size_t offset;
    int64_t count;
    atrt_hash contents;
    position at;
} data_file;

typedef struct tensor_axis {
    const char *name;                 /* NULL when its length is a number or a formula */
    const atrt_expr *extent, *stride; /* in elements */
} tensor_axis;

typedef struct place_axis {
    const char *name;
    const atrt_expr *extent;
    bool is_reduced;
} place_axis;

/* The axes over which a family runs the spec's code, the outermost first. See gen/spec/tensor.h. */
typedef struct place_t {
    place_axis axes[MAX_AXES];
    size_t rank;
    int inner, cross; /* of loops: the axis that vectors lie along, and the one that is tiled with it, or -1 */
} place_t;

typedef enum compare_kind {
    COMPARE_ELEMENTS,
    COMPARE_SUM,
    COMPARE_MIN,
    COMPARE_MAX,
    COMPARE_SORTED,
    COMPARE_NONE
} compare_kind;
extern const char *const compare_names[COMPARE_NONE + 1];

/* An output's `compare`. See gen/spec/test_data.h. */
typedef struct comparison {
    bool is_given;
    compare_kind by;
    formula from, count, rows, pitch;
} comparison;

/* The spec's `data`. Each list of words ends with NULL. */
typedef struct data_command {
    const char *const *words, *const *build; /* NULL when there is none */
    double limit_s;
    atrt_hash identity; /* of the words, and of the files that they name */
    position at;
} data_command;

typedef struct argument {
    const char *name;
    position at;
    type_id type;
    role role;
    formula size;   /* in elements; a scalar has none */
    uint64_t value; /* a scalar's bits while tuning */
    bool has_range;
    double low, high;
    formula range_ends[2]; /* where they depend on the dimensions; see input_range */
    bool is_partial;
    comparison compare;
    data_file input, expected;
    const char *symbol; /* the __constant__ variable that receives it */
    int align;
    bool is_shaped, has_strides; /* without `strides` it is row-major */
    const tensor_axis *axes;     /* of its `shape`, the outermost first */
    size_t rank;
} argument;

typedef struct knob {
    const char *name;
    position at;
    int64_t *values;
    size_t count;
    const struct node *given; /* the list with which a spec replaced its family's, or NULL */
} knob;

typedef struct named_formula {
    const char *name;
    formula value;
} named_formula;

typedef struct rule {
    formula holds;
    bool is_limit; /* of the GPU; the runtime checks those itself, so they are not guards */
    bool is_given; /* by a spec, on top of its family's */
} rule;

typedef enum param_kind {
    PARAM_POINTER,
    PARAM_SCALAR,
    PARAM_INTEGER,
    PARAM_TENSOR_MAP,
    PARAM_TEXTURE,
    PARAM_REAL
} param_kind;

typedef struct param {
    formula value;
    param_kind kind;
    formula *map;           /* ATRT_MAP_FIELDS of them */
    const formula *texture; /* ATRT_TEXTURE_FIELDS of them */
    double real;
    const char *member; /* such as "size.x", where it is part of a struct that is passed by value */
    bool continues;     /* that struct, which the param before it is part of too */
} param;

typedef struct step {
    atrt_step_kind kind;
    const char *entry;
    position at, entry_at;
    formula operands[ATRT_MAX_OPERANDS], repeat, early, cluster;
    param params[ATRT_MAX_PARAMS];
    size_t param_count;
    bool is_cooperative;
    const formula *group; /* the count of the group that it is in, whose steps all have this pointer; or NULL */
} step;

typedef struct setting {
    const char *name;
    int64_t value;
} setting;

typedef struct family_option {
    const char *name;
    int64_t value;
    bool is_default;
} family_option;

typedef struct snippet {
    source_file file;
    position at;
    bool is_given;      /* by the spec, rather than the family's default */
    const char *factor; /* with the family's `factor_of`: the scalar that multiplies every use of that, or "" */
} snippet;

/* See gen/spec/shared_parts.h. */
typedef struct shared_parts {
    const atrt_expr **of;
    size_t count;
} shared_parts;

typedef struct strategy {
    const char *name; /* NULL for an own kernel */
    position at;
    const char *source;  /* with includes inlined, and without the knobs */
    atrt_hash own_lines; /* of the user's files alone, so that no release changes it */
    const char *flags;   /* each ends with a newline */
    knob knobs[MAX_KNOBS];
    named_formula *derived, scratch[ATRT_MAX_SCRATCH];
    rule *rules;
    step *steps;
    setting *relaxed; /* knob values under which a winner also takes unaligned shapes and pointers */
    size_t knob_count, derived_count, scratch_count, rule_count, step_count, relaxed_count;
    formula align[ATRT_MAX_ARGS];
    formula cost;                /* nanoseconds, roughly */
    const atrt_expr *short_cost; /* the same, reading `cost_parts` */
    shared_parts cost_parts;
    formula needs;      /* of the GPU */
    bool arch_specific; /* compiled for sm_90a rather than sm_90 */
    bool scratch_stays_zero[ATRT_MAX_SCRATCH];
} strategy;

typedef struct config {
    const strategy *strategy; /* NULL: there is no such configuration */
    int64_t values[MAX_KNOBS];
} config;

typedef struct shape {
    int64_t dims[ATRT_DIM_LIMIT];
    position at;
    int ranks;       /* that share it, with `across: gpus` */
    bool is_sampled; /* from a range, rather than listed */
} shape;

/* `high` is one of the sizes. A step of 0 stands for the dimension's default. */
typedef struct size_range {
    int64_t low, high, step;
} size_range;

typedef struct shape_range {
    size_range of[ATRT_DIM_LIMIT];
    position at;
    int ranks;
} shape_range;

/* The values that a family wants a dimension checked at, where sizes such as 1031 make no sense. */
typedef struct awkward_values {
    formula *values;
    size_t count;
    formula usual; /* its default, if that follows other dimensions */
} awkward_values;

/* How calls are cut into chunks, which go to several streams or GPUs. */
typedef struct splitting {
    bool is_on, on_host, across_gpus;
    size_t dim;
    int64_t multiple;
    formula halo;
    const argument *lined; /* an output with gaps between the lines of one unit, or NULL */
    formula pitch, width;
    const argument *total; /* an output that every chunk adds to, or NULL */
    type_id part;          /* in which a chunk leaves its part of the total */
    const char *merge;     /* the kernel that combines parts */

    /* With `across: gpus`: */
    const shape *wholes; /* the shapes as the spec lists them; its `shapes` are their largest slices */
    size_t whole_count;
    bool is_ring;
    atrt_rounds rounds;
    const char *fused;          /* the derived value that gives a strategy's steps for one round */
    const char *resuming_entry; /* the kernel that reads an earlier round's output */
} splitting;

typedef struct function_parameter {
    const char *c_type; /* ends in a space or a star */
    const char *name;   /* without the header's prefix "atrt_" */
} function_parameter;

/* How NAME_pack makes one of the arguments from constants in the caller's order. */
typedef struct packing_t {
    size_t into;
    int64_t align;
    uint32_t dims; /* a bit for each that it takes */
    formula constraint;
    strategy recipe; /* only its steps, and the inputs with their counts in the place of scratch buffers */
    type_id input_types[ATRT_MAX_SCRATCH];
    /* Of NAME_pack and of NAME_packed_size, each up to the first that has no name. */
    function_parameter parameters[ATRT_DIM_LIMIT + ATRT_MAX_SCRATCH + 3];
    function_parameter size_parameters[ATRT_DIM_LIMIT + ATRT_MAX_SCRATCH + 3];
    size_t parameter_count;
} packing_t;

typedef struct warning {
    position at;
    const char *message; /* with the line and a caret */
    const char *cause;   /* one line, which names no path of this machine */
} warning;

typedef enum compiler_kind { COMPILER_ANY, COMPILER_NVRTC, COMPILER_NVCC } compiler_kind;

typedef enum reference_kind { REFERENCE_NONE, REFERENCE_ENTRY, REFERENCE_CONFIG, REFERENCE_FILES } reference_kind;

typedef struct spec_t {
    atrt_arena arena;
    const char *name, *path;
    const char *family; /* NULL for an own kernel */
    const char *dims[ATRT_DIM_LIMIT];
    awkward_values awkward[ATRT_DIM_LIMIT];
    argument args[ATRT_MAX_ARGS];
    family_option *options;
    strategy *strategies;
    shape *shapes; /* the listed ones, then samples of the ranges */
    shape_range *ranges;
    size_t range_count;
    formula dim_defaults[ATRT_DIM_LIMIT];
    bool dim_is_size[ATRT_DIM_LIMIT]; /* it is no stride, though its default may follow other dimensions */
    formula possible;                 /* all that the family requires of the dimensions */
    const char **words;
    size_t dim_count, arg_count, option_count, strategy_count, shape_count, word_count;

    place_t place, loops;          /* the second has joined the axes that a kernel need not tell apart */
    bool takes_dims, has_own_dims; /* the family lets a spec name its `dims`, and this one goes by names */

    splitting split;
    packing_t *packing;    /* or NULL */
    struct graph_t *graph; /* NULL unless the spec is a graph, which has no strategies: see gen/spec/graph.h */

    data_command data;
    compiler_kind compiler;
    bool int64_is_long_long; /* set once NVRTC has shown that the source needs it */
    position source_at;      /* of an own kernel */

    reference_kind reference_kind;
    position reference_at, default_at; /* the second has no file unless the spec has a `default` */
    config reference;                  /* an own kernel's entry leaves its knobs open: any that compile will do */
    config initial;                    /* the default, measured first */
    config plain;                      /* the naive kernel that speed-ups are counted from */
    config *generals;                  /* each serves every shape and alignment; see spec_general */

    snippet *snippets;
    formula *requirements;  /* on the GPU; the text is the message for one that fails it */
    named_formula *offered; /* every strategy that the family has for these options, and what it needs */
    size_t general_count, snippet_count, requirement_count, offered_count;
    size_t family_arg_count; /* the spec's own arguments follow these */
    position strategies_at;

    bool has_tolerance, warm_cache;
    double absolute_tolerance, relative_tolerance;
    formula sum_length; /* terms in the longest sum */
    formula exact;      /* whether small integers must give the reference's very bits */
    int product_bits;   /* the factors' precision, where the arithmetic cuts it below the type's; else 0 */
    formula operations, bytes;
    int64_t patience; /* the search's, or 0 for the usual one */
    const char *baseline;

    warning warnings[MAX_WARNINGS]; /* see gen/spec/warnings.h */
    size_t warning_count, warnings_shown;

    atrt_hash computes;   /* what the functions compute; promotions last as long as it stays the same */
    atrt_hash checked_by; /* the reference, the inputs and the tolerance */
} spec_t;

void spec_destroy(spec_t *loaded);

#endif
