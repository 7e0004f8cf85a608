// The spec's body as a function. Its arguments travel under other names, so that they cannot clash with a kernel's.
#pragma once
#include "common/convert.cuh"

#define BUFFER_PARAM(T, name) , const T *__restrict__ spec_##name
#define SCALAR_PARAM(T, name) , T spec_##name
#define PASS_ON(T, name) , spec_##name
#define NAME_BUFFER(T, name) const Reader<T> name{spec_##name};
#define NAME_SCALAR(T, name) const Wide<T> name = widen(spec_##name);
#define SPEC_PARAMS SPEC_ARGS(BUFFER_PARAM, , , SCALAR_PARAM)
#define SPEC_VALUES SPEC_ARGS(PASS_ON, , , PASS_ON)

// at(dy, dx) gives a neighbour. The cell (row, col) is always inside the grid.
template <class Value, class Neighbours>
INLINE Value run_body(const Neighbours &at, const i64 rows, const i64 cols, const i64 row, const i64 col SPEC_PARAMS) {
    SPEC_ARGS(NAME_BUFFER, , , NAME_SCALAR)
    Value out = 0;
    {
#include "spec/body"
    }
    return out;
}
