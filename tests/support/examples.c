#include "tests/support/examples.h"

bool has_cuda_runtime(void) {
    write_file("probe.c", "#include <cuda_runtime_api.h>\nint main(void) { return !cudaGetErrorName(cudaSuccess); }\n");
    return shell("home=${CUDA_HOME:-/usr/local/cuda}; ${CC:-cc} -I\"$home/include\" probe.c -L\"$home/lib64\" "
                 "-Wl,-rpath,\"$home/lib64\" -lcudart -o probe && ./probe")
               .status == 0;
}

/* The options of the make that runs the tests are not for this one. */
result make_example(const char *name, const char *tune_flags, const char *targets) {
    return assert_status(
        shell("cp -R '%s'/. . && rm -f ./*_tuned.h autotune.db* && unset MAKEFLAGS && "
              "make -s TUNE_FLAGS='%s' ATRT_FLAGS=\"-I'$SOURCE_DIR/runtime' '$BUILD_DIR/libatrt.a' -ldl -pthread\" "
              "CFLAGS=\"-std=c11 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror $SANITIZERS\" %s",
              source_path(format("runtime/examples/%s", name)), tune_flags, targets),
        0);
}
