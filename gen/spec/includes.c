#include "gen/spec/includes.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "gen/spec/library.h"
#include "gen/spec/own_names.h"
#include "runtime/base/hash.h"

enum { LARGEST_SOURCE = 16 << 20, MAX_NESTING = 64, MOST_INCLUSIONS = 10000, MOST_HEADER_MACROS = 64 };
enum { MOST_REMEMBERED = 128 };

typedef struct included {
    const source_file *file;
    const char *name; /* as #line shows it: relative to the spec or to templates/, and so the same on every machine */
    bool is_template, is_snippet;
    const struct included *parent;
} included;

/* A macro that names a header, for `#include MACRO`. Only the preprocessor knows which definition holds, so beside
 * each the macro AUTOTUNE_FILE_name is set to its number. */
typedef struct header_macro {
    const char *name, *header; /* the second is NULL where it stands for another such macro */
} header_macro;

/* A template with `#pragma once` that is inlined in a branch that has not ended yet, `branch_depth` deep. */
typedef struct inlined_template {
    const char *name;
    int branch_depth;
} inlined_template;

typedef struct expansion {
    atrt_arena *arena;
    const include_search *search;
    atrt_hash *own_lines;
    text out;
    size_t inclusions;
    bool fits;
    library_use use;
    const char *whole_code; /* the user's lines, once a first pass has seen them all */
    offered_code offered;
    text offered_files;
    const char *own_names; /* that the templates leave to the user's code; or NULL */
    header_macro macros[MOST_HEADER_MACROS];
    size_t macro_count;
    int branch_depth;
    inlined_template inlined[MOST_REMEMBERED];
    size_t inlined_count;
} expansion;

static bool open_in(const expansion *e, const char *name, bool is_template, included *found) {
    found->file = is_template ? template_find(e->arena, e->search->templates, name)
                              : file_load(e->arena, path_beside(e->arena, e->search->spec_path, name), LARGEST_SOURCE);
    found->name = name;
    found->is_template = is_template;
    return found->file != NULL;
}

/* `header` is what follows #include: a name in quotes or angle brackets. */
static const char *header_name(const expansion *e, const char *header) {
    return arena_copy(e->arena, header + 1, strcspn(header + 1, "\">\n"));
}

static bool find_include(const expansion *e, const included *parent, const char *header, included *found) {
    const include_search *search = e->search;
    const char *name = header_name(e, header);
    bool quoted = *header == '"';
    *found = (included){.parent = parent};
    for (size_t i = 0; i < search->snippet_count; i++) {
        const snippet *code = &search->snippets[i];
        if (strcmp(code->file.path, name) != 0) continue;
        *found = (included){
            .file = &code->file, .name = name, .is_template = true, .is_snippet = code->is_given, .parent = parent};
        return true;
    }
    if (quoted && open_in(e, path_beside(e->arena, parent->name, name), parent->is_template, found)) return true;
    for (size_t i = 0; i < search->folder_count && !parent->is_template; i++)
        if (open_in(e, arena_print(e->arena, "%s/%s", search->folders[i], name), false, found)) return true;
    return quoted && open_in(e, name, true, found);
}

const char *source_directive(const char *line, const char *word) {
    line += strspn(line, " \t");
    if (*line != '#') return NULL;
    line += 1 + strspn(line + 1, " \t");
    return strncmp(line, word, strlen(word)) == 0 ? line + strlen(word) + strspn(line + strlen(word), " \t") : NULL;
}

