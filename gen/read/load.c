#include "gen/read/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gen/base/input_files.h"
#include "gen/read/added_shapes.h"
#include "gen/read/parts.h"
#include "gen/read/reader.h"
#include "gen/spec/identity.h"

#define COMMON_KEYS                                                                                                    \
    "name", "kernel", "source", "shapes", "tune", "constraints", "tolerance", "cache", "residence", "across",          \
        "compiler", "data"
#define DEFINITION_KEYS                                                                                                \
    "dims", "args", "reference", "sum_length", "exact", "default", "plain", "operations", "bytes", "split"

const node *load_document(reader *r, const char *path, const char *bytes, size_t size) {
    if (size > DOCUMENT_MAX_BYTES)
        refuse(&r->load, (position){&(source_file){path, "", 0}, 1, 1}, "the file is larger than %d MiB",
               DOCUMENT_MAX_BYTES >> 20);
    const node *root = document_parse(&r->load, document_decode(&r->load, path, bytes, size));
    if (root->kind != NODE_MAP)
        refuse(&r->load, root->at, "a spec is a mapping of keys, such as 'kernel' and 'shapes'");
    return root;
}

static void read_family(reader *r, const node *kernel) {
    const char **names;
    size_t count = template_families(r->load.arena, r->templates, &names);
    r->spec->family = names[as_choice(&r->load, kernel, "kernel family", names, count)];
    const source_file *file =
        template_find(r->load.arena, r->templates, arena_print(r->load.arena, "%s/family.yaml", r->spec->family));
    if (!file) refuse(&r->load, kernel->at, "cannot read the family.yaml of %s", r->spec->family);
    r->definition =
        assemble_family(&r->load, r->templates, r->spec->family, load_document(r, file->path, file->text, file->size));
    ALLOW_KEYS(&r->load, r->definition, "a family", DEFINITION_KEYS, "options", "strategies", "general", "baseline",
               "product_bits", "snippets", "spec_args", "requires", "derive", "constraints", "use", "lists", "place",
               "spec_dims", "packing", "patience");

    static const char *const common[] = {COMMON_KEYS, "strategies"};
    const char **keys = arena_array(r->load.arena, COUNT(common) + 3 + 2 * (size_t)DOCUMENT_MAX_KEYS, sizeof(char *));
    size_t key_count = COUNT(common);
    memcpy(keys, common, sizeof common);
    if (field(r->definition, "spec_args")) keys[key_count++] = "args";
    r->spec->takes_dims = field(r->definition, "spec_dims") != NULL;
    if (r->spec->takes_dims) keys[key_count++] = "dims";
    if (family_takes_over(r)) keys[key_count++] = "over";
    for (int i = 0; i < 2; i++) {
        const node *map = field(r->definition, i ? "snippets" : "options");
        for (size_t k = 0; map && k < as_map(&r->load, map, i ? "'snippets'" : "'options'")->count; k++)
            keys[key_count++] = map->keys[k]->text;
    }
    allow_keys(&r->load, r->root, arena_print(r->load.arena, "a %s spec", r->spec->family), keys, key_count);
}

static void read_kind(reader *r) {
    const node *kernel = field(r->root, "kernel"), *source = field(r->root, "source");
    if (kernel && source)
        refuse(&r->load, field_key(r->root, "source")->at,
               "the spec has both 'kernel' and 'source'\n'kernel' names a built-in family, and 'source' a file of your "
               "own");
    if (kernel) {
        read_family(r, kernel);
        return;
    }
    if (!source) {
        for (size_t i = 0; i < r->root->count; i++) {
            const node *key = r->root->keys[i];
            const char *hint = suggest(r->load.arena, key->text, (const char *const[]){"kernel", "source", "graph"}, 3);
            if (names_one(hint)) refuse(&r->load, key->at, "unknown key '%s' in the spec\n%s", key->text, hint);
        }
        refuse(&r->load, r->root->at,
               "the spec has neither 'kernel' nor 'source'\n'kernel' names a built-in family, and 'source' a file of "
               "your own");
    }
    r->definition = r->root;
    ALLOW_KEYS(&r->load, r->root, "the spec", COMMON_KEYS, DEFINITION_KEYS, "flags", "derive", "scratch", "launch",
               "cost", "textures");
}

void read_name(reader *r) {
    const node *name = field(r->root, "name");
    if (name) {
        r->spec->name = as_name(&r->load, name, "the name");
    } else {
        const char *slash = strrchr(r->spec->path, '/'), *file = slash ? slash + 1 : r->spec->path,
                   *dot = strrchr(file, '.');
        r->spec->name = arena_copy(r->load.arena, file, dot ? (size_t)(dot - file) : strlen(file));
        if (!is_identifier(r->spec->name) || is_keyword(r->spec->name) || strlen(r->spec->name) > 100)
            refuse(&r->load, r->root->at, "the file's stem, '%s', cannot name C functions\nadd a 'name'",
                   r->spec->name);
    }
    if (strcmp(r->spec->name, "atrt") == 0)
        refuse(&r->load, name ? name->at : r->root->at, "the name 'atrt' belongs to the runtime");
}

