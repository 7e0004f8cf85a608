/* Queues a rank's plan. NCCL's work goes on the caller's stream, and the interior meanwhile on a second one, which
 * forks from the caller's and joins it again. The ends of the slice follow the join. */
#ifndef ATRT_LAUNCH_ACROSS_H
#define ATRT_LAUNCH_ACROSS_H

#include "runtime/cuda/nccl.h"
#include "runtime/launch/context.h"
#include "runtime/table/rank_plan.h"

/* The lane must have the plan's memory, and two streams if the plan overlaps. */
atrt_status atrt_across_run(const atrt_rank_plan *plan, const atrt_communicator *communicator,
                            const atrt_module *module, const atrt_lane *lane);

#endif
