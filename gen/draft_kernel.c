/* A starter spec for a user's kernel. A signature says little about sizes and grids, so most of this is guessed from
 * names, and the comments say so. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gen/draft.h"
#include "gen/fields.h"
#include "gen/formula.h"
#include "gen/includes.h"
#include "gen/outline.h"

typedef struct guessed_knob {
    const char *name, *values, *remark;
    int64_t first; /* the reference's value */
} guessed_knob;

typedef struct starter {
    draft *out;
    atrt_arena *arena;
    outline source;
    const kernel *tuned, *plain;
    const char *passed[ATRT_MAX_PARAMS]; /* for each parameter */
    bool is_dimension[ATRT_MAX_PARAMS];
    const char *dims[ATRT_MAX_DIMS], *volume;
    guessed_knob knobs[MAX_KNOBS];
    size_t dim_count, knob_count;
    const char *block[3], *items[3]; /* threads, and elements for each, along an axis */
    int lookups;
} starter;

/* Whether the name, in any case, holds one of the space-separated parts; a part in quotes must be all of it. */
static bool name_has(const char *name, const char *parts) {
    for (size_t length; *parts; parts += length + (parts[length] == ' ')) {
        length = strcspn(parts, " ");
        if (*parts == '\'' ? strlen(name) == length - 2 && strncasecmp(name, parts + 1, length - 2) == 0
                           : strcasestr(name, strndupa(parts, length)) != NULL)
            return true;
    }
    return false;
}

static int axis_of(const char *name) {
    int last = *name ? tolower((unsigned char)name[strlen(name) - 1]) : 0;
    return last == 'z' ? 2 : last == 'y' || name_has(name, "rows") ? 1 : 0;
}

static bool looks_plain(const kernel *candidate) {
    return name_has(candidate->name, "_ref ref_ reference plain naive simple baseline golden");
}

static bool is_integer(const variable *formal) {
    return !formal->is_pointer && formal->lanes == 1 && formal->type < TYPE_COUNT && !types[formal->type].precision &&
           types[formal->type].bytes >= 4;
}

static bool same_signature(const kernel *a, const kernel *b) {
    bool same = a->param_count == b->param_count;
    for (size_t i = 0; same && i < a->param_count; i++) {
        const variable *x = &a->params[i], *y = &b->params[i];
        same = (x->type == y->type && x->is_pointer == y->is_pointer) || (is_integer(x) && is_integer(y));
    }
    return same;
}

static void choose_kernels(starter *s, loader *load, const char *entry, position at) {
    const kernel *all = s->source.kernels;
    size_t count = s->source.kernel_count;
    if (count == 0) refuse(load, at, "the file defines no __global__ function");
    const char **names = arena_array(s->arena, count, sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        names[i] = all[i].name;
        if (!s->tuned && (entry ? strcmp(entry, names[i]) == 0 : !looks_plain(&all[i]))) s->tuned = &all[i];
    }
    if (entry && !s->tuned)
        refuse(load, at, "the file has no kernel '%s'\n%s", entry, suggest(s->arena, entry, names, count));
    if (!s->tuned) s->tuned = all;
    if (s->tuned->param_count > ATRT_MAX_ARGS)
        refuse(load, s->tuned->at, "%s has more than %d parameters", s->tuned->name, ATRT_MAX_ARGS);
    for (const kernel *next = all; next < all + count && !s->plain; next++)
        if (next != s->tuned && looks_plain(next) && !next->template_param_count && same_signature(next, s->tuned))
            s->plain = next;
}

