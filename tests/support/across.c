#include "tests/support/across.h"

#define VECTOR "shapes: {n: 10007, ranks: 3}\n"
#define GRID "shapes: {rows: 101, cols: 64, steps: 30, ranks: 3}\n"

void write_across_specs(void) {
    static const struct {
        const char *name, *text;
    } specs[] = {
        {"square", "kernel: map\nargs: {x: {type: f32}, y: {type: f32, role: inout}}\nbody: y += x * x;\n" VECTOR},
        {"total", "kernel: reduce\n" VECTOR},
        {"half_least", "kernel: reduce\ndtype: f16\nop: min\nbody: out = in + 9;\n" VECTOR},
        {"row_sums",
         "kernel: reduce\ndtype: f16\ndims: [a, b]\nover: b\nbody: out = x * w;\nshapes: {a: 30, b: 20, ranks: 3}\n"
         "args: {x: {type: f32, shape: [a, b]}, w: {type: f32, shape: [b]}}\n"},
        {"counts", "kernel: histogram\ndtype: f32\nbins: 100\nlower: -4\nupper: 4\n" VECTOR},
        {"product", "kernel: matmul\nshapes: {M: 100, N: 24, K: 40, ranks: 3}\n"},
        {"batches", "kernel: matmul\nbatched: true\nshapes: {M: 8, N: 8, K: 16, batch: 7, ranks: 3}\n"},
        {"fused", "kernel: stencil\nstrategies: march\ntune: {FUSE: [6], ROWS: [32]}\n" SCRAMBLE GRID},
        {"frames", "kernel: stencil\ndtype: u8\nout_dtype: f32\nradius: 2\nboundary: clamp\npitched: true\n"
                   "exchange_every: 3\nstrategies: registers\n" SCRAMBLE GRID},
        {"ring", "kernel: stencil\ndimensions: 3\nboundary: wrap\nchannels: 2\npitched: true\nexchange_every: "
                 "2\nstrategies: naive\n"
                 "args: {source: {type: f32, shape: [planes, cols]}, last: {type: f16, role: out}}\n"
                 "body: out = last = int(at(-1, 0, 0) + 2 * at(1, 1, -1) + source) % 251;\n"
                 "shapes: {planes: 24, rows: 3, cols: 5, ranks: 3}\n"},
        {"filter",
         "kernel: conv2d\nfilter: [4, 3]\nboundary: reflect\npitched: true\nshapes: {rows: 50, cols: 20, ranks: 3}\n"},
        {"own", "source: own.cu\nsplit: {dim: n, multiple: 4, halo: 3}\nshapes: {n: 1001, ranks: [1, 2, 3, 4]}\n"
                "args: {x: {type: f32, size: n + 2}, y: {type: f32, size: n, role: out}}\n"
                "launch: {entry: own, grid: 'cdiv(n, 64)', block: 64}\nreference: {config: {}}\n"},
    };
    write_file(
        "own.cu",
        "__global__ void own(int n, const float *x, float *y) {\n"
        "    int i = blockIdx.x * 64 + threadIdx.x;\n"
        "    if (i < n) y[i] = (i >= 3 ? x[i - 3] : 0) + 8 * x[i + 2] + (i + 3 < n ? 64 * x[i + 5] : 0) + i % 4;\n"
        "}\n");
    for (size_t i = 0; i < COUNT(specs); i++)
        write_file(format("%s.yaml", specs[i].name), format("across: gpus\n%s", specs[i].text));
}

const char across_cases[] =
    "square:10007:gu square:2 square:0 total:10007:gt total:3:g total:0 half_least:1001:u "
    "half_least:1:g counts:10007:gu counts:2 product:100,24,40:gt product:3,5,7 "
    "batches:8,8,16,7,128,128,70:g batches:8,8,16,2,128,0,64 fused:101,64,53:g fused:203,8,25:u "
    "fused:3,64,7:g fused:1,5,2 fused:41,37,0 fused:41,37,1 frames:43,20,7,24,28:gu "
    "frames:8,5,4,7,5 filter:50,20,24,21:gu filter:8,3,3,3 row_sums:30,20:gu row_sums:3,7 own:1001:g "
    "ring:25,3,5,5,11,13:g ring:2,2,3,3,6,6 ring:5,2,3,7,6,6 fused:10,8,6:g fused:61,8,30 frames:19,5,7,7,5";

void build_across_client(const char *nccl) {
    assert_status(
        shell("{ printf '#include \"%%s\"\\n' *_tuned.h\n"
              "echo 'static const struct { const char *name; const atrt_table *(*table)(void); } tables[] = {'\n"
              "ls *_tuned.h | sed 's/\\(.*\\)_tuned.h/{\"\\1\", \\1_atrt_table},/'; echo '};'; } >tables && mv tables "
              "all_tuned.h\n"
              "${CC:-cc} -O1 $SANITIZERS -D_GNU_SOURCE -I. -I\"$SOURCE_DIR\" -I\"$SOURCE_DIR/runtime\" "
              "\"$SOURCE_DIR/tests/gpu/clients/check_across.c\" \"$SOURCE_DIR/gen/base/types.c\" "
              "\"$BUILD_DIR/libatrt.a\" %s -ldl -lm -pthread -o check_across",
              nccl),
        0);
}

const char *fake_nccl_flags(void) {
    return format("-I'%s' -I'%s' '%s' '%s'", source_path("tests/fake/include"), source_path("."),
                  build_path("fake/libnccl.so.2"), build_path("fake/libcuda.so.1"));
}

bool has_mpi(void) { return shell("command -v mpicc && mpirun --version | grep -q 'Open MPI'").status == 0; }

const char *mpirun(int ranks, const char *command) {
    return format(NCCL_ON_LOOPBACK
                  "ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0 timeout 240 mpirun "
                  "--allow-run-as-root --oversubscribe --bind-to none --host localhost:%d -np %d --mca pml ob1 "
                  "--mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
                  "--mca mpi_yield_when_idle 1 sh -c 'NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK exec %s'",
                  ranks, ranks, command);
}
