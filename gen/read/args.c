/* `args`: a family's own, and those that a spec adds. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/base/input_files.h"
#include "gen/base/npy.h"
#include "gen/read/reader.h"
#include "gen/spec/config.h"
#include "gen/spec/ranges.h"
#include "gen/spec/tensor.h"
#include "gen/spec/test_data.h"

enum { OWN_ALIGNMENT = 16 };

const char *const role_names[] = {[ROLE_IN] = "in", [ROLE_OUT] = "out", [ROLE_INOUT] = "inout"};

static int64_t checked_size(reader *r, const argument *arg, const shape *tuned) {
    const char *fault = NULL;
    int64_t count = atrt_expr_value(arg->size.expr, bind_values(NULL, NULL, tuned->dims).slots, &fault);
    if (!fault && count > INT64_MAX / 16) fault = "the value overflows 64 bits";
    if (!fault && count < 0) fault = "the size is negative";
    if (fault)
        refuse(&r->load, tuned->at, "in the size of %s (%s) for this shape: %s", arg->name, arg->size.text, fault);
    return count;
}

void read_data_file(reader *r, const node *name, const argument *arg, data_file *file) {
    *file = (data_file){.path = path_beside(r->load.arena, r->spec->path, as_line(&r->load, name, "a file name")),
                        .contents = atrt_hash_start(),
                        .at = name->at};
    size_t size;
    char *bytes = input_read(file->path, (size_t)16 << 30, &size);
    if (!bytes) refuse(&r->load, name->at, "cannot read %s: %s", file->path, strerror(errno));
    npy_layout layout;
    const char *problem = npy_parse(bytes, size, &layout);
    if (!problem) atrt_hash_bytes(&file->contents, bytes + layout.offset, size - layout.offset);
    free(bytes);
    if (problem) refuse(&r->load, name->at, "cannot use %s: %s", file->path, problem);
    /* NumPy has no bf16, so its bits come as u16. */
    if (layout.type != (arg->type == TYPE_BF16 ? TYPE_U16 : arg->type))
        refuse(&r->load, name->at, "%s holds %s, and %s is %s", file->path, types[layout.type].name, arg->name,
               types[arg->type].name);
    file->offset = layout.offset;
    file->count = layout.count;
    for (size_t i = 0; i < r->spec->shape_count; i++) {
        int64_t count = checked_size(r, arg, &r->spec->shapes[i]);
        if (count != layout.count)
            refuse(&r->load, name->at, "%s has %" PRId64 " elements, and %s has %" PRId64 " for the shape on line %d",
                   file->path, layout.count, arg->name, count, r->spec->shapes[i].at.line);
    }
}

/* Expressions stop at 2**63 - 1, so a literal beyond that is read here. A long double holds every 64-bit integer. */
static long double read_number(reader *r, const node *value, const argument *arg, const char *what) {
    if (types[arg->type].precision) return (long double)read_real(r, value, what);
    char *digits = arena_print(r->load.arena, "%s", as_text(&r->load, value, what)), *end = digits;
    for (const char *at = value->text; *at; at++)
        if (*at != '_') *end++ = *at;
    *end = '\0';
    long double literal = strtold(digits, &end);
    bool is_beyond = !*end && isfinite(literal) && fabsl(literal) >= 0x1p63L;
    return is_beyond ? literal : (long double)read_constant(r, value, what);
}

static uint64_t read_bits(reader *r, const node *value, const argument *arg, const char *what) {
    long double number = read_number(r, value, arg, what);
    uint64_t bits;
    if (!type_encode(arg->type, number, &bits))
        refuse(&r->load, value->at, "%s does not fit %s, the type of %s", value->text, types[arg->type].name,
               arg->name);
    return bits;
}

static double read_range_end(reader *r, const node *end, argument *arg, formula *varying) {
    bool names_dim = false;
    for (size_t i = 0; i < r->spec->dim_count; i++) names_dim |= source_mentions(end->text, r->spec->dims[i]);
    if (names_dim) {
        *varying = read_formula(r, end, "a range", USES_DIMS);
        bindings first = bind_values(NULL, NULL, r->spec->shapes[0].dims);
        return (double)formula_value(varying, &first, 0);
    }
    read_bits(r, end, arg, "a range");
    return types[arg->type].precision ? read_real(r, end, "a range") : (double)read_constant(r, end, "a range");
}