void read_cache_mode(reader *r) {
    static const char *const modes[] = {"cold", "warm"};
    const node *cache = field(r->root, "cache");
    r->spec->warm_cache = cache && as_choice(&r->load, cache, "cache mode", modes, COUNT(modes)) == 1;
}

static void read_compiler(reader *r) {
    static const char *const names[] = {[COMPILER_ANY] = "auto", [COMPILER_NVRTC] = "nvrtc", [COMPILER_NVCC] = "nvcc"};
    const node *named = field(r->root, "compiler"), *source = field(r->root, "source");
    if (named) r->spec->compiler = (compiler_kind)as_choice(&r->load, named, "compiler", names, COUNT(names));
    r->spec->source_at = source ? source->at : r->root->at;
}

void read_kernel_spec(reader *r) {
    spec_t *spec = r->spec;
    read_kind(r);
    read_compiler(r);
    read_name(r);
    bind_facts(r);
    read_options(r);
    read_residence(r);
    read_snippets(r);
    read_dims(r);
    read_family_derived(r);
    read_shapes(r);
    read_requirements(r);
    read_place(r);
    read_args(r);
    check_snippets(r);
    read_split(r);
    check_textures(r);
    read_packing(r);
    read_strategies(r);
    read_data_command(r);
    read_checks(r);
    check_ranges(r);

    const node *definition = r->definition, *baseline = field(definition, "baseline");
    spec->initial = read_config(r, field(definition, "default"), "the default");
    if (field(r->root, "default")) spec->default_at = field(r->root, "default")->at;
    spec->plain = read_config(r, field(definition, "plain"), "the plain kernel");
    keep_whole(r, &spec->plain);
    read_general(r);
    for (size_t i = 0; i < spec->snippet_count; i++)
        if (spec->snippets[i].is_given) spec->reference_at = spec->snippets[i].at;
    if (!spec->initial.strategy && spec->reference_kind == REFERENCE_CONFIG) spec->initial = spec->reference;
    if (spec->reference_kind == REFERENCE_CONFIG) keep_whole(r, &spec->reference);
    spec->operations = read_formula(r, field(definition, "operations"), "'operations'", USES_DIMS);
    spec->bytes = read_formula(r, field(definition, "bytes"), "'bytes'", USES_DIMS);
    const node *patience = field(definition, "patience");
    spec->patience = patience ? read_constant(r, patience, "'patience'") : 0;
    if (patience && spec->patience < 1) refuse(&r->load, patience->at, "'patience' must be at least 1");
    if (baseline && baseline->kind == NODE_MAP) {
        ALLOW_KEYS(&r->load, baseline, "the baseline", "name", "when");
        baseline = applies(r, baseline) ? required_field(&r->load, baseline, "name", "the baseline") : NULL;
    }
    /* A library works on device memory, so its time would leave the copies out. */
    spec->baseline = baseline && !spec->split.on_host ? as_line(&r->load, baseline, "'baseline'") : NULL;
    read_cache_mode(r);
    spec->computes = identity_of_function(spec);
    spec->checked_by = identity_of_checks(spec);
}

static bool try_spec(reader *r, const char *bytes, size_t size, const source_file *added_shapes) {
    if (setjmp(r->load.escape)) return false;
    r->root = load_document(r, r->spec->path, bytes, size);
    if (added_shapes) r->root = with_added_shapes(&r->load, r->root, added_shapes);
    if (field(r->root, "graph")) read_graph(r);
    else read_kernel_spec(r);
    return true;
}

static spec_t *parse(const char *path, const char *bytes, size_t size, const source_file *added_shapes,
                     const template_path *templates, diagnostic *error) {
    spec_t *spec = allocate(1, sizeof *spec);
    spec->path = arena_print(&spec->arena, "%s", path);
    reader r = {.load = {.arena = &spec->arena, .error = error}, .spec = spec, .templates = templates};
    if (try_spec(&r, bytes, size, added_shapes)) return spec;
    spec_destroy(spec);
    return NULL;
}

spec_t *spec_parse(const char *path, const char *bytes, size_t size, const template_path *templates,
                   diagnostic *error) {
    return parse(path, bytes, size, NULL, templates, error);
}

spec_t *spec_load(const char *path, const template_path *templates, diagnostic *error) {
    return spec_load_adding(path, NULL, templates, error);
}

spec_t *spec_load_adding(const char *path, const source_file *shapes, const template_path *templates,
                         diagnostic *error) {
    size_t size;
    char *bytes = input_read(path, DOCUMENT_MAX_BYTES, &size);
    if (!bytes) {
        position at = {&(source_file){path, NULL, 0}, 1, 1};
        if (errno == EFBIG) diagnose(error, at, "the file is larger than %d MiB", DOCUMENT_MAX_BYTES >> 20);
        else diagnose(error, at, "cannot read the spec: %s", strerror(errno));
        return NULL;
    }
    spec_t *spec = parse(path, bytes, size, shapes, templates, error);
    free(bytes);
    return spec;
}