static void choose_dims(starter *s) {
    static const char sizes[] =
        "'n' 'm' 'k' 'w' 'h' 'nx' 'ny' 'nz' num count size len rows cols columns width height depth dim batch elem";
    const kernel *tuned = s->tuned;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < tuned->param_count; i++) {
            const variable *formal = &tuned->params[i];
            s->passed[i] = draft_name(s->out, *formal->name ? formal->name : arena_print(s->arena, "arg%zu", i + 1));
            bool wanted =
                pass == 0 ? name_has(formal->name, sizes) : s->dim_count == 0 && !name_has(formal->name, "seed value");
            if (!is_integer(formal) || !wanted || s->dim_count == 4) continue;
            s->is_dimension[i] = true;
            s->dims[s->dim_count++] = s->passed[i];
        }
    if (s->dim_count == 0) s->dims[s->dim_count++] = "elements";
    s->volume = s->dims[0];
    for (size_t i = 1; i < s->dim_count; i++) s->volume = arena_print(s->arena, "%s * %s", s->volume, s->dims[i]);
    /* A grid of two axes over one dimension works on a square. */
    if (s->dim_count == 1 && tuned->grid_axes > 1) s->volume = arena_print(s->arena, "%s * %s", s->volume, s->volume);
    for (size_t i = 0; i < tuned->param_count; i++) {
        const variable *formal = &tuned->params[i];
        if (s->is_dimension[i] || !is_integer(formal) || !name_has(formal->name, "'ld' 'lda' 'ldb' 'ldc' 'ldd' pitch"))
            continue;
        s->is_dimension[i] = true;
        s->passed[i] = s->dims[s->dim_count - 1];
    }
}

/* A knob counts with its first value, and a macro with its definition. */
static const atrt_expr *resolve_constant(void *scope, const char *start, size_t length) {
    starter *s = scope;
    const char *name = arena_copy(s->arena, start, length);
    for (size_t i = 0; i < s->knob_count; i++)
        if (strcmp(s->knobs[i].name, name) == 0) return expr_number(s->arena, s->knobs[i].first);
    const definition *macro = definition_of(&s->source.tokens, name);
    return macro && ++s->lookups < 100
               ? atrt_expr_parse(s->arena, macro->value, resolve_constant, s, &(atrt_syntax_error){0})
               : NULL;
}

static bool constant_value(starter *s, const char *written, int64_t *value) {
    s->lookups = 0;
    const atrt_expr *expr =
        strchr(written, '.') ? NULL : atrt_expr_parse(s->arena, written, resolve_constant, s, &(atrt_syntax_error){0});
    const char *fault = NULL;
    if (expr) *value = atrt_expr_value(expr, NULL, &fault);
    return expr && !fault;
}

static bool names_block(const char *name) {
    return name_has(name, "block thread 'bx' 'by' 'bz' 'tpb'") &&
           !name_has(name, "per_thread perthread blocks num_block");
}

static void add_knob(starter *s, const char *name, int64_t first, const char *others, const char *remark) {
    if (s->knob_count == MAX_KNOBS) return;
    text values = {0};
    bool is_listed = false;
    for (char *end; *others; others = end) {
        long next = strtol(others, &end, 10);
        if (!is_listed && first < next) text_print(&values, ", %" PRId64, first);
        is_listed |= first <= next;
        text_print(&values, ", %ld", next);
    }
    if (!is_listed) text_print(&values, ", %" PRId64, first);
    s->knobs[s->knob_count++] = (guessed_knob){name, text_keep(&values, s->arena) + 2, remark, first};
}

static void add_block_knob(starter *s, const char *name, int axis, const int64_t *initial, const char *remark) {
    bool is_flat = s->tuned->block_axes == 1;
    s->block[axis] = name;
    add_knob(s, name,
             initial     ? *initial
             : is_flat   ? 256
             : axis == 2 ? 1
                         : 16,
             is_flat     ? "64 128 256 512"
             : axis == 0 ? "8 16 32"
                         : "2 4 8 16",
             remark);
}

