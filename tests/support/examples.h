/* The applications in runtime/examples, built as a user would: from a copy of the folder, with its own Makefile. */
#ifndef TESTS_EXAMPLES_H
#define TESTS_EXAMPLES_H

#include "tests/support/support.h"

/* Whether a C program can include and link the CUDA runtime from where the Makefiles look. */
bool has_cuda_runtime(void);

#define NEED_CUDA_RUNTIME()                                                                                            \
    do {                                                                                                               \
        if (!has_cuda_runtime()) SKIP_BECAUSE("the CUDA runtime's headers or library are missing");                    \
    } while (0)

/* Copies the example here, and makes the targets with warnings as errors. "" makes the program. */
result make_example(const char *name, const char *tune_flags, const char *targets);

#endif
