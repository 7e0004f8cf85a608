/* Every strategy of every shipped spec compiles with the real NVRTC, and its launches fit its kernels. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "gen/config.h"
#include "gen/expand.h"
#include "gen/space.h"
#include "gen/variant.h"
#include "runtime/library.h"
#include "tests/support/support.h"

static atrt_nvrtc nvrtc;

static void assert_compiles(const spec *job, const config *chosen, const device *gpu) {
    atrt_arena arena = {0};
    atrt_source source = expand_source(&arena, job, chosen, gpu);
    atrt_build *build = atrt_cache_read(atrt_nvrtc_key(&nvrtc, &source));
    if (!build) assert_int_equal(atrt_nvrtc_compile(&nvrtc, &source, &build), ATRT_OK);
    variant made;
    diagnostic error;
    variant_outcome outcome = variant_create(&made, job, chosen, gpu, nvrtc.version, build, &error);
    text label = {0};
    config_print(&label, job, chosen);
    if (outcome != VARIANT_MADE)
        fprintf(stderr, "%s for %s, %s:\n%s\n", job->name, source.arch, label.bytes, error.message);
    text_free(&label);
    variant_destroy(&made);
    free(build);
    atrt_arena_free(&arena);
    assert_int_equal(outcome, VARIANT_MADE);
}

/* Seeded picks, which differ by architecture. A strategy's points are next to each other in the space. */
static void compile_sample(const spec *job, const space *built, int picks) {
    unsigned short seed[3] = {(unsigned short)built->gpu.arch, 1, 2};
    for (size_t first = 0, end = 0; first < built->count; first = end) {
        const strategy *owner = space_config(built, first).strategy;
        for (end = first + 1; end < built->count && space_config(built, end).strategy == owner;) end++;
        for (int i = 0; i < picks; i++) {
            config chosen = space_config(built, first + (size_t)nrand48(seed) % (end - first));
            assert_compiles(job, &chosen, &built->gpu);
        }
    }
}

/* COMPILE_PICKS=50 makes this a sweep, for after a change to a template. */
static void compile_shipped_specs(int arch) {
    assert_int_equal(atrt_nvrtc_bind(&nvrtc, atrt_library_open("nvrtc", ATRT_ANY_MAJOR)), ATRT_OK);
    if (!atrt_nvrtc_supports(&nvrtc, arch)) SKIP_BECAUSE("NVRTC %s has no sm_%d", nvrtc.release, arch);
    const char *picks = getenv("COMPILE_PICKS");
    device gpu = device_typical(arch);
    glob_t specs;
    assert_int_equal(chdir(source_path("specs")), 0);
    assert_int_equal(glob("*.yaml", 0, NULL, &specs), 0);
    for (size_t i = 0; i < specs.gl_pathc; i++) {
        diagnostic error;
        space built = {0};
        spec *job = spec_load(specs.gl_pathv[i], &(template_path){0}, &error);
        if (job && space_build(&built, job, &gpu, &error)) {
            compile_sample(job, &built, picks ? (int)strtol(picks, NULL, 10) : 1);
            if (job->reference_kind == REFERENCE_ENTRY) assert_compiles(job, &job->reference, &gpu);
        } else {
            fail_msg("%s", error.message);
        }
        space_destroy(&built);
        spec_destroy(job);
    }
    globfree(&specs);
}

static void for_turing(void **state) {
    (void)state;
    compile_shipped_specs(75);
}

static void for_orin(void **state) {
    (void)state;
    compile_shipped_specs(87);
}

static void for_hopper(void **state) {
    (void)state;
    compile_shipped_specs(90);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(for_turing), TEST(for_orin), TEST(for_hopper)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
