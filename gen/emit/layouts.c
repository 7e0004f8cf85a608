#include "gen/emit/layouts.h"

#include <string.h>

#include "gen/base/identifiers.h"
#include "gen/spec/formula.h"
#include "gen/spec/tensor.h"

/* A formula of the dimensions as C++. Only `**` and `//` are spelled differently there. */
static void print_size(text *out, const spec_t *spec, const atrt_expr *expr) {
    const char *spelling = atrt_spellings[expr->op].text;
    if (expr->op == ATRT_SLOT) {
        text_print(out, "i64(sizes.%s)", spec->dims[expr->value - ATRT_SLOT_DIMS]);
        return;
    }
    if (expr->op == ATRT_NUMBER) {
        text_print(out, "i64(%lld)", (long long)expr->value);
        return;
    }
    bool is_call = expr->op >= ATRT_POWER || expr->op == ATRT_FLOOR_DIVIDE;
    if (expr->op == ATRT_POWER) spelling = "power";
    if (expr->op == ATRT_FLOOR_DIVIDE) spelling = "floor";
    if (is_call) text_print(out, "size_%s(", spelling);
    else text_print(out, "i64(%s", expr->operands[1] ? "" : spelling);
    for (int i = 0; i < 3 && expr->operands[i]; i++) {
        if (i && expr->op == ATRT_CHOOSE) text_print(out, i == 1 ? " ? " : " : ");
        else if (i) text_print(out, " %s ", is_call ? "," : spelling);
        print_size(out, spec, expr->operands[i]);
    }
    text_print(out, ")");
}

/* Without `strides` it is a product of the axes' names, which spares a kernel the formulas of derived ones. */
static void print_stride(text *out, const spec_t *spec, const argument *arg, const char *name) {
    text_print(out, ", 0");
    for (size_t i = 0; i < arg->rank; i++) {
        if (!arg->axes[i].name || strcmp(arg->axes[i].name, name) != 0) continue;
        text_print(out, " + ");
        if (arg->has_strides) print_size(out, spec, arg->axes[i].stride);
        else text_print(out, "i64(1)");
        for (size_t k = i + 1; !arg->has_strides && k < arg->rank; k++)
            if (arg->axes[k].name) text_print(out, " * sizes.%s", arg->axes[k].name);
    }
}

static void define_loops(text *out, atrt_arena *arena, const spec_t *spec, const place_t *place) {
    uint32_t reduced = 0;
    text_print(out, "#define SPEC_DIMS(spec_dim)");
    for (size_t i = 0; i < spec->dim_count; i++) text_print(out, "%s spec_dim(%s)", i ? "," : "", spec->dims[i]);
    text_print(out, "\n#define SPEC_EXTENTS");
    for (size_t i = 0; i < place->rank; i++) {
        text_print(out, i ? ", " : " ");
        print_size(out, spec, expr_fold(arena, place->axes[i].extent, &(bindings){{0}}));
        reduced |= (uint32_t)place->axes[i].is_reduced << i;
    }
    text_print(out, "\n#define SPEC_HAS_DIMS %d\n#define SPEC_REDUCED_AXES %uu\n", spec->has_own_dims, reduced);
    text_print(out, "#define SPEC_INNER_AXIS %d\n#define SPEC_CROSS_AXIS (%d)\n", place->inner, place->cross);
}

void define_layouts(text *out, atrt_arena *arena, const spec_t *spec, const strategy *owner, const char *renamed) {
    /* The reference goes by the axes as written, so that it also checks how they were joined. */
    const place_t *place = owner == spec->reference.strategy ? &spec->place : &spec->loops;
    if (place->rank == 0) return;
    text_print(out, "#define SPEC_PLACE(spec_axis)");
    for (size_t i = 0; i < place->rank; i++) text_print(out, " spec_axis(%s)", place->axes[i].name);
    text_print(out, "\n#define SPEC_LAYOUTS(spec_layout)");
    for (const argument *arg = spec->args + spec->family_arg_count; arg < spec->args + spec->arg_count; arg++) {
        if (!arg->size.expr) continue;
        tensor_access access = access_of(arg, place);
        text_print(out, " spec_layout(%s, %d, %uu, %d, %d", with_private_names(arena, arg->name, renamed),
                   arg->is_shaped, access.axes, access.unit, access.next);
        for (size_t i = 0; i < place->rank; i++) print_stride(out, spec, arg, place->axes[i].name);
        text_print(out, ")");
    }
    text_print(out, "\n");
    if (spec->takes_dims) define_loops(out, arena, spec, place);
}
