// For a step with `early: true`, which on sm_90 and later starts while the launch before it still runs.
#pragma once
#include "common/base.cuh"

// Lets the next launch start once every block of this one has got here or ended.
INLINE void allow_next_launch() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// An early launch must call this before it touches anything that the launch before it writes.
INLINE void await_previous_launch() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// For a call's first launch, which follows a kernel of the caller's: that may write this one's inputs, or read its
// outputs. Every thread calls this before it touches global memory.
template <bool allows_next = true> INLINE void start_after_previous_launch() {
#if __CUDA_ARCH__ >= 900
    // The compiler takes memory behind a const __restrict__ pointer for constant, and may move a read of it above the
    // wait. It cannot move one above a branch on the clock, which stays below the wait. The clock never has this value.
    u64 clock;
    if constexpr (allows_next)
        asm volatile("griddepcontrol.wait; mov.u64 %0, %%clock64; griddepcontrol.launch_dependents;"
                     : "=l"(clock)::"memory");
    else asm volatile("griddepcontrol.wait; mov.u64 %0, %%clock64;" : "=l"(clock)::"memory");
    if (u32(clock >> 32) == ~0u) __trap();
#endif
}
