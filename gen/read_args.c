/* A family's `options`, and `args`. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gen/config.h"
#include "gen/npy.h"
#include "gen/reader.h"
#include "runtime/file.h"

enum { OWN_ALIGNMENT = 16 };

/* An option lists its values, the default first. */
static int64_t read_option(reader *r, const char *name, const node *choices) {
    const char **words = arena_array(r->load.arena, choices->count, sizeof(char *));
    if (choices->count == 0) refuse(&r->load, choices->at, "the option %s has no values", name);
    for (size_t i = 0; i < choices->count; i++) {
        read_value(r, choices->items[i], "an option's value");
        words[i] = choices->items[i]->text;
    }
    const node *given = field(r->root, name);
    if (!given) return read_value(r, choices->items[0], name);
    type_id type = type_named(as_text(&r->load, given, name));
    const char *wanted = type < TYPE_COUNT ? types[type].name : given->text;
    for (size_t i = 0; i < choices->count; i++)
        if (strcasecmp(words[i], wanted) == 0) return read_value(r, choices->items[i], name);
    /* A real type is no misspelling of another. */
    refuse(&r->load, given->at, "%s has no %s '%s'\n%s", r->job->family, name, given->text,
           suggest(r->load.arena, type < TYPE_COUNT ? "" : wanted, words, choices->count));
}

void read_options(reader *r) {
    spec *job = r->job;
    const node *options = job->family ? field(r->definition, "options") : NULL;
    if (!options) return;
    job->options = arena_array(r->load.arena, as_map(&r->load, options, "'options'")->count, sizeof *job->options);
    for (size_t i = 0; i < options->count; i++) {
        const char *name = as_name(&r->load, options->keys[i], "the option");
        const node *choices = as_list(&r->load, options->items[i]);
        int64_t value = read_option(r, name, choices);
        job->options[job->option_count++] = (option){name, value, value == read_value(r, choices->items[0], name)};
        bind_name(r, name, options->keys[i]->at, expr_number(r->load.arena, value));
    }
}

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
    *file = (data_file){.path = path_beside(r->load.arena, r->job->path, as_line(&r->load, name, "a file name")),
                        .contents = atrt_hash_start(),
                        .at = name->at};
    size_t size;
    char *bytes = atrt_read_file(file->path, (size_t)16 << 30, &size);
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
    for (size_t i = 0; i < r->job->shape_count; i++) {
        int64_t count = checked_size(r, arg, &r->job->shapes[i]);
        if (count != layout.count)
            refuse(&r->load, name->at, "%s has %" PRId64 " elements, and %s has %" PRId64 " for the shape on line %d",
                   file->path, layout.count, arg->name, count, r->job->shapes[i].at.line);
    }
}

static uint64_t read_bits(reader *r, const node *value, const argument *arg, const char *what) {
    long double number = types[arg->type].precision ? (long double)as_real(&r->load, value, what)
                                                    : (long double)read_constant(r, value, what);
    uint64_t bits;
    if (!type_encode(arg->type, number, &bits))
        refuse(&r->load, value->at, "%s does not fit %s, the type of %s", value->text, types[arg->type].name,
               arg->name);
    return bits;
}

static void read_range(reader *r, const node *range, argument *arg) {
    if (range->kind != NODE_LIST || range->count != 2) refuse(&r->load, range->at, "'range' must be [lowest, highest]");
    if (arg->role == ROLE_OUT) refuse(&r->load, range->at, "'range' is for inputs, and %s is an output", arg->name);
    double ends[2];
    for (size_t i = 0; i < 2; i++) {
        read_bits(r, range->items[i], arg, "a range");
        ends[i] = types[arg->type].precision ? as_real(&r->load, range->items[i], "a range")
                                             : (double)read_constant(r, range->items[i], "a range");
    }
    if (ends[0] > ends[1]) refuse(&r->load, range->at, "the range's lowest value is above its highest");
    arg->has_range = true;
    arg->low = ends[0];
    arg->high = ends[1];
}

