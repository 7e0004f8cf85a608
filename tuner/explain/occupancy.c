#include "tuner/explain/occupancy.h"

#include <limits.h>

/* A warp takes its registers from one quarter of the SM's file, in units of 256. */
enum { WARP = 32, QUARTERS = 4, REGISTERS_A_QUARTER = 16384, REGISTER_UNIT = 256, RESERVED_SHARED = 1024 };

const char *const bound_names[BOUNDS] = {"threads", "block slots", "registers", "shared memory"};

static int round_up(int value, int unit) { return (value + unit - 1) / unit * unit; }

occupancy occupancy_of(const device *gpu, int threads, int registers, int shared) {
    int warps = round_up(threads > 0 ? threads : 1, WARP) / WARP, most_warps = gpu->threads_per_sm / WARP;
    int warp_registers = round_up(registers * WARP, REGISTER_UNIT);
    int block_shared = gpu->arch >= 80 ? round_up(shared + RESERVED_SHARED, 128) : round_up(shared, 256);
    const int allowed[BOUNDS] = {
        [BOUND_THREADS] = most_warps / warps,
        [BOUND_BLOCKS] = gpu->blocks_per_sm,
        [BOUND_REGISTERS] = warp_registers ? REGISTERS_A_QUARTER / warp_registers * QUARTERS / warps : INT_MAX,
        [BOUND_SHARED] = block_shared ? gpu->shared_per_sm / block_shared : INT_MAX,
    };
    bound least = 0;
    for (bound next = 0; next < BOUNDS; next++)
        if (allowed[next] < allowed[least]) least = next;
    return (occupancy){allowed[least], 100.0 * allowed[least] * warps / most_warps, least};
}
