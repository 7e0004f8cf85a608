#include "tuner/roofline.h"

#include <math.h>

#include "gen/formula.h"

static outcome ask_ceilings(gpu_link *link, ceilings *roof, bool required) {
    message asked = request_start((request){.kind = ASK_CEILINGS});
    reply answer;
    *roof = (ceilings){0};
    TRY(gpu_ask(link, &asked, &answer));
    if (answer.verdict == VERDICT_OK) *roof = (ceilings){answer.copy_gb_s, answer.fma_gflop_s};
    else if (required) return complain(FAILED, "cannot measure the GPU's ceilings: %s", answer.detail);
    else warn("cannot measure the GPU's copy bandwidth: %s", answer.detail);
    return DONE;
}

outcome ceilings_measure(gpu_link *link, ceilings *roof) { return ask_ceilings(link, roof, true); }

outcome ceilings_try(gpu_link *link, ceilings *roof) { return ask_ceilings(link, roof, false); }

bool is_held_against_copy(const spec *job) { return job->family && !job->baseline && !job->split.on_host; }

workload workload_of(const spec *job, const int64_t *dims) {
    bindings known = bind_values(NULL, NULL, dims);
    int64_t touched = 0;
    for (const argument *arg = job->args; arg < job->args + job->arg_count; arg++)
        touched += formula_value(&arg->size, &known, 0) * types[arg->type].bytes * (arg->role == ROLE_INOUT ? 2 : 1);
    return (workload){(double)formula_value(&job->operations, &known, 0),
                      (double)formula_value(&job->bytes, &known, touched)};
}

double roofline_us(const ceilings *roof, workload work) {
    return fmax(work.operations / roof->fma_gflop_s, work.bytes / roof->copy_gb_s) / 1e3;
}
