/* What a spec may say, but probably does not mean. These are warnings, since such a spec can still be tuned. */
#ifndef GEN_DOUBTS_H
#define GEN_DOUBTS_H

#include "gen/space.h"

/* Each adds to the spec's doubts, of which there is at most one for a place. */

/* A '^' that looks like a power. */
void doubt_formula(spec *job, const formula *read);

/* Knobs, values, constraints and a default that have no effect on this space. */
void doubt_space(spec *job, const space *built);

#endif
