#include "tuner/roofline.h"

#include <math.h>

#include "gen/formula.h"

outcome ceilings_measure(gpu_link *link, ceilings *roof) {
    message asked = request_start((request){.kind = ASK_CEILINGS});
    reply answer;
    TRY(gpu_ask(link, &asked, &answer));
    if (answer.verdict != VERDICT_OK) return complain(FAILED, "cannot measure the GPU's ceilings: %s", answer.detail);
    *roof = (ceilings){answer.copy_gb_s, answer.fma_gflop_s};
    return DONE;
}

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
