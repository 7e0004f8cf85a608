/* One spec's night: its stored winners are checked and timed again, and then challenged. */
#ifndef RETUNE_RETUNE_H
#define RETUNE_RETUNE_H

#include "tuner/tuning.h"

enum { YARDSTICKS = 2 };

typedef struct night {
    tuning tuned;
    int64_t conditions_id;       /* of no shape; the yardsticks are filed there */
    double usual_us[YARDSTICKS]; /* on this GPU when it is calm */
    double slowdown;             /* of the latest reading against that; at least 1 */
    bool regressed, withdrew;
} night;

/* night.c: MISSING when the GPU is busy or throttled. `tonight` says what was found even after a failure. */
outcome retune_on_gpu(session *run, night *tonight);

/* checkup.c: checks and times a shape's stored winner, and withdraws a wrong one. *defends is cleared when it has no
 * claim to stay: it is wrong, or the spec no longer makes it. */
outcome check_up(night *tonight, contest *held, const ledger *book, bool *defends);

bool variants_are_equal(const variant *a, const variant *b);

/* calm.c: both give MISSING when the GPU is slower than on earlier nights. The first also stores its reading. */
outcome calm_begin(night *tonight);
outcome calm_confirm(night *tonight);

/* calm.c: waits until no other retuning has the GPU. Closing the descriptor ends the turn. */
outcome take_turn(const gpu_link *link, int *descriptor);

#endif
