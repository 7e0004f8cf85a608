/* What can be told about a CUDA source from its tokens, without compiling it: the kernels and their parameters, the
 * macros that it leaves to the command line, and its __constant__ variables. */
#ifndef GEN_DRAFT_OUTLINE_H
#define GEN_DRAFT_OUTLINE_H

#include "gen/spec/tokens.h"

#define ATTRIBUTES " __launch_bounds__ __attribute__ __cluster_dims__ __maxnreg__ __align__ alignas "

typedef struct variable {
    const char *name;
    position at;
    const char *type_name;
    type_id type; /* TYPE_COUNT when a spec has none like it */
    int lanes;    /* 4 for float4 */
    bool is_pointer, is_const, is_type_parameter, type_is_guessed;
    role role;
    const char *extent;    /* of an array, as the product of its bounds */
    const char *initial;   /* a template parameter's default */
    const char *member_of; /* the parameter, a struct or a vector, that it is a member of; or NULL */
    int texture_axes;      /* 1 or 2 for a texture object, which counts as a pointer */
} variable;

typedef struct kernel {
    const char *name; /* with its namespaces */
    position at;
    variable *params, *template_params;
    size_t param_count, template_param_count;
    int block_axes, grid_axes;
    bool has_dynamic_shared, syncs_grid;
    size_t body; /* its opening brace */
} kernel;

typedef enum macro_use { USED_AS_VALUE, USED_AS_TYPE, USED_IN_CONDITION } macro_use;

enum { MOST_COMPARED = 16 };

typedef struct open_macro {
    const char *name;
    const char *initial; /* the source's own default, or NULL */
    position at;
    macro_use use;
    int64_t compared[MOST_COMPARED]; /* the numbers that `==` tests it against, in rising order */
    size_t compared_count;
} open_macro;

typedef struct outline {
    token_list tokens;
    kernel *kernels;
    variable *constants; /* those without an initialiser */
    open_macro *macros;
    const char **folders; /* where its headers were found, relative to it */
    size_t kernel_count, constant_count, macro_count, folder_count;
} outline;

/* headers.c */
outline outline_read(loader *load, const char *path, const template_path *templates, position at);

/* outline.c. Takes a text whose includes are inlined. */
outline outline_of(atrt_arena *arena, const char *inlined, const char *path);

/* Without its namespaces. */
const char *kernel_short_name(const kernel *found);
/* In bytes, or 0 for a type that a spec has none like. */
int size_of_type(atrt_arena *arena, const token_list *all, token_span type);

/* Replaces each struct or vector parameter by its members, and gives each pointer its role. */
void kernel_unfold(atrt_arena *arena, const token_list *all, kernel *found);

/* roles.c. `open` is the brace of the kernel's body. */
role role_in_body(const token_list *all, size_t open, const variable *formal);

/* reach.c */
void mark_reach(token_list *all, const kernel *tuned);

/* open_macros.c. Comes after mark_reach. */
void find_open_macros(atrt_arena *arena, outline *source);

#endif
