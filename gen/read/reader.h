/* Shared by the files that turn a document into a spec. */
#ifndef GEN_READ_READER_H
#define GEN_READ_READER_H

#include "gen/document/fields.h"
#include "gen/spec/formula.h"

/* The names that expressions can use, newest first. To leave a scope, restore the pointer. */
typedef struct binding {
    const struct binding *outer;
    const char *name;
    const atrt_expr *meaning;
    bool is_fact; /* of the device; a spec may use the name for something else */
} binding;

typedef struct reader {
    loader load;
    spec_t *spec;
    const template_path *templates;
    const node *root;
    const node *definition; /* the family's file, or the root again for an own kernel */
    const binding *scope;
    const node *dim_defaults[ATRT_DIM_LIMIT];
    strategy shared;         /* holds the values that the family derives for all its strategies */
    const node *tensor_maps; /* of the strategy being read */
    const node *lists;       /* its named lists of launch arguments */
    const node *pipeline;    /* what a split adds to each strategy; NULL without one */
    bool rereads;            /* the kernels read their inputs many times over */
    bool arch_is_built;      /* `arch` means the one compiled for, not the one that runs the call */
} reader;

/* A spec's `tune` and `constraints`, and which of them some strategy of its family has taken. */
typedef struct overrides {
    const node *tune, *constraints;
    bool *knob_taken, *constraint_taken;
} overrides;

/* What a formula may read besides options and numbers. */
enum { USES_DIMS = 1, USES_DEVICE = 2, USES_KNOBS = 4, USES_ITERATION = 8, USES_ARGS = 16 };
enum { USES_SETUP = USES_DIMS | USES_DEVICE | USES_KNOBS };

/* scope.c */
void bind_facts(reader *r);
/* Hides any other meaning of the name, and may be hidden in turn. */
void bind_fact(reader *r, const char *name, const atrt_expr *meaning);
void bind_name(reader *r, const char *name, position at, const atrt_expr *meaning);
/* A family's value may hide the spec's own argument, or in lower case its dimension, so that a new one breaks no
 * spec. */
bool hides_argument(const reader *r, const char *name);
void bind_derived(reader *r, const char *name, position at, const atrt_expr *meaning);
int64_t intern_word(reader *r, const char *word);
formula read_formula(reader *r, const node *value, const char *what, int uses);
/* Whether every name in the expression is in scope. */
bool formula_resolves(reader *r, const node *value);
int64_t read_constant(reader *r, const node *value, const char *what);
/* An integer where the text is a constant expression, else a word. */
int64_t read_value(reader *r, const node *value, const char *what);
/* Like suggest, but a choice that is a type is also known by its aliases. */
const char *suggest_value(reader *r, const char *given, const char *const *choices, size_t count);
type_id read_type(reader *r, const node *value);
/* A number as written, or a constant expression. */
double read_real(reader *r, const node *value, const char *what);
/* Whether the map has the key, and its constant is not 0. */
bool read_switch(reader *r, const node *map, const char *key);
/* A map's `when`, which depends on options alone; true when there is none. */
bool applies(reader *r, const node *map);

/* shapes.c */
void read_dims(reader *r);
void read_shapes(reader *r);
/* Unless the spec has it already. */
void add_shape(reader *r, const shape *added);

/* ranges.c */
/* One size of the dimension `name`, or a range of them. */
size_range read_sizes(reader *r, const node *value, const char *name);
void add_range(reader *r, const shape_range *added);
/* Adds the shapes that are tuned for the ranges. */
void sample_ranges(reader *r);
/* Removes a shape, unless it is listed or is the last sample of its range. */
void drop_sampled_shape(reader *r, size_t index);
/* Comes after the reference. */
void check_ranges(reader *r);

/* options.c */
void read_options(reader *r);

/* snippets.c */
void read_snippets(reader *r);
/* The same text with its comments turned to spaces. */
const char *without_comments(reader *r, const char *code);
void check_snippets(reader *r);

/* offsets.c. `terms` is what a snippet's `offsets` has for the function. */
void check_offsets(reader *r, const snippet *code, const char *function, const node *terms);

