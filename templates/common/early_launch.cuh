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
