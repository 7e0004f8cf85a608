/* Templates gain names with each release, and a source that declares one of them itself must outlive that. */
#ifndef GEN_SPEC_OWN_NAMES_H
#define GEN_SPEC_OWN_NAMES_H

#include "gen/spec/library.h"

/* The text of the templates from which a user's code gets names. */
typedef struct offered_code {
    text stand_ins, others;
} offered_code;

/* The offered names that the user's code declares too, in a way that would clash. The templates must give those up.
 * Each has a space on both sides; "" when there is none. `flags` are the compiler's, one a line, or NULL. */
const char *find_own_names(atrt_arena *arena, const library_use *use, const char *flags, const offered_code *offered);

#endif