static void guess_knob(starter *s, const open_macro *macro) {
    const char *name = macro->name;
    int64_t first = 0;
    bool known = macro->initial && constant_value(s, macro->initial, &first);
    int axis = axis_of(name);
    if (macro->use == USED_AS_TYPE && !macro->initial && s->knob_count < MAX_KNOBS) {
        s->knobs[s->knob_count++] = (guessed_knob){name, "float", "a type; change the types under args with it", 0};
    } else if (macro->initial && !known) {
        return;
    } else if (macro->use == USED_IN_CONDITION || name_has(name, "use_ enable")) {
        bool is_small = macro->largest_compared <= 8;
        add_knob(s, name, first,
                 is_small ? strndupa("0 1 2 3 4 5 6 7 8",
                                     macro->largest_compared > 1 ? 2 * (size_t)macro->largest_compared + 1 : 3)
                          : arena_print(s->arena, "%" PRId64, macro->largest_compared),
                 "a switch");
    } else if (names_block(name) && !s->block[axis] && axis < s->tuned->block_axes) {
        add_block_knob(s, name, axis, known ? &first : NULL, "taken for threads in a block");
    } else if (name_has(name, "tile") && s->tuned->block_axes > 1 && !s->block[0] && !name_has(name, "_x _y")) {
        add_block_knob(s, name, 0, known ? &first : NULL, "taken for the side of a square block");
    } else if (name_has(name, "item per_thread perthread work tile coarse vec 'ept' 'wpt' 'ilp'")) {
        s->items[axis] = s->items[axis] ? s->items[axis] : name;
        add_knob(s, name, known ? first : 1, "1 2 4 8", "taken for elements that a thread handles");
    } else if (name_has(name, "unroll stage")) {
        add_knob(s, name, known ? first : 1, "1 2 4 8", "taken for a small count");
    } else {
        add_knob(s, name,
                 known                   ? first
                 : name_has(name, "pad") ? 0
                                         : 16,
                 name_has(name, "pad") ? "0 1" : "",
                 known ? "the source's default; add values unless they change the result"
                       : "a placeholder: its meaning is unknown");
    }
}

static void guess_knobs(starter *s) {
    static const char *const names[] = {"THREADS_X", "THREADS_Y", "THREADS_Z"};
    const token_list *all = &s->source.tokens;
    for (size_t i = 0; i < s->tuned->template_param_count; i++) {
        const variable *formal = &s->tuned->template_params[i];
        if (formal->is_type_parameter || !*formal->name) continue;
        guess_knob(s, &(open_macro){formal->name, formal->initial, formal->at,
                                    strcmp(formal->type_name, "bool") == 0 ? USED_IN_CONDITION : USED_AS_VALUE, 0});
    }
    for (size_t i = 0; i < s->source.macro_count; i++) guess_knob(s, &s->source.macros[i]);
    for (const definition *fixed = all->definitions; fixed < all->definitions + all->definition_count; fixed++) {
        int64_t value;
        bool is_side = s->tuned->block_axes > 1 && name_has(fixed->name, "tile");
        if ((names_block(fixed->name) || is_side) && !s->block[axis_of(fixed->name)] &&
            constant_value(s, fixed->value, &value)) {
            s->block[axis_of(fixed->name)] = arena_print(s->arena, "%" PRId64, value);
            draft_note(s->out, 0, fixed->at,
                       "The source fixes %s. To tune it, put its #define under #ifndef and list it under 'tune'.",
                       fixed->name);
        }
    }
    bool is_square = s->tuned->block_axes == 2 && s->block[0] && !s->block[1] &&
                     tolower((unsigned char)s->block[0][strlen(s->block[0]) - 1]) != 'x';
    if (is_square) s->block[1] = s->block[0];
    for (int axis = 0; axis < s->tuned->block_axes; axis++)
        if (!s->block[axis])
            add_block_knob(s, s->tuned->block_axes == 1 ? "THREADS" : names[axis], axis, NULL, "for the launch only");
}

static void print_argument(starter *s, const variable *arg, const char *name, const char *size, const char *more) {
    static const char *const roles[] = {"", ", role: out", ", role: inout"};
    draft *out = s->out;
    bool is_known = arg->type < TYPE_COUNT && (arg->is_pointer || arg->lanes == 1);
    type_id type = is_known ? arg->type : TYPE_U8;
    if (!is_known)
        draft_note(
            out, 2, arg->at,
            arg->is_pointer
                ? "A spec has no type for the elements of %s (%s): give the type and the number of their members."
                : "%s is a %s, and a spec passes only numbers and buffers: pass its members one by one.",
            name, arg->type_name);
    draft_print(out, "  %s: {type: %s, ", name, types[type].name);
    if (!arg->is_pointer) draft_print(out, "value: %s", types[type].precision ? "1.5" : "1");
    else if (arg->lanes > 1) draft_print(out, "size: %d * %s%s", arg->lanes, size, roles[arg->role]);
    else draft_print(out, "size: %s%s", size, roles[arg->role]);
    /* Integers may well be indices. */
    if (arg->is_pointer && arg->role != ROLE_OUT && !types[type].precision && types[type].is_signed)
        draft_print(out, ", range: [0, 100]");
    draft_print(out, "%s}%s\n", more,
                arg->type_is_guessed ? arena_print(s->arena, "  # %s is taken for float", arg->type_name) : "");
}