/* calls.c */
/* Numbers the calls of these functions in the order in which they close, so that an inner one comes first, and writes
 * each as `function<number>(...)`, or right after a `/` as `function<number, true>(...)`. NAME_calls counts them.
 * NAME_call_kinds has a hexadecimal digit for each, which is the function's place in the list. */
void bind_calls(reader *r, snippet *code, const char *name, const node *functions);

/* family.c */
void read_requirements(reader *r);
void read_general(reader *r);

/* place.c */
bool family_takes_over(reader *r);
void read_place(reader *r);
/* Whether the spec's code reads `index.NAME`, or with NULL, `index` at all. */
bool code_asks_index(reader *r, const char *name);
/* Comes after the arguments. */
void read_loops(reader *r);
/* Names that say how one argument lies, for its alignment. */
void bind_access(reader *r, const argument *arg);

/* tensors.c */
void read_tensor_shape(reader *r, const node *map, bool is_specs_own, argument *arg);
void shape_as_place(reader *r, argument *arg, bool only_kept, position at);

/* args.c */
void read_args(reader *r);
void read_data_file(reader *r, const node *name, const argument *arg, data_file *file);

/* split.c */
void read_residence(reader *r);
void read_split(reader *r);
void read_packing(reader *r);
const node *with_pipeline_knobs(reader *r, const node *tune);
void add_pipeline_cost(reader *r, strategy *owner);
/* Sets those knobs to one chunk, copied on one stream. */
void keep_whole(reader *r, config *chosen);

/* across.c */
void read_across(reader *r);
/* The list under a shape's `ranks`, or NULL where there is none or that is a dimension's name. */
const node *read_ranks(reader *r, const node *shape_map);
int read_rank_count(reader *r, const node *value);
/* Also replaces the spec's shapes by their slices. */
void read_across_terms(reader *r, const node *terms);

/* steps.c */
void read_scratch(reader *r, const node *definition, strategy *owner);
void read_steps(reader *r, const node *launch, strategy *owner);

/* rules.c. Comes after the steps. Any of `constraints`, `pipeline` and `user` may be NULL. */
void read_rules(reader *r, const node *constraints, const node *pipeline, const overrides *user, strategy *owner);

/* derived.c */
void read_derived(reader *r, const node *derive, strategy *owner);
void read_family_derived(reader *r);

/* strategy.c */
/* Leaves the strategy's names in scope. `user` may be NULL. */
void read_strategy(reader *r, const node *definition, const overrides *user, strategy *owner);
/* Refuses a map whose keys are not the strategy's knobs. A family's may also have `strategy` and `when`. */
void allow_knobs(reader *r, const node *values, const strategy *owner, const char *what);
strategy *read_reference_entry(reader *r, const node *reference);

/* candidates.c */
void read_strategies(reader *r);
/* A map of knob values, with `strategy` for a family. The user's `tune` and `constraints` do not bind a family's. Of a
 * list, it is the first that applies to the options. */
config read_config(reader *r, const node *values, const char *what);

/* checks.c */
void read_checks(reader *r);
void read_tolerance(reader *r);

/* load.c */
const node *load_document(reader *r, const char *path, const char *bytes, size_t size);
void read_name(reader *r);
void read_cache_mode(reader *r);
/* Reads the root as a family's spec or an own kernel's. */
void read_kernel_spec(reader *r);

/* graph.c */
void read_graph(reader *r);

/* wiring.c */
void read_wiring(reader *r);
/* Turns an expression over a node's dimensions into one over the graph's. */
struct graph_node;
const atrt_expr *expr_over_node(reader *r, const atrt_expr *expr, const struct graph_node *of);

/* test_data.c */
void read_data_command(reader *r);
void read_comparison(reader *r, const node *map, argument *arg);
/* A size that may name the spec's knobs, as the largest that their values give. */
formula read_largest_size(reader *r, const node *size);

/* textures.c */
enum { RULES_A_TEXTURE = 2 };
void check_textures(reader *r);
param read_texture(reader *r, const node *map, const node *name);
/* What the dimensions must satisfy for the texture to be made. Returns how many rules that is. */
size_t texture_rules(reader *r, const param *passed, rule rules[RULES_A_TEXTURE]);

#endif
