/* Running a recipe on a test's own stand-ins for the driver's functions. */
#ifndef TESTS_SUPPORT_RECIPES_H
#define TESTS_SUPPORT_RECIPES_H

#include "runtime/cuda/driver.h"
#include "runtime/table/program.h"

/* Makes these functions the driver, which calls itself CUDA 12.6. */
void use_driver(atrt_driver functions);

/* `records` is a table with one variant and no target. Free the program's arena whether or not this succeeds. */
atrt_status parse_recipe(atrt_program *program, uint32_t table_format, const char *records);

#endif
