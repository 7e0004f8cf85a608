/* The macros from which templates/common/place.cuh learns the place, and how the spec's arguments lie in it. */
#ifndef GEN_EMIT_LAYOUTS_H
#define GEN_EMIT_LAYOUTS_H

#include "gen/spec/spec.h"

/* Nothing for a family that has no place. `renamed` lists the arguments that go by a private name. */
void define_layouts(text *out, atrt_arena *arena, const spec_t *spec, const strategy *owner, const char *renamed);

#endif