static bool is_pragma_once(const char *line) {
    const char *rest = source_directive(line, "pragma");
    return rest && strncmp(rest, "once", 4) == 0;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static bool ends_in_comment(const char *line, const char *end, bool in_comment) {
    bool in_string = false;
    for (const char *at = line; at < end; at++) {
        if (in_string) {
            in_string = *at != '"';
            at += *at == '\\';
        } else if (at[0] == (in_comment ? '*' : '/') && at[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            at++;
        } else if (!in_comment && at[0] == '/' && at[1] == '/') {
            break;
        } else {
            in_string = !in_comment && *at == '"' && at[1] != '\'';
        }
    }
    return in_comment;
}

/* Makes the next line number `line` of `name`. */
static void print_line_mark(text *out, int line, const char *name) {
    text_print(out, "#line %d \"", line);
    for (const char *at = name; *at; at++)
        text_add(out, *at == '"' || *at == '\\' || iscntrl((unsigned char)*at) ? "_" : at, 1);
    text_print(out, "\"\n");
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (is_word_character(at[length])) length++;
    return length;
}

static bool is_directive(const char *line, const char *words) {
    const char *word = source_directive(line, "");
    char copy[16];
    if (!word) return false;
    snprintf(copy, sizeof copy, "%.*s", (int)word_length(word), word);
    return is_one_of(copy, words);
}

static void start_branch(expansion *e) { e->branch_depth++; }

/* The preprocessor may have skipped the branch, and with it what was inlined there. */
static void end_branch(expansion *e) {
    while (e->inlined_count && e->inlined[e->inlined_count - 1].branch_depth >= e->branch_depth) e->inlined_count--;
    e->branch_depth--;
}

/* Returns whether the line ends a branch. */
static bool follow_branches(expansion *e, const char *line) {
    bool ends = is_directive(line, " elif elifdef elifndef else endif ");
    if (ends) end_branch(e);
    if (is_directive(line, " if ifdef ifndef elif elifdef elifndef else ")) start_branch(e);
    return ends;
}

/* Whether the preprocessor cannot get here without having read this template, which has `#pragma once`. A user's
 * file is always inlined again, because each of its inclusions is part of the spec's hash. */
static bool is_inlined_already(expansion *e, const included *source) {
    if (!source->is_template) return false;
    for (size_t i = 0; i < e->inlined_count; i++)
        if (strcmp(e->inlined[i].name, source->name) == 0) return true;
    if (e->inlined_count < MOST_REMEMBERED)
        e->inlined[e->inlined_count++] = (inlined_template){source->name, e->branch_depth};
    return false;
}

static void expand(expansion *e, const included *source, int depth);

static bool is_open(const included *source) {
    for (const included *outer = source->parent; outer; outer = outer->parent)
        if (strcmp(outer->file->text, source->file->text) == 0) return true;
    return false;
}

static bool is_library(const included *source) { return source && source->is_template && is_stand_in(source->name); }

static void expand_stand_in(expansion *e, const char *name) {
    included found = {0};
    if (open_in(e, name, true, &found)) expand(e, &found, 1);
}

static void expand_library_header(expansion *e, const char *name, library_header kind) {
    e->use.has_cpp_header |= kind == CPP_HEADER;
    text_print(&e->out, BEFORE_TOOLKIT_HEADER "#ifdef __CUDACC_RTC__\n");
    start_branch(e);
    expand_stand_in(e, C_LIBRARY);
    end_branch(e);
    if (e->whole_code) library_print_parts(&e->out, kind, e->whole_code);
    text_print(&e->out, "#else\n#include <%s>\n#endif\n" AFTER_TOOLKIT_HEADER, name);
}

/* Returns false for a header that is left to the compiler. */
static bool expand_header(expansion *e, const included *parent, const char *header, int depth) {
    included found;
    if (find_include(e, parent, header, &found)) {
        bool hides_knobs = is_library(&found) && !is_library(parent);
        if (hides_knobs) text_print(&e->out, BEFORE_TOOLKIT_HEADER);
        if (found.is_snippet) text_print(&e->out, BEFORE_SNIPPET);
        if (!is_open(&found)) expand(e, &found, depth + 1);
        if (found.is_snippet) text_print(&e->out, AFTER_SNIPPET);
        if (hides_knobs) text_print(&e->out, AFTER_TOOLKIT_HEADER);
        return true;
    }
    const char *name = header_name(e, header);
    library_header kind = is_library(parent) ? NOT_LIBRARY : library_header_named(name);
    if (kind != NOT_LIBRARY) expand_library_header(e, name, kind);
    return kind != NOT_LIBRARY;
}

static bool is_header_macro(const expansion *e, const char *name) {
    for (size_t i = 0; i < e->macro_count; i++)
        if (strcmp(e->macros[i].name, name) == 0) return true;
    return false;
}

/* "a.h", <a.h> or a.h as what follows #include, or NULL for text that names no header. */
static const char *as_header(const expansion *e, const char *value) {
    const char *name = value + (*value == '"' || *value == '<');
    name = arena_copy(e->arena, name, strcspn(name, "\"> \t\r\n)"));
    const char *ending = strrchr(name, '.');
    if (!ending || !is_one_of(ending, " .h .hh .hpp .hxx .cuh .cu .inc .inl .def ")) return NULL;
    return arena_print(e->arena, *value == '<' ? "<%s>" : "\"%s\"", name);
}

/* `definition` is a name and then, after blanks or '=', its value. Returns whether it printed anything. */
static bool note_header_macro(expansion *e, const char *definition) {
    size_t length = word_length(definition), gap = strspn(definition + length, " \t=");
    if (!length || !gap || e->macro_count == MOST_HEADER_MACROS) return false;
    const char *value = definition + length + gap, *word = arena_copy(e->arena, value, word_length(value));
    header_macro added = {.name = arena_copy(e->arena, definition, length), .header = as_header(e, value)};
    if (!added.header && !is_header_macro(e, word)) return false;
    e->macros[e->macro_count++] = added;
    text_print(&e->out, "#undef AUTOTUNE_FILE_%s\n#define AUTOTUNE_FILE_%s ", added.name, added.name);
    if (added.header) text_print(&e->out, "%zu\n", e->macro_count);
    else text_print(&e->out, "AUTOTUNE_FILE_%s\n", word);
    return true;
}

/* `#include MACRO`, and `#include QUOTED(MACRO)` or `#include QUOTED(a.h)` with a macro that makes a string. */
static bool expand_computed(expansion *e, const included *parent, const char *operand, int depth) {
    const char *inner = operand;
    while (inner[word_length(inner)] == '(') inner += word_length(inner) + 1;
    if (as_header(e, inner)) return expand_header(e, parent, as_header(e, inner), depth);
    const char *name = arena_copy(e->arena, inner, word_length(inner));
    if (!is_header_macro(e, name)) return false;
    text_print(&e->out, "#if 0\n");
    for (size_t i = 0, count = e->macro_count; i < count; i++) {
        if (!e->macros[i].header) continue;
        text_print(&e->out, "#elif AUTOTUNE_FILE_%s == %zu\n", name, i + 1);
        start_branch(e);
        if (!expand_header(e, parent, e->macros[i].header, depth))
            text_print(&e->out, "#include %s\n", e->macros[i].header);
        end_branch(e);
    }
    text_print(&e->out, "#else\n#include %.*s\n#endif\n", (int)strcspn(operand, " \t\r\n"), operand);
    return true;
}

/* Returns whether the line was an include that is dealt with. */
static bool expand_include(expansion *e, const included *parent, const char *line, int depth) {
    const char *operand = source_directive(line, "include");
    if (!operand) return false;
    return *operand == '"' || *operand == '<' ? expand_header(e, parent, operand, depth)
                                              : expand_computed(e, parent, operand, depth);
}

/* The compiler never sees the files that are inlined, so it cannot answer __has_include for them. */
static void print_line(expansion *e, const included *source, const char *line, const char *end) {
    static const char query[] = "__has_include";
    for (const char *at; (at = memmem(line, (size_t)(end - line), query, strlen(query)));) {
        const char *after = at + strlen(query), *header = after + strspn(after, " \t(");
        const char *close = header < end ? memchr(header, ')', (size_t)(end - header)) : NULL;
        included found;
        bool is_there = close && (*header == '"' || *header == '<') && find_include(e, source, header, &found);
        text_add(&e->out, line, (size_t)((is_there ? at : after) - line));
        if (is_there) text_print(&e->out, "1");
        line = is_there ? close + 1 : after;
    }
    text_add(&e->out, line, (size_t)(end - line));
}

/* NVRTC expands macros in `#pragma unroll COUNT`, and nvcc does not. Returns whether the line is such a one. */
static bool print_unroll(text *out, const included *source, int number, const char *line, size_t length) {
    const char *pragma = source_directive(line, "pragma"), *end = line + length;
    if (!pragma || strncmp(pragma, "unroll", 6) != 0 || is_word_character(pragma[6])) return false;
    const char *count = pragma + 6;
    bool has_name = false;
    for (const char *at = count; at < end; at++) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) end = at;
        has_name |= isalpha((unsigned char)*at) != 0;
    }
    if (!has_name) return false;
    text_print(out, "#define AUTOTUNE_PRAGMA(...) _Pragma(#__VA_ARGS__)\n"
                    "#define AUTOTUNE_UNROLL(...) AUTOTUNE_PRAGMA(unroll __VA_ARGS__)\n");
    print_line_mark(out, number, source->name);
    text_print(out, "AUTOTUNE_UNROLL(%.*s)\n", (int)(end - count), count);
    return true;
}