static void read_range(reader *r, const node *range, argument *arg) {
    if (range->kind != NODE_LIST || range->count != 2) refuse(&r->load, range->at, "'range' must be [lowest, highest]");
    if (arg->role == ROLE_OUT) refuse(&r->load, range->at, "'range' is for inputs, and %s is an output", arg->name);
    arg->has_range = true;
    arg->low = read_range_end(r, range->items[0], arg, &arg->range_ends[0]);
    arg->high = read_range_end(r, range->items[1], arg, &arg->range_ends[1]);
    if (arg->low > arg->high) refuse(&r->load, range->at, "the range's lowest value is above its highest");
    for (const shape *tuned = r->spec->shapes; tuned < r->spec->shapes + r->spec->shape_count; tuned++)
        if (!input_range(arg, tuned->dims, (double[2]){0}))
            refuse(&r->load, range->at, "for the shape on line %d, the range is empty or does not fit %s",
                   tuned->at.line, types[arg->type].name);
}

/* Expressions are whole numbers, so this is how a range comes to depend on options by less than 1. */
static void divide_range(reader *r, const node *given, argument *arg) {
    int64_t divisor = read_constant(r, given, "'range_divisor'");
    if (divisor < 1 || !arg->has_range || arg->range_ends[0].expr || arg->range_ends[1].expr ||
        !types[arg->type].precision)
        refuse(&r->load, given->at, "'range_divisor' is at least 1, and divides the 'range' of a float");
    arg->low /= (double)divisor;
    arg->high /= (double)divisor;
}

static void read_size(reader *r, const node *map, const node *terms, argument *arg) {
    const spec_t *spec = r->spec;
    const node *size = field(map, "size"), *imposed = spec->has_own_dims ? NULL : field(terms, "size");
    if (field(map, "shape") || field(map, "strides")) {
        if (imposed && !spec->takes_dims)
            refuse(&r->load, map->at, "every buffer of a %s spec has the size %s, and no shape", spec->family,
                   imposed->text);
        read_tensor_shape(r, map, terms != NULL, arg);
        return;
    }
    if (size && imposed && strcmp(size->text, imposed->text) != 0)
        refuse(&r->load, size->at, "every buffer of a %s spec has the size %s%s", spec->family, imposed->text,
               spec->takes_dims ? "\nwith 'dims' of its own, a spec may give each a 'shape' or a 'size'" : "");
    if (terms && spec->takes_dims && (imposed || !size)) shape_as_place(r, arg, false, map->at);
    if (!size) size = imposed;
    if (!size && arg->is_shaped) return;
    if (!size)
        refuse(&r->load, map->at,
               "the argument %s has neither a 'size' nor a 'value'\na buffer has a size in elements, or a 'shape'; a "
               "scalar has a "
               "value to tune with",
               arg->name);
    arg->size = field(map, "compare") ? read_largest_size(r, size) : read_formula(r, size, "a size", USES_DIMS);
    if (strchr(arg->size.text, '^'))
        refuse(&r->load, size->at, "in a size: '^' is exclusive or, not a power\nwrite 2**20 for a power of two");
}

static bool has_same_size(const spec_t *spec, const argument *a, const argument *b) {
    bindings known = bind_values(NULL, NULL, spec->shapes[0].dims);
    for (size_t i = 0; i < spec->dim_count; i++) known.slots[ATRT_SLOT_DIMS + i] += 7 * (int64_t)(i * i + 1);
    return formula_value(&a->size, &known, -1) == formula_value(&b->size, &known, -1);
}

/* An output that lies in memory as one of the family's does. A `size` may say so again. */
static void read_output_like(reader *r, const node *map, const node *terms, argument *arg) {
    const spec_t *spec = r->spec;
    const node *name = field(terms, "outputs_like");
    const char *names[ATRT_MAX_ARGS];
    for (size_t i = 0; i < spec->family_arg_count; i++) names[i] = spec->args[i].name;
    const argument *model = &spec->args[as_choice(&r->load, name, "argument", names, spec->family_arg_count)];
    if (arg->role == ROLE_INOUT)
        refuse(&r->load, field(map, "role")->at,
               "a %s may compute an element more than once, so %s cannot be 'inout'\nread the old values from another "
               "argument",
               spec->family, arg->name);
    arg->size = read_formula(r, field(map, "size"), "a size", USES_DIMS);
    if (field(map, "shape") || field(map, "strides") || (arg->size.expr && !has_same_size(spec, arg, model)))
        refuse(&r->load, map->at,
               "every output of a %s lies in memory as '%s' does\ngive %s only a 'type' and its 'role'", spec->family,
               model->name, arg->name);
    arg->size = (formula){.expr = model->size.expr, .text = model->size.text, .at = map->at};
}

