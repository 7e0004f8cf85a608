/* Which of a source's tokens declare a name, as far as the tokens around each can tell. */
#ifndef GEN_SPEC_DECLARATIONS_H
#define GEN_SPEC_DECLARATIONS_H

#include "gen/spec/tokens.h"

typedef enum declaration_kind {
    NOT_DECLARED,
    DECLARED_LOCAL,    /* in a function, a class, a list of parameters or a namespace of its own */
    DECLARED_FUNCTION, /* at file scope */
    DECLARED_GENERIC,  /* a function template at file scope that takes arguments of any type */
    DECLARED_GLOBAL    /* a type, a variable or an enumerator at file scope */
} declaration_kind;

/* One for each token. A namespace counts as file scope if it has no name, or if `user` has `using namespace` for it. */
const declaration_kind *find_declarations(atrt_arena *arena, const token_list *all, const char *user);

#endif