static void print_args(starter *s) {
    const kernel *tuned = s->tuned;
    variable *last = NULL;
    bool has_output = false;
    for (variable *formal = tuned->params; formal < tuned->params + tuned->param_count; formal++) {
        has_output |= formal->role != ROLE_IN;
        if (formal->is_pointer && !formal->is_const) last = formal;
    }
    if (!has_output && last) last->role = ROLE_INOUT;
    draft_comment(s->out, 0,
                  "Guesses: every size (in elements), every value, and the roles of pointers that are not const. "
                  "Inputs are random; 'range: [low, high]' bounds them.");
    draft_print(s->out, "args:\n");
    for (size_t i = 0; i < tuned->param_count; i++)
        if (!s->is_dimension[i]) print_argument(s, &tuned->params[i], s->passed[i], s->volume, "");
    for (size_t i = 0; i < s->source.constant_count; i++) {
        const variable *symbol = &s->source.constants[i];
        const char *name = draft_name(s->out, symbol->name);
        for (size_t k = 0; k < tuned->param_count; k++)
            if (strcmp(s->passed[k], name) == 0) name = arena_print(s->arena, "%s_constant", name);
        int64_t count = 1;
        if (symbol->extent && !constant_value(s, symbol->extent, &count))
            draft_note(s->out, 2, symbol->at, "The size of %s, %s, has to be filled in.", name, symbol->extent);
        print_argument(s, symbol, name, arena_print(s->arena, "%" PRId64, count),
                       arena_print(s->arena, ", symbol: %s", symbol->name));
    }
}

static void print_knobs(starter *s) {
    const token_list *all = &s->source.tokens;
    if (s->knob_count)
        draft_print(
            s->out,
            "# Each knob reaches the kernel as a macro or a template argument. The values are guesses.\ntune:\n");
    for (size_t i = 0; i < s->knob_count; i++)
        draft_print(s->out, "  %s: [%s]  # %s\n", s->knobs[i].name, s->knobs[i].values, s->knobs[i].remark);
    for (size_t i = 0; i < all->switch_count; i++) {
        bool is_knob = false;
        for (size_t k = 0; k < s->knob_count; k++) is_knob |= strcmp(s->knobs[k].name, all->switches[i]) == 0;
        if (!is_knob && !definition_of(all, all->switches[i]))
            draft_comment(
                s->out, 0,
                "The source asks whether %s is defined. Set it with 'flags: [-D%s]', or test it with #if to tune it.",
                all->switches[i], all->switches[i]);
    }
    draft_print(s->out, "# constraints:\n#   - %s %% %s == 0\n", s->dims[0], s->block[0]);
}

/* The dimension along an axis: x runs over the columns. */
static const char *extent_along(const starter *s, int axis, int axes) {
    static const char *const hints[] = {"'w' 'nx' width cols columns", "'h' 'ny' 'm' height rows", "'nz' depth batch"};
    if (axes == 1) return s->volume;
    for (size_t i = 0; i < s->dim_count; i++)
        if (name_has(s->dims[i], hints[axis])) return s->dims[i];
    size_t place = axis == 2 ? 2 : axis == 0;
    return s->dims[place < s->dim_count ? place : 0];
}

