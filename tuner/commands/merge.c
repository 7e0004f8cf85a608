#include "tuner/store/merge.h"
#include "tuner/commands/commands.h"

static outcome merge_each(store *results, const settings *given) {
    for (size_t i = 0; i < given->operand_count; i++) {
        merge_counts added;
        TRY(store_merge(results, given->operands[i], &added));
        say("%s: %lld new trials, %lld new promotions", given->operands[i], (long long)added.trials,
            (long long)added.promotions);
    }
    return DONE;
}

static outcome run_merge(const settings *given) {
    outcome result = DONE;
    for (size_t i = 0; i < given->operand_count; i++)
        if (store_check_input(given->operands[i]) != DONE) result = FAILED;
    if (result != DONE) return complain(result, "nothing was merged into %s", given->db);
    store *results;
    TRY(store_open(&results, given->db, true));
    result = merge_each(results, given);
    store_close(results);
    return result;
}

const command merge_command = {
    .name = "merge",
    .summary = "Add the results of other stores to the one named by --db",
    .required = " db ",
    .options = "",
    .operand = "STORE...",
    .examples = "  autotune merge orin.db server.db --db fleet.db\n"
                "  autotune emit --spec matmul.yaml --db fleet.db --measure\n",
    .run = run_merge,
};
