/* NVRTC has no C or C++ library. This decides which of the stand-ins in templates/common/ a source gets in its place.
 * Each stand-in includes the real header under any other compiler, so one text serves NVRTC and nvcc. */
#ifndef GEN_SPEC_LIBRARY_H
#define GEN_SPEC_LIBRARY_H

#include "gen/base/template_files.h"

#define C_LIBRARY "common/standard.cuh"
/* The macro that makes the stand-ins' 64-bit integers long long, in the place of nvcc's long. */
#define INT64_IS_LONG_LONG "AUTOTUNE_LONG_LONG"

typedef enum library_header {
    NOT_LIBRARY,
    C_HEADER,    /* also the host's other headers, of which device code needs no more than C_LIBRARY has */
    BLAS_HEADER, /* a host library's, which brings the 16-bit floats with it */
    CPP_HEADER,  /* one that is not just C's in another namespace */
    CUB_HEADER   /* the whole of CUB, most of which is host code */
} library_header;

library_header library_header_named(const char *name);

/* Whether a template's name is a stand-in's. */
bool is_stand_in(const char *name);

/* What a source shows of its needs. */
typedef struct library_use {
    text code; /* the user's own lines */
    bool has_snippet, has_cpp_header;
    bool includes_stand_in; /* itself, or through a template */
} library_use;

enum { MOST_STAND_INS = 6 };

/* The stand-ins that go in front of the source, since nvcc gives it these names without any include. */
size_t library_prelude(atrt_arena *arena, const template_path *templates, const library_use *use,
                       const char *names[MOST_STAND_INS]);

/* Includes of those of the toolkit's headers that this one would bring, and that the code needs. */
void library_print_parts(text *out, library_header header, const char *code);

#endif
