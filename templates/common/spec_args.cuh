// The arguments that a spec adds, for families whose `body` sees one element of each buffer. Outside the body each name
// has the suffix _arg, so that it cannot clash with a template's.
#pragma once
#include "common/convert.cuh"

#define ARG_IGNORED(type, name)

// What follows a kernel's own parameters.
#define PARAMETER_IN(type, name) , const type *name##_arg
#define PARAMETER_OUT(type, name) , type *name##_arg
#define PARAMETER_SCALAR(type, name) , type name##_arg
#define SPEC_PARAMETERS SPEC_ARGS(PARAMETER_IN, PARAMETER_OUT, PARAMETER_OUT, PARAMETER_SCALAR)

// What passes them on to a function that takes SPEC_PARAMETERS.
#define FORWARD_ARG(type, name) , name##_arg
#define SPEC_FORWARDED SPEC_ARGS(FORWARD_ARG, FORWARD_ARG, FORWARD_ARG, FORWARD_ARG)

// What follows the first parameter of the function that holds the body.
#define VARIABLE_IN(type, name) , Wide<::type> name
#define VARIABLE_OUT(type, name) , Wide<::type> &name
#define SPEC_VARIABLES SPEC_ARGS(VARIABLE_IN, VARIABLE_OUT, VARIABLE_OUT, VARIABLE_IN)