static void note_users_line(expansion *e, const included *source, const char *line, size_t length) {
    if (!source->is_template || source->is_snippet) text_print(&e->use.code, "%.*s\n", (int)length, line);
    if (!e->own_lines || source->is_template) return;
    atrt_hash_bytes(e->own_lines, line, length);
    atrt_hash_bytes(e->own_lines, "\n", 1);
}

static void note_offered(expansion *e, const included *source) {
    if (!source->is_template || !e->whole_code || is_one_of(source->name, text_string(&e->offered_files))) return;
    text_print(&e->offered_files, " %s ", source->name);
    text_print(is_library(source) ? &e->offered.stand_ins : &e->offered.others, "%s\n", source->file->text);
}

static void expand(expansion *e, const included *source, int depth) {
    text *out = &e->out;
    const char *start = source->file->text + (strncmp(source->file->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    bool once = false, in_comment = false;
    e->fits &= depth <= MAX_NESTING && ++e->inclusions <= MOST_INCLUSIONS;
    e->use.has_snippet |= source->is_snippet;
    e->use.includes_stand_in |= is_library(source);
    for (const char *line = start; *line; line = next_line(line)) once |= is_pragma_once(line);
    if (once && is_inlined_already(e, source)) return;
    note_offered(e, source);
    if (e->own_names && source->is_template && !source->is_snippet)
        start = with_private_names(e->arena, start, e->own_names);
    if (once) {
        /* An earlier include may sit in a branch that the preprocessor skips, so only it can tell. */
        atrt_hash hash = atrt_hash_start();
        atrt_hash_string(&hash, start);
        atrt_hash_text guard = atrt_hash_print(hash);
        text_print(out, "#ifndef AUTOTUNE_ONCE_%s\n#define AUTOTUNE_ONCE_%s\n", guard.digits, guard.digits);
    }
    print_line_mark(out, 1, source->name);
    int number = 1;
    for (const char *line = start; *line && e->fits; line = next_line(line), number++) {
        size_t length = strcspn(line, "\n");
        length -= length && line[length - 1] == '\r';
        note_users_line(e, source, line, length);
        bool was_in_comment = in_comment;
        in_comment = ends_in_comment(line, line + length, in_comment);
        if (!was_in_comment && expand_include(e, source, line, depth)) {
            print_line_mark(out, number + !in_comment, source->name);
            if (in_comment) text_print(out, "/*\n");
            continue;
        }
        bool ends_branch = !was_in_comment && follow_branches(e, line);
        const char *definition = was_in_comment ? NULL : source_directive(line, "define");
        if (definition && note_header_macro(e, definition)) print_line_mark(out, number, source->name);
        bool stands_alone = !was_in_comment && !in_comment && length && line[length - 1] != '\\' && !is_library(source);
        if (stands_alone && print_unroll(out, source, number, line, length)) continue;
        bool from_toolkit = stands_alone && source_directive(line, "include");
        if (from_toolkit) {
            text_print(out, BEFORE_TOOLKIT_HEADER);
            print_line_mark(out, number, source->name);
        }
        if (was_in_comment || !is_pragma_once(line)) print_line(e, source, line, line + length);
        text_print(out, "\n%s", from_toolkit ? AFTER_TOOLKIT_HEADER : "");
        /* A mark inside a skipped branch has no effect, so count afresh after each branch. */
        if (from_toolkit || (stands_alone && ends_branch)) print_line_mark(out, number + 1, source->name);
    }
    if (once) text_print(out, "#endif\n");
    e->fits &= out->size <= LARGEST_SOURCE;
}

/* `known` is what an earlier pass found of the source's needs, or NULL. */
static void expand_whole(expansion *e, const included *source, const library_use *known) {
    const char *names[MOST_STAND_INS];
    size_t count = known ? library_prelude(e->arena, e->search->templates, known, names) : 0;
    if (count) text_print(&e->out, BEFORE_TOOLKIT_HEADER);
    for (size_t i = 0; i < count; i++) expand_stand_in(e, names[i]);
    if (count) text_print(&e->out, AFTER_TOOLKIT_HEADER);
    for (const char *flag = e->search->flags; flag && *flag; flag = next_line(flag))
        if (strncmp(flag, "-D", 2) == 0) note_header_macro(e, flag + 2);
    expand(e, source, 0);
}

static void free_expansion(expansion *e) {
    text_free(&e->out);
    text_free(&e->use.code);
    text_free(&e->offered.stand_ins);
    text_free(&e->offered.others);
    text_free(&e->offered_files);
}

/* Expands with the stand-ins that the user's code needs, and once more if it declares one of the names that it gets. */
static void expand_for_code(expansion *e, const included *source, const library_use *known) {
    expansion again = *e;
    expand_whole(e, source, known);
    again.own_names = find_own_names(e->arena, known, e->search->flags, &e->offered);
    if (!*again.own_names) return;
    free_expansion(e);
    *e = again;
    expand_whole(e, source, known);
}

const char *inline_includes(loader *load, const include_search *search, const char *name, position at) {
    expansion first = {.arena = load->arena, .search = search, .own_lines = search->own_lines, .fits = true};
    included source = {0};
    errno = ENOENT;
    if (!open_in(&first, name, !search->spec_path, &source))
        refuse(load, at, "cannot read %s: %s",
               search->spec_path ? path_beside(load->arena, search->spec_path, name) : name, strerror(errno));
    if (strlen(source.file->text) != source.file->size) refuse(load, at, "%s is not UTF-8 text", name);
    expand_whole(&first, &source, NULL);
    expansion last = {.arena = load->arena, .search = search, .fits = true};
    last.whole_code = text_string(&first.use.code);
    bool needs_more = first.fits && first.use.code.size;
    if (needs_more) expand_for_code(&last, &source, &first.use);
    const char *expanded = text_keep(needs_more ? &last.out : &first.out, load->arena);
    free_expansion(&first);
    free_expansion(&last);
    if (!first.fits || !last.fits)
        refuse(load, at, "with its includes, %s exceeds %d MiB, %d levels or %d inclusions", name, LARGEST_SOURCE >> 20,
               MAX_NESTING, MOST_INCLUSIONS);
    return expanded;
}

bool source_may_use(const spec_t *spec, const strategy *owner, const char *name) {
    /* Token pasting can build the name, and no search of the text would find it. */
    return source_mentions(owner->source, name) || source_mentions(owner->flags, name) ||
           (!spec->family && strstr(owner->source, "##"));
}