/* `terms` is the family's `spec_args`, for an argument that a spec adds to it. */
static void read_buffer(reader *r, const node *map, const node *terms, argument *arg) {
    const node *range = field(map, "range"), *file = field(map, "file"), *align = field(map, "align");
    if (field(map, "role"))
        arg->role = (role)as_choice(&r->load, field(map, "role"), "role", role_names, COUNT(role_names));
    bool has_model = arg->role != ROLE_IN && field(terms, "outputs_like");
    if (has_model) read_output_like(r, map, terms, arg);
    else read_size(r, map, terms, arg);
    for (size_t i = 0; i < r->spec->shape_count; i++) checked_size(r, arg, &r->spec->shapes[i]);
    for (size_t i = 0; i < r->spec->range_count; i++) {
        shape top = range_corner(r->spec, &r->spec->ranges[i], true);
        if (shape_is_possible(r->spec, top.dims)) checked_size(r, arg, &top);
    }
    if (read_switch(r, map, "also_read")) arg->role = ROLE_INOUT;
    if (terms && arg->role != ROLE_IN && !has_model && !read_switch(r, terms, "outputs"))
        refuse(&r->load, field(map, "role")->at, "the arguments that a %s spec adds are inputs", r->spec->family);
    if (terms && file && arg->role == ROLE_OUT)
        refuse(&r->load, file->at, "a family has its own reference, so an output takes no 'file'");
    if (range && file) refuse(&r->load, range->at, "%s has both a 'range' and a 'file'", arg->name);
    if (range) read_range(r, range, arg);
    read_comparison(r, map, arg);
    if (field(map, "range_divisor")) divide_range(r, field(map, "range_divisor"), arg);
    if (file) read_data_file(r, file, arg, arg->role == ROLE_OUT ? &arg->expected : &arg->input);
    int64_t bytes = align                            ? read_constant(r, align, "'align'")
                    : r->spec->family || arg->symbol ? types[arg->type].bytes
                                                     : OWN_ALIGNMENT;
    if (align && (bytes < 1 || bytes > 256 || (bytes & (bytes - 1))))
        refuse(&r->load, align->at, "'align' must be a power of two up to 256");
    arg->align = bytes < types[arg->type].bytes ? types[arg->type].bytes : (int)bytes;
}

/* The header and the table have these names too. */
static bool is_in_every_call(const spec_t *spec, const char *name) {
    bool is_found = is_one_of(name, " arch sms iteration ");
    for (size_t i = 0; i < spec->dim_count; i++) is_found |= strcmp(spec->dims[i], name) == 0;
    for (size_t i = 0; i < spec->arg_count; i++) is_found |= strcmp(spec->args[i].name, name) == 0;
    return is_found;
}

/* A family gains names with each release, and none may break a spec. So in formulas, the family's meaning of a name
 * goes before an argument that the spec adds. gen/emit/source.c keeps it apart from a macro of that name. */
static void bind_argument(reader *r, const argument *arg, bool is_added) {
    const atrt_expr *meaning = expr_slot(r->load.arena, ATRT_SLOT_ARGS + (int)r->spec->arg_count);
    if (!is_added || is_in_every_call(r->spec, arg->name)) bind_name(r, arg->name, arg->at, meaning);
    else if (!formula_resolves(r, &(node){.text = arg->name})) bind_fact(r, arg->name, meaning);
}

