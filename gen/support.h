/* What a spec can do on a given GPU. */
#ifndef GEN_SUPPORT_H
#define GEN_SUPPORT_H

#include "gen/spec.h"

/* False with a diagnostic that names the alternatives, when the GPU lacks a type or every strategy that was asked for.
 */
bool spec_suits(const spec *job, const device *gpu, diagnostic *error);

/* The first of the family's general kernels that the GPU can run. NULL for an own kernel. */
const config *spec_general(const spec *job, const device *gpu);

/* Whether it has code that only a compiler can check: a source file, or a snippet. */
bool spec_has_own_code(const spec *job);

#endif