static void read_buffer(reader *r, const node *map, argument *arg) {
    static const char *const roles[] = {[ROLE_IN] = "in", [ROLE_OUT] = "out", [ROLE_INOUT] = "inout"};
    const node *size = field(map, "size"), *range = field(map, "range"), *file = field(map, "file"),
               *align = field(map, "align");
    if (!size)
        refuse(&r->load, map->at,
               "the argument %s has neither a 'size' nor a 'value'\na buffer has a size in elements; a scalar has a "
               "value to tune with",
               arg->name);
    arg->size = read_formula(r, size, "a size", USES_DIMS);
    if (strchr(arg->size.text, '^'))
        refuse(&r->load, size->at, "in a size: '^' is exclusive or, not a power\nwrite 2**20 for a power of two");
    for (size_t i = 0; i < r->job->shape_count; i++) checked_size(r, arg, &r->job->shapes[i]);
    if (field(map, "role")) arg->role = (role)as_choice(&r->load, field(map, "role"), "role", roles, COUNT(roles));
    if (range && file) refuse(&r->load, range->at, "%s has both a 'range' and a 'file'", arg->name);
    if (range) read_range(r, range, arg);
    if (file) read_data_file(r, file, arg, arg->role == ROLE_OUT ? &arg->expected : &arg->input);
    int64_t bytes = align                           ? read_constant(r, align, "'align'")
                    : r->job->family || arg->symbol ? types[arg->type].bytes
                                                    : OWN_ALIGNMENT;
    if (align && (bytes < 1 || bytes > 256 || (bytes & (bytes - 1))))
        refuse(&r->load, align->at, "'align' must be a power of two up to 256");
    arg->align = bytes < types[arg->type].bytes ? types[arg->type].bytes : (int)bytes;
}

static void read_arg(reader *r, const node *key, const node *map) {
    spec *job = r->job;
    if (job->arg_count == ATRT_MAX_ARGS) refuse(&r->load, key->at, "there are more than %d arguments", ATRT_MAX_ARGS);
    argument *arg = &job->args[job->arg_count];
    *arg = (argument){.name = as_name(&r->load, key, "the argument"), .at = key->at};
    const char *what = arena_print(r->load.arena, "the argument %s", arg->name);
    ALLOW_KEYS(&r->load, map, what, "type", "role", "size", "range", "value", "file", "symbol", "align");
    arg->type = read_type(r, required_field(&r->load, map, "type", what));
    const node *symbol = field(map, "symbol"), *value = field(map, "value");
    if (symbol && strcmp(symbol->text, "false") != 0)
        arg->symbol = strcmp(symbol->text, "true") == 0 ? arg->name : as_line(&r->load, symbol, "'symbol'");
    if (value) {
        static const char *const for_buffers[] = {"size", "range", "file", "align"};
        for (size_t i = 0; i < COUNT(for_buffers); i++)
            if (field(map, for_buffers[i]))
                refuse(&r->load, field_key(map, for_buffers[i])->at, "'value' makes %s a scalar, which has no '%s'",
                       arg->name, for_buffers[i]);
        if (field(map, "role") && strcmp(field(map, "role")->text, "in") != 0)
            refuse(&r->load, field(map, "role")->at, "a scalar is always an input");
        arg->value = read_bits(r, value, arg, "a value");
    } else {
        read_buffer(r, map, arg);
    }
    if (symbol && arg->symbol && arg->role != ROLE_IN)
        refuse(&r->load, symbol->at, "only an input can go to a __constant__ symbol");
    bind_name(r, arg->name, key->at, expr_slot(r->load.arena, ATRT_SLOT_ARGS + (int)job->arg_count++));
}

void read_args(reader *r) {
    const node *args = as_map(&r->load, required_field(&r->load, r->definition, "args", "the spec"), "'args'");
    size_t outputs = 0, symbols = 0;
    for (size_t i = 0; i < args->count; i++) {
        read_arg(r, args->keys[i], args->items[i]);
        outputs += r->job->args[i].role != ROLE_IN;
        symbols += r->job->args[i].symbol != NULL;
    }
    if (outputs == 0)
        refuse(&r->load, args->at,
               "no argument is an output\ngive each buffer that the kernel writes 'role: out' or 'role: inout'");
    if (symbols > ATRT_MAX_SYMBOLS)
        refuse(&r->load, args->at, "more than %d arguments go to symbols", ATRT_MAX_SYMBOLS);
}
