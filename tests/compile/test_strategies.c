/* Every strategy compiles with the real NVRTC, and its launches fit its kernels: with THOROUGH, for every shipped spec.
 * COMPILE_PICKS=50 makes this a sweep, for after a change to a template. COMPILE_ARCHS="72 87" takes those
 * architectures in the place of Orin's and Hopper's. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gen/emit/source.h"
#include "gen/emit/variant.h"
#include "gen/read/load.h"
#include "gen/space/space.h"
#include "gen/spec/config.h"
#include "gen/spec/device_support.h"
#include "gen/spec/identity.h"
#include "runtime/base/library.h"
#include "tests/support/support.h"

enum { ORIN = 87, HOPPER = 90, FIRST_WITH_FP8 = 89, MOST_ARCHS = 16 };

static atrt_nvrtc nvrtc;

/* False when an own kernel turns the configuration down with #error. Any other failure fails the test. */
static bool compiles(const spec_t *spec, const config *chosen, const device *gpu) {
    atrt_arena arena = {0};
    atrt_source source = expand_source(&arena, spec, chosen, gpu);
    atrt_build *build = atrt_cache_read(atrt_nvrtc_key(&nvrtc, &source));
    if (!build) assert_int_equal(atrt_nvrtc_compile(&nvrtc, &source, &build), ATRT_OK);
    variant made;
    diagnostic error;
    variant_outcome outcome = variant_create(&made, spec, chosen, gpu, nvrtc.version, build, &error);
    text label = {0};
    config_print(&label, spec, chosen);
    bool declines = outcome != VARIANT_MADE && !spec->family && strstr(error.message, "#error directive");
    if (outcome != VARIANT_MADE && !declines)
        fprintf(stderr, "%s for %s, %s:\n%s\n", spec->name, source.arch, label.bytes, error.message);
    text_free(&label);
    variant_destroy(&made);
    free(build);
    atrt_arena_free(&arena);
    assert_true(outcome == VARIANT_MADE || declines);
    return !declines;
}

/* Whether `kind` is in `seen`, which it is afterwards. */
static bool has_seen(text *seen, const char *kind) {
    bool is_seen = strstr(text_string(seen), kind);
    text_print(seen, "%s", kind);
    return is_seen;
}

/* Without THOROUGH, a family's strategy is compiled once, for the first spec and architecture that have it. */
static bool was_compiled(const spec_t *spec, const strategy *owner) {
    static text seen;
    if (!spec->family || is_thorough() || getenv("COMPILE_PICKS") || getenv("COMPILE_ARCHS")) return false;
    return has_seen(&seen, format("(%s %s)", spec->family, owner->name));
}

/* Seeded picks, which differ by architecture. A strategy's points are next to each other in the space. */
static void compile_sample(const spec_t *spec, const space_t *space, int picks) {
    unsigned short seed[3] = {(unsigned short)space->gpu.arch, 1, 2};
    for (size_t first = 0, end = 0; first < space->count; first = end) {
        const strategy *owner = space_config(space, first).strategy;
        for (end = first + 1; end < space->count && space_config(space, end).strategy == owner;) end++;
        if (was_compiled(spec, owner)) continue;
        for (int made = 0, tries = 0; made < picks; tries++) {
            assert_true(tries < 20 * picks);
            config chosen = space_config(space, first + (size_t)nrand48(seed) % (end - first));
            made += compiles(spec, &chosen, &space->gpu);
        }
    }
}

/* One spec stands for all of its family and type, but a thorough run gives Orin and Hopper every computation. */
static bool is_repetition(const spec_t *spec, int arch, text *seen) {
    if (!spec || !spec->family || getenv("COMPILE_PICKS")) return false;
    const char *kind = is_thorough() && (arch == ORIN || arch == HOPPER)
                           ? format("(%s)", atrt_hash_print(identity_of_function(spec)).digits)
                           : format("(%s %d %zu)", spec->family, spec->args[0].type, spec->strategy_count);
    return has_seen(seen, kind);
}

/* A spec may need what an older GPU lacks, and must then say so. */
static void compile_spec(const char *path, const device *gpu, text *seen) {
    const char *picks = getenv("COMPILE_PICKS");
    diagnostic error;
    space_t space = {0};
    spec_t *spec = spec_load(path, &(template_path){0}, &error);
    if (is_repetition(spec, gpu->arch, seen)) {
        spec_destroy(spec);
        return;
    }
    int oldest = spec && spec->args[0].type == TYPE_E4M3 ? FIRST_WITH_FP8 : ORIN;
    if (spec && !spec_suits(spec, gpu, &error) && gpu->arch < oldest) {
        printf("# note: %.*s\n", (int)strcspn(error.message, "\n"), error.message);
    } else if (spec && spec_suits(spec, gpu, &error) && space_build(&space, spec, gpu, &error)) {
        compile_sample(spec, &space, picks ? (int)strtol(picks, NULL, 10) : 1);
        if (spec->reference_kind == REFERENCE_ENTRY) assert_true(compiles(spec, &spec->reference, gpu));
        if (spec->family) assert_true(compiles(spec, spec_general(spec, gpu), gpu));
    } else {
        fail_msg("%s", error.message);
    }
    space_destroy(&space);
    spec_destroy(spec);
}

static void compile_shipped_specs(void **state) {
    int arch = *(const int *)*state;
    assert_int_equal(atrt_nvrtc_bind(&nvrtc, atrt_library_open("nvrtc", ATRT_ANY_MAJOR)), ATRT_OK);
    assert_true(atrt_nvrtc_supports(&nvrtc, arch));
    device gpu = device_typical(arch);
    const char *paths = assert_status(shell("cd \"$SOURCE_DIR\" && find specs -name '*.yaml' | sort"), 0).out;
    assert_contains(paths, "specs/own/saxpy.yaml\n");
    assert_int_equal(chdir(source_path(".")), 0);
    text seen = {0};
    for (const char *end; (end = strchr(paths, '\n')); paths = end + 1)
        compile_spec(format("%.*s", (int)(end - paths), paths), &gpu, &seen);
    text_free(&seen);
}

int main(void) {
    static int archs[MOST_ARCHS];
    static char names[MOST_ARCHS][16];
    struct CMUnitTest tests[MOST_ARCHS];
    char usual[] = "87 90", *asked = getenv("COMPILE_ARCHS"), *next = asked ? asked : usual;
    size_t count = 0;
    for (; count < MOST_ARCHS && (archs[count] = (int)strtol(next, &next, 10)); count++) {
        snprintf(names[count], sizeof names[count], "sm_%d", archs[count]);
        tests[count] =
            (struct CMUnitTest){names[count], compile_shipped_specs, enter_scratch, leave_scratch, &archs[count]};
    }
    return _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
}
