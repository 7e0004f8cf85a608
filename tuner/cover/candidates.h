/* The kernels that compete for the shapes that were not tuned, with their times on the probes. */
#ifndef TUNER_COVER_CANDIDATES_H
#define TUNER_COVER_CANDIDATES_H

#include "tuner/store/coverings.h"
#include "tuner/tuning/probes.h"
#include "tuner/tuning/tune_parts.h"

typedef struct cover_candidate {
    config chosen;
    compilation *job; /* while it compiles */
    variant code;     /* without a cubin until then, and once it has failed */
    size_t home;      /* the probe that it was proposed for */
    bool is_shipped;  /* as a winner, a winner's relaxed form or the general kernel */
    bool is_checked;  /* against the reference, on some shape */
    bool is_chosen;
    bool *was_offered; /* by probe: it has been sent to be timed there */
    double *us;        /* by probe; 0 where it has no time */
    double *slowdown;  /* by probe where it is timed: of its cost at half the clock, up to a limit */
} cover_candidate;

typedef struct cover_run {
    tuning tuned;
    int64_t conditions_id; /* of no shape; a covering kernel's failure is filed there */
    probe_list probes;
    cover_candidate *candidates;
    size_t count;
    const probe *in_worker; /* whose problem the worker has been given last, or NULL */
    bool times_all_probes;  /* with the chosen kernels */
    bool times_baseline;    /* which serves to aim the proposals */
    double deadline;        /* for adding candidates; 0 without a budget */
    unsigned short random[3];
    struct probe_proposals *proposals; /* by probe; to be freed */
    size_t turn;                       /* the next probe to get proposals for no other reason */
} cover_run;

/* candidates.c */
/* NULL when the configuration is a candidate already, or has failed. */
cover_candidate *candidate_add(cover_run *run, const config *chosen);
cover_candidate *candidate_find(const cover_run *run, const config *chosen);
/* The first probe that the configuration admits, or their count. */
size_t candidate_first_probe(const cover_run *run, const config *chosen);
/* Adds it, and starts compiling it. */
void candidate_propose(cover_run *run, const config *chosen, size_t home);
/* Waits for the compiler, and checks on one shape each candidate that no trial has. */
outcome candidates_settle(cover_run *run);
/* Checks a kernel on the probe, or on a smaller one where the reference would be slow; with `fully`, also over repeated
 * runs and on the edge shapes. One that fails is recorded, and loses its cubin. */
outcome candidate_verify(cover_run *run, cover_candidate *candidate, size_t probe_index, bool fully, reply *failure);
/* Records the failure, and takes away the kernel's cubin and times. */
outcome candidate_reject(cover_run *run, cover_candidate *candidate, const reply *failure);
void candidates_destroy(cover_run *run);

/* probing.c: times what has not been timed yet: every candidate on the screening probes, and the chosen ones on all. */
outcome candidates_time(cover_run *run);
/* A kernel whose tiles fit few shapes may fit none of the screening probes. So this times, on each probe, a few more
 * whose cost promises to beat the fastest there. */
outcome candidates_challenge(cover_run *run);
/* Its measured time over its cost, as a geometric mean of the probes where it is timed; 0 when there is none. */
double candidate_time_over_cost(const cover_run *run, const cover_candidate *candidate);
/* The fastest on a probe, or NULL. */
const cover_candidate *candidates_best(const cover_run *run, size_t probe_index);
/* The baseline's time on a probe over the fastest candidate's; 0 when either is unknown. */
double candidates_lead(const cover_run *run, size_t probe_index);
/* A probe is too brief to meet the power limit, and kernels that wait for memory all tie on it. In a long run the clock
 * falls, and then those with little time to spare fall behind. This is a factor on a candidate's time, from 1 to 1.14,
 * that settles such ties. */
double candidate_caution(const cover_run *run, const cover_candidate *candidate, size_t probe_index);

/* proposals.c: the runners-up of the tuned shapes' searches; and new configurations for `count` probes. */
outcome propose_runners_up(cover_run *run, int64_t conditions_id);
/* The default's relaxed form, if some probe has only the general kernel. Winners often need round sizes, and the
 * general kernel may be a hundred times slower. */
void propose_fallback(cover_run *run);
/* The forms of the chosen kernels that differ only in how they are launched, and so need no compiling. */
void propose_other_launches(cover_run *run);
void propose_for_probes(cover_run *run, size_t count);

/* fitting.c: a chosen candidate as the store keeps it. */
covering covering_fit(atrt_arena *arena, const cover_run *run, const cover_candidate *candidate);

#endif