static void read_arg(reader *r, const node *key, const node *map, const node *terms) {
    spec_t *spec = r->spec;
    if (spec->arg_count == ATRT_MAX_ARGS) refuse(&r->load, key->at, "there are more than %d arguments", ATRT_MAX_ARGS);
    argument *arg = &spec->args[spec->arg_count];
    *arg = (argument){.name = as_name(&r->load, key, "the argument"), .at = key->at};
    const char *what = arena_print(r->load.arena, "the argument %s", arg->name);
    if (terms) ALLOW_KEYS(&r->load, map, what, "type", "role", "size", "shape", "strides", "range", "value", "file");
    else if (spec->family)
        ALLOW_KEYS(&r->load, map, what, "type", "role", "size", "shape", "strides", "range", "value", "symbol", "align",
                   "when", "range_divisor", "also_read");
    else
        ALLOW_KEYS(&r->load, map, what, "type", "role", "size", "shape", "strides", "range", "value", "file", "symbol",
                   "align", "compare", "partial");
    const node *reserved = as_list(&r->load, field(terms, "reserved"));
    for (size_t i = 0; i < reserved->count; i++)
        if (strcmp(reserved->items[i]->text, arg->name) == 0)
            refuse(&r->load, key->at, "the name '%s' has a meaning of its own in a %s spec", arg->name, spec->family);
    arg->type = read_type(r, required_field(&r->load, map, "type", what));
    const node *symbol = field(map, "symbol"), *value = field(map, "value");
    if (symbol && strcmp(symbol->text, "false") != 0)
        arg->symbol = strcmp(symbol->text, "true") == 0 ? arg->name : as_line(&r->load, symbol, "'symbol'");
    if (value) {
        static const char *const for_buffers[] = {"size", "shape", "strides", "range",
                                                  "file", "align", "compare", "partial"};
        for (size_t i = 0; i < COUNT(for_buffers); i++)
            if (field(map, for_buffers[i]))
                refuse(&r->load, field_key(map, for_buffers[i])->at, "'value' makes %s a scalar, which has no '%s'",
                       arg->name, for_buffers[i]);
        if (field(map, "role") && strcmp(field(map, "role")->text, "in") != 0)
            refuse(&r->load, field(map, "role")->at, "a scalar is always an input");
        arg->value = read_bits(r, value, arg, "a value");
    } else {
        read_buffer(r, map, terms, arg);
    }
    if (symbol && arg->symbol && arg->role != ROLE_IN)
        refuse(&r->load, symbol->at, "only an input can go to a __constant__ symbol");
    bind_argument(r, arg, terms != NULL);
    spec->arg_count++;
}

static void read_arg_map(reader *r, const node *args, const node *terms) {
    for (size_t i = 0; args && i < as_map(&r->load, args, "'args'")->count; i++)
        if (terms || !r->spec->family || applies(r, args->items[i])) read_arg(r, args->keys[i], args->items[i], terms);
}

/* What a family needs to know of the spec's buffers to size its accesses: the bytes of their widest and narrowest
 * elements, and the bytes moved for one element of each. With `spec_dims`, only those that vary along the inner axis
 * count. */
static void bind_widths(reader *r, position at) {
    const spec_t *spec = r->spec;
    int widest = 1, narrowest = 8, moved = 0, written = 0;
    for (const argument *arg = spec->args + spec->family_arg_count; arg < spec->args + spec->arg_count; arg++) {
        if (!arg->size.expr) continue;
        if (spec->takes_dims && !(access_of(arg, &spec->loops).axes >> spec->loops.inner & 1)) continue;
        int bytes = types[arg->type].bytes;
        if (bytes > widest) widest = bytes;
        if (bytes < narrowest) narrowest = bytes;
        moved += arg->role == ROLE_INOUT ? 2 * bytes : bytes;
        if (arg->role != ROLE_IN) written += bytes;
    }
    bind_name(r, "spec_widest", at, expr_number(r->load.arena, widest));
    bind_name(r, "spec_narrowest", at, expr_number(r->load.arena, moved ? narrowest : 1));
    bind_fact(r, "spec_output_bytes", expr_number(r->load.arena, written));
    bind_name(r, "spec_bytes", at, expr_number(r->load.arena, moved));
}

void read_args(reader *r) {
    spec_t *spec = r->spec;
    const node *terms = field(r->definition, "spec_args"), *args = field(r->root, "args");
    if (terms) ALLOW_KEYS(&r->load, terms, "'spec_args'", "size", "outputs", "outputs_like", "reserved", "default");
    if (!args) args = field(terms, "default");
    if (spec->family) read_arg_map(r, field(r->definition, "args"), NULL);
    spec->family_arg_count = spec->arg_count;
    read_arg_map(r, spec->family ? args : required_field(&r->load, r->root, "args", "the spec"), terms);
    size_t outputs = 0, symbols = 0;
    for (size_t i = 0; i < spec->arg_count; i++) {
        outputs += spec->args[i].role != ROLE_IN;
        symbols += spec->args[i].symbol != NULL;
    }
    position at = args ? args->at : r->root->at;
    if (outputs == 0)
        refuse(&r->load, at,
               "no argument is an output\ngive each buffer that the kernel writes 'role: out' or 'role: inout'");
    if (symbols > ATRT_MAX_SYMBOLS) refuse(&r->load, at, "more than %d arguments go to symbols", ATRT_MAX_SYMBOLS);
    read_loops(r);
    if (terms) bind_widths(r, at);
}
