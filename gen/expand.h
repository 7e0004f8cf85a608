/* From a configuration to what NVRTC compiles. */
#ifndef GEN_EXPAND_H
#define GEN_EXPAND_H

#include "gen/spec.h"
#include "runtime/nvrtc.h"

/* Whether a knob or a derived value can change what the strategy compiles to. */
bool source_may_use(const spec *job, const strategy *owner, const char *name);

/* The strategy's source under a #define for each knob, option and derived value that it mentions. A knob that only
 * shapes the launch is left out, so that its values share one cubin. The names are the kernel of each launch step in
 * order, then the symbols. Everything is allocated from the arena. */
atrt_source expand_source(atrt_arena *arena, const spec *job, const config *chosen, const device *gpu);

#endif