static void print_launch(starter *s, const kernel *launched, const char *const *block, const char *const *items) {
    draft *out = s->out;
    text entry = {0};
    text_print(&entry, "%s", launched->name);
    for (size_t i = 0; i < launched->template_param_count; i++) {
        const variable *formal = &launched->template_params[i];
        bool is_knob = false;
        for (size_t k = 0; k < s->knob_count; k++) is_knob |= strcmp(s->knobs[k].name, formal->name) == 0;
        text_print(&entry, "%s%s%s", i ? ", " : "<",
                   is_knob                     ? formal->name
                   : formal->initial           ? formal->initial
                   : formal->is_type_parameter ? "float"
                                               : "1",
                   i + 1 == launched->template_param_count ? ">" : "");
    }
    draft_print(out, "  entry: %s\n  args: [", draft_scalar(out, text_keep(&entry, s->arena)));
    for (size_t i = 0; i < launched->param_count; i++) draft_print(out, "%s%s", i ? ", " : "", s->passed[i]);
    draft_print(out, "]\n  grid: [");
    for (int axis = 0; axis < launched->grid_axes; axis++)
        draft_print(out, "%s\"cdiv(%s, %s%s%s)\"", axis ? ", " : "", extent_along(s, axis, launched->grid_axes),
                    axis < launched->block_axes ? block[axis] : "1", items[axis] ? " * " : "",
                    items[axis] ? items[axis] : "");
    draft_print(out, "]\n  block: [");
    for (int axis = 0; axis < launched->block_axes; axis++) draft_print(out, "%s%s", axis ? ", " : "", block[axis]);
    draft_print(out, "]\n");
    if (!launched->has_dynamic_shared) return;
    draft_print(out, "  shared: 8");
    for (int axis = 0; axis < launched->block_axes; axis++) draft_print(out, " * %s", block[axis]);
    draft_print(out, "  # a guess at the bytes of the extern __shared__ array\n");
}

static void print_reference(starter *s) {
    if (s->plain) {
        draft_comment(
            s->out, 0,
            "Every variant must give this kernel's output. It was chosen by its name, and its launch is a guess.");
        draft_print(s->out, "reference:\n");
        print_launch(s, s->plain, (const char *const[]){s->plain->block_axes == 1 ? "256" : "16", "16", "1"},
                     (const char *const[3]){0});
        return;
    }
    draft_comment(s->out, 0,
                  "Every variant must give the output of this configuration, which is taken to be right. A plain "
                  "kernel is a better check: write its launch here instead.");
    draft_print(s->out, "reference:\n  config: {");
    for (size_t i = 0; i < s->knob_count; i++)
        draft_print(s->out, "%s%s: %s", i ? ", " : "", s->knobs[i].name,
                    isalpha((unsigned char)*s->knobs[i].values) ? s->knobs[i].values
                                                                : arena_print(s->arena, "%" PRId64, s->knobs[i].first));
    draft_print(s->out, "}\n");
}

void draft_from_kernel(draft *out, loader *load, const char *path, const char *entry) {
    position start = {draft_read(load, path), 1, 1};
    starter s = {.out = out, .arena = load->arena, .source = outline_read(load, path, out->templates, start)};
    choose_kernels(&s, load, entry, start);
    choose_dims(&s);
    const char *name = s.tuned->name;
    draft_comment(out, 0, "A starter spec for %s. Correct the guesses, and then run 'autotune check' on it.", name);
    for (const kernel *other = s.source.kernels; other < s.source.kernels + s.source.kernel_count; other++)
        if (other != s.tuned && other != s.plain)
            draft_note(out, 0, other->at,
                       "The file also has the kernel %s. Choose it with --kernel, or make 'launch' a list of steps.",
                       other->name);
    guess_knobs(&s);
    draft_print(out, "name: %s\nsource: %s\n", draft_name(out, strrchr(name, ':') ? strrchr(name, ':') + 1 : name),
                draft_scalar(out, draft_path(out, path)));
    draft_print(out, "# The sizes that vary from call to call: a guess from the parameters' names.\ndims: [");
    for (size_t i = 0; i < s.dim_count; i++) draft_print(out, "%s%s", i ? ", " : "", s.dims[i]);
    draft_print(out, "]\n");
    print_args(&s);
    print_knobs(&s);
    draft_print(out,
                "# The grid and the block are guesses. A grid that is too small leaves outputs unwritten.\nlaunch:\n");
    print_launch(&s, s.tuned, s.block, s.items);
    print_reference(&s);
    draft_print(out, "# A guess: list the shapes that your program uses.\nshapes:\n  - {");
    int side = s.dim_count == 1 && s.tuned->grid_axes > 1 ? 1024 : 1 << (s.dim_count < 3 ? 20 : 24) / s.dim_count;
    for (size_t i = 0; i < s.dim_count; i++) draft_print(out, "%s%s: %d", i ? ", " : "", s.dims[i], side);
    draft_print(out, "}\n");
}
