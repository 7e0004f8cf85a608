// The copy engine of sm_90 (TMA), and the barriers in shared memory that it reports to.
#pragma once
#include "common/ptx/async_copy.cuh"
#include "common/ptx/cluster.cuh"

// What a `tensor_maps` entry passes. Declare the parameter const and __grid_constant__.
struct alignas(64) TensorMap {
    u64 opaque[16];
};

struct Barrier {
    u32 address;

    INLINE void init(int arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
    }
    INLINE void arrive() const { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory"); }
    // The phase then also waits for that many bytes to be copied.
    INLINE void arrive_expecting(int bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
    }
    // At the same barrier of another block of the cluster.
    INLINE void arrive_at(u32 rank) const {
        asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; mbarrier.arrive.shared::cluster.b64 "
                     "_, [remote]; }" ::"r"(address),
                     "r"(rank)
                     : "memory");
    }
    // Returns once the phase of that parity has ended. A new barrier counts as having ended one of parity 1.
    INLINE void await(u32 parity) const {
        asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; @!ended bra "
                     "again; }" ::"r"(address),
                     "r"(parity)
                     : "memory");
    }
};

// True in one lane of a converged warp, and always the same one. Unlike a test of the lane's number, it tells the
// compiler that a single thread goes on, which spares a loop around every instruction of the engine.
INLINE bool is_elected() {
    u32 elected;
    asm volatile("{ .reg .pred chosen; elect.sync _|chosen, 0xffffffff; selp.b32 %0, 1, 0, chosen; }" : "=r"(elected));
    return elected;
}

INLINE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }
INLINE void prefetch_map(const TensorMap &map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory"); }

// Copies a box, with zeros for what lies outside the tensor. With SHARERS > 1 it lands at the same place, and reports
// to the same barrier, in every block of `blocks`.
template <int SHARERS>
INLINE void load_box(u32 to, const TensorMap &map, int x, int y, int z, Barrier done, u16 blocks) {
    if constexpr (SHARERS > 1)
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                     "[%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                     "l"(&map), "r"(x), "r"(y), "r"(z), "r"(done.address), "h"(blocks)
                     : "memory");
    else
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, "
                     "%4}], [%5];" ::"r"(to),
                     "l"(&map), "r"(x), "r"(y), "r"(z), "r"(done.address)
                     : "memory");
}

// Copies a range of memory. Its length and both addresses are multiples of 16.
INLINE void load_bytes(u32 to, const void *from, u32 bytes, Barrier done) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(done.address)
                 : "memory");
}

// Asks L2 for such a range. The block reads nothing, so an early launch may do this before its wait.
INLINE void prefetch_bytes(const void *from, u32 bytes) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(from)), "r"(bytes));
}

// Every thread that wrote shared memory calls this before the engine is told to read it.
INLINE void publish_to_engine() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Stores what lies inside the tensor.
INLINE void store_box(const TensorMap &map, int x, int y, int z, u32 from) {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4]; cp.async.bulk.commit_group;" ::
            "l"(&map),
        "r"(x), "r"(y), "r"(z), "r"(from)
        : "memory");
}

// Counts as a store in await_stores.
INLINE void store_nothing() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Waits until at most PENDING of this thread's stores have yet to read their shared memory.
template <int PENDING> INLINE void await_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}
