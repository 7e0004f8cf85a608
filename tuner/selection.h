/* What goes into a header: the store's promotions for each device, with estimates for the shapes that have none. */
#ifndef TUNER_SELECTION_H
#define TUNER_SELECTION_H

#include "tuner/session.h"

typedef struct device_selection {
    device gpu;
    promotion *promotions; /* an estimate has no figures */
    size_t count;
    double total, valid; /* of its space */
} device_selection;

typedef struct selection {
    device_selection *devices;
    size_t count;
    size_t lead; /* the one that the report is about: this GPU, else the first asked for */
} selection;

/* Adds an architecture: each of its devices in the store, and a board to estimate for when there is none or --profile
 * asks. With `measured_here`, the session's GPU has just been tuned, and nothing is estimated. */
outcome selection_add(selection *chosen, session *run, int arch, bool measured_here);
void selection_destroy(selection *chosen);

/* The winner for a shape, or NULL. */
const promotion *selection_winner(const device_selection *of, const int64_t *dims);

/* estimate.c: adds the cost model's choice, among variants that compile without spills and have not failed on a GPU,
 * for each shape that has no winner, and the general kernel if that is missing. */
outcome selection_estimate(device_selection *of, session *run, const space *built);

#endif
