#include "tests/support/recipes.h"

static cu_result tell_version(int *version) {
    *version = 12060;
    return CU_OK;
}

void use_driver(atrt_driver functions) {
    atrt_cuda = functions;
    atrt_cuda.version = tell_version;
}

atrt_status parse_recipe(atrt_program *program, uint32_t table_format, const char *records) {
    const char *lines[] = {records, "\ntarget 90;132;1980;GPU\n", NULL};
    const atrt_blob blobs[] = {{.atrt_data = "", .atrt_size = 1}, {.atrt_data = "", .atrt_size = 1}};
    atrt_table table = {.atrt_format = table_format, .atrt_text = lines, .atrt_blobs = blobs, .atrt_blob_count = 2};
    return atrt_program_parse(program, &table);
}
