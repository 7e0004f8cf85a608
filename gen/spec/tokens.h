/* The tokens and the macros of a CUDA source, without compiling it. */
#ifndef GEN_SPEC_TOKENS_H
#define GEN_SPEC_TOKENS_H

#include "gen/spec/spec.h"

typedef enum reach { NOT_REACHED, REACHED_BY_OTHERS, REACHED_BY_TUNED } reach;

typedef struct token {
    const char *text; /* "" past either end */
    position at;
    bool is_word;
    bool in_condition; /* of an #if */
    bool in_macro;     /* the body of a #define */
    bool is_inactive;  /* in a branch that is skipped unless a knob or a flag says otherwise */
    size_t branch;     /* the innermost #if that holds it, or whose condition it is in, from 1; 0 outside any */
    reach reached;     /* by device code; see mark_reach */
} token;

typedef struct definition {
    const char *name, *value;
    position at;
    bool is_default; /* under #ifndef of its own name */
    bool is_inactive;
    size_t first, end; /* its tokens */
} definition;

/* The tokens from `first` up to `end`. */
typedef struct token_span {
    size_t first, end;
} token_span;

/* An include that is left to the compiler. */
typedef struct open_header {
    const char *name;
    position at;
    bool is_quoted;
} open_header;

typedef struct token_list {
    token *items; /* without comments, strings, skipped branches and the directives' own words */
    definition *definitions;
    const char **switches;  /* names that are tested with #ifdef or defined() */
    size_t *outer_branches; /* for each #if, the one that holds it */
    open_header *headers;
    size_t count, definition_count, switch_count, branch_count, header_count;
} token_list;

/* The arrays are in the arena. */
token_list tokens_read(atrt_arena *arena, const char *source, const char *beside);
const token *token_at(const token_list *all, size_t index) NEVER_NULL;
/* Whether the token is one of `words`, which has a space on both sides of each. */
bool token_in(const token_list *all, size_t index, const char *words);
/* The partner of the bracket at `open`, or the end of the list. */
size_t token_closing(const token_list *all, size_t open);
size_t token_opening(const token_list *all, size_t close, const char *opener);
token_span token_inside(const token_list *all, size_t open);
/* Cuts a list at its commas, and keeps the first `most` items. Returns how many it has. */
size_t token_split(const token_list *all, token_span list, token_span *items, size_t most);
const char *token_spelling(atrt_arena *arena, const token_list *all, token_span span);
/* One that is not inactive, if there is one. */
const definition *definition_of(const token_list *all, const char *name);
/* Empty for a macro of a stand-in. */
token_span definition_body(const definition *macro);

#endif
