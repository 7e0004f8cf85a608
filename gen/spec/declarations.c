#include "gen/spec/declarations.h"

#include <string.h>

#include "gen/base/identifiers.h"

typedef struct scan {
    atrt_arena *arena;
    const token_list *all;
    const char *user;
    size_t inner_end;                            /* of the brackets at file scope that were opened last */
    token_span template_parameters, enumerators; /* the last of each */
    declaration_kind enumerator_kind;
    bool in_typedef, in_initialiser; /* of a statement at file scope */
} scan;

/* Two words in a row are a type and a new name, unless the first is one of these. */
static bool follows_type(const token_list *all, size_t index) {
    static const char others[] = " return case else do goto throw new delete sizeof operator namespace using const"
                                 " volatile public protected private virtual and or not xor bitand bitor compl ";
    const token *before = token_at(all, index - 1);
    return before->is_word && !is_one_of(before->text, others) && strcmp(before->text, all->items[index].text) != 0;
}

static bool is_declarator(const token_list *all, size_t index) {
    if (token_in(all, index + 1, " = ")) return !token_in(all, index - 1, " . -> :: ");
    if (token_in(all, index - 1, " , ")) return !all->items[index].in_macro && token_in(all, index + 1, " ; { ");
    return follows_type(all, index) && token_in(all, index + 1, " ; , [ { ( ) > : ");
}

static bool is_template_parameter(const scan *s, const char *name) {
    for (size_t i = s->template_parameters.first; i < s->template_parameters.end; i++)
        if (strcmp(s->all->items[i].text, name) == 0) return !is_keyword(name);
    return false;
}

/* Whether each parameter is like `T a` or `const T &a`. */
static bool takes_any_types(const scan *s, token_span parameters) {
    for (size_t i = parameters.first; i < parameters.end; i++) {
        if (i > parameters.first && !token_in(s->all, i - 1, " , ")) continue;
        if (!is_template_parameter(s, token_at(s->all, i + token_in(s->all, i, " const "))->text)) return false;
    }
    return parameters.end > parameters.first;
}

/* As in `typedef f32 (*Op)(f32)`, where the brackets hold no parameters. */
static bool is_type_before_brackets(const token_list *all, size_t index) {
    return token_in(all, index + 2, " * & ") ||
           token_in(all, index - 1,
                    " typedef static extern inline constexpr INLINE __device__ __constant__ __shared__ ");
}

/* `struct NAME;` may announce the header's type, which it is unless a body follows somewhere. */
static bool announces_other_type(const token_list *all, size_t index) {
    static const char keys[] = " struct class union ";
    if (!token_in(all, index - 1, keys) || !token_in(all, index + 1, " ; ")) return false;
    for (size_t i = index + 1; i < all->count; i++)
        if (strcmp(all->items[i].text, all->items[index].text) == 0 && token_in(all, i + 1, " { : ")) return false;
    return true;
}

/* At file scope, what is not an initialiser is a declaration, so `*` and `,` are no operators there. */
static declaration_kind kind_at_file_scope(const scan *s, size_t index) {
    const token_list *all = s->all;
    if (s->in_initialiser)
        return token_in(all, index - 1, " , ") && is_declarator(all, index) ? DECLARED_GLOBAL : NOT_DECLARED;
    if (token_in(all, index + 1, " ( ")) {
        if (!follows_type(all, index) && !token_in(all, index - 1, " * & > ")) return NOT_DECLARED;
        if (is_type_before_brackets(all, index)) return NOT_DECLARED;
        return takes_any_types(s, token_inside(all, index + 1)) ? DECLARED_GENERIC : DECLARED_FUNCTION;
    }
    if (announces_other_type(all, index)) return NOT_DECLARED;
    if (token_in(all, index - 1, " , ") && token_in(all, index + 1, " { ")) return NOT_DECLARED; /* a base class */
    bool is_listed = token_in(all, index - 1, " * & > , } ") && token_in(all, index + 1, " ; , [ ");
    bool follows_attribute = token_in(all, index - 1, " ) ") && token_in(all, index + 1, " { ");
    return is_listed || follows_attribute || is_declarator(all, index) ? DECLARED_GLOBAL : NOT_DECLARED;
}

static declaration_kind kind_of(const scan *s, size_t index) {
    const token_list *all = s->all;
    bool in_enum = index >= s->enumerators.first && index < s->enumerators.end;
    if (in_enum && token_in(all, index - 1, " { , ; ") && token_in(all, index + 1, " , } = ; "))
        return s->enumerator_kind;
    /* A macro may be used in any scope. The stand-ins have their lists of typedefs in macros. */
    if (index >= s->inner_end && (!all->items[index].in_macro || s->in_typedef)) return kind_at_file_scope(s, index);
    return is_declarator(all, index) ? DECLARED_LOCAL : NOT_DECLARED;
}

static void enter_enum(scan *s, size_t index) {
    size_t open = index + 1;
    while (token_at(s->all, open)->is_word || token_in(s->all, open, " : :: ")) open++;
    if (!token_in(s->all, open, " { ")) return;
    bool is_scoped = index < s->inner_end || token_in(s->all, index + 1, " class struct ");
    s->enumerators = token_inside(s->all, open);
    s->enumerator_kind = is_scoped ? DECLARED_LOCAL : DECLARED_GLOBAL;
}

/* The tokens have no strings, so `extern "C" {` is `extern {`. */
static bool opens_scope(const scan *s, size_t index) {
    const token_list *all = s->all;
    if (token_in(all, index, " < ")) return !s->in_initialiser && !token_in(all, index - 1, " operator ");
    if (!token_in(all, index, " { ")) return token_in(all, index, " ( [ ");
    if (!token_in(all, index - 2, " namespace ")) return !token_in(all, index - 1, " namespace extern ");
    return !source_mentions(s->user, arena_print(s->arena, "using namespace %s", all->items[index - 1].text));
}

static void follow_file_scope(scan *s, size_t index) {
    if (opens_scope(s, index)) s->inner_end = token_closing(s->all, index);
    if (token_in(s->all, index, " template ")) s->template_parameters = token_inside(s->all, index + 1);
    if (token_in(s->all, index, " ; } ")) s->template_parameters = (token_span){0};
    if (token_in(s->all, index, " typedef ")) s->in_typedef = true;
    if (token_in(s->all, index, " = ") && !token_in(s->all, index - 1, " operator ")) s->in_initialiser = true;
    if (token_in(s->all, index, " ; ")) s->in_typedef = s->in_initialiser = false;
}

const declaration_kind *find_declarations(atrt_arena *arena, const token_list *all, const char *user) {
    declaration_kind *kinds = arena_array(arena, all->count, sizeof *kinds);
    scan s = {.arena = arena, .all = all, .user = user};
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].in_condition) continue;
        if (all->items[i].is_word && !is_keyword(all->items[i].text)) kinds[i] = kind_of(&s, i);
        if (i >= s.enumerators.end && token_in(all, i, " enum ")) enter_enum(&s, i);
        if (i >= s.inner_end) follow_file_scope(&s, i);
    }
    return kinds;
}
