// Barriers among some of a block's warps, and flags between blocks.
#pragma once
#include "common/base.cuh"

// A thread that only returns must first join its warp again, so the compiler keeps its values out of uniform registers.
INLINE void end_thread() {
    asm volatile("exit;");
    __builtin_unreachable();
}

// As __syncthreads, but warps may call it from different places, and it does not wait for threads that have ended.
INLINE void sync_live_threads() { asm volatile("barrier.sync 0;" ::: "memory"); }

// Barrier 0 belongs to __syncthreads. `threads` counts both those that wait and those that only arrive.
template <int threads> INLINE void sync_threads(u32 barrier) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(threads) : "memory");
}
template <int threads> INLINE void arrive_threads(u32 barrier) {
    asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "n"(threads) : "memory");
}

// A flag is raised when it holds these very 64 bits, and whoever has waited for it lowers it again. So flags can live
// in scratch memory that nobody has cleared: clearing would add a fill to every captured call, and keep its kernel from
// starting early. Each half is a signalling NaN, which no arithmetic leaves behind.
constexpr u64 raised_flag = 0x7f9e3779ffa4a7c1;

// Whoever sees the flag raised also sees the writes that came before.
INLINE void raise_flag(u64 *flag) {
    asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(flag), "l"(raised_flag) : "memory");
}
INLINE bool is_raised(const u64 *flag) {
    u64 value;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(flag) : "memory");
    return value == raised_flag;
}
