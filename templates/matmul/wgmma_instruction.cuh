// wgmma for the spec's type: four warps multiply 64 rows by WIDE columns over 32 bytes of K, asynchronously. PTX
// wants each of a thread's WIDE / 2 sums named, so the preprocessor spells them out.
#pragma once
#include "problem.cuh"

#if DTYPE_I8
#define SUM_OPERAND(i) "+r"(d[i])
#define SHAPE_AND_TYPES "k32.s32.s8.s8"
#else
#define SUM_OPERAND(i) "+f"(d[i])
#endif
#if DTYPE_F32
#define SHAPE_AND_TYPES "k8.f32.tf32.tf32"
#elif DTYPE_F16
#define SHAPE_AND_TYPES "k16.f32.f16.f16"
#elif DTYPE_BF16
#define SHAPE_AND_TYPES "k16.f32.bf16.bf16"
#endif

#define SUMS_4(i) SUM_OPERAND(i), SUM_OPERAND(i + 1), SUM_OPERAND(i + 2), SUM_OPERAND(i + 3)
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)
#define SUMS_64(i) SUMS_32(i), SUMS_32(i + 32)
#define TEN(d) "%" #d "0,%" #d "1,%" #d "2,%" #d "3,%" #d "4,%" #d "5,%" #d "6,%" #d "7,%" #d "8,%" #d "9,"

// AFTER gives the numbers of the six operands that follow the sums.
#if WIDE == 32
#define SUM_OPERANDS SUMS_16(0)
#define SUM_NAMES TEN() "%10,%11,%12,%13,%14,%15"
#define AFTER(use) use("%16", "%17", "%18", "%19", "%20", "%21")
#elif WIDE == 64
#define SUM_OPERANDS SUMS_32(0)
#define SUM_NAMES TEN() TEN(1) TEN(2) "%30,%31"
#define AFTER(use) use("%32", "%33", "%34", "%35", "%36", "%37")
#elif WIDE == 128
#define SUM_OPERANDS SUMS_64(0)
#define SUM_NAMES TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60,%61,%62,%63"
#define AFTER(use) use("%64", "%65", "%66", "%67", "%68", "%69")
#else
#define SUM_OPERANDS SUMS_64(0), SUMS_64(64)
#define SUM_NAMES                                                                                                      \
    TEN()                                                                                                              \
    TEN(1)                                                                                                             \
    TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127"
#define AFTER(use) use("%128", "%129", "%130", "%131", "%132", "%133")
#endif

#define SPELLED(x) #x
#define NUMBER(x) SPELLED(x)
#define WGMMA(adds, operands)                                                                                          \
    "{ .reg .pred adds; setp.ne.b32 adds, " adds ", 0; wgmma.mma_async.sync.aligned.m64n" NUMBER(WIDE) SHAPE_AND_TYPES \
        " {" SUM_NAMES "}, " operands "; }"

// Only 16-bit operands may lie across K, and only floats take scales.
#if DTYPE_I8
#define FROM_SHARED(adds, b, a, a_across, b_across, unused) WGMMA(adds, a ", " b ", adds")
#elif DTYPE_F32
#define FROM_SHARED(adds, b, a, a_across, b_across, unused) WGMMA(adds, a ", " b ", adds, 1, 1")
#else
#define FROM_SHARED(adds, b, a, a_across, b_across, unused)                                                            \
    WGMMA(adds, a ", " b ", adds, 1, 1, " a_across ", " b_across)
#endif
#define FROM_REGISTERS(adds, b, a0, a1, a2, a3) WGMMA(adds, "{" a0 "," a1 "," a2 "," a3 "}, " b ", adds, 1, 1")

using Sums = Sum[WIDE / 2];

// Without `adds`, the product replaces the sums.
template <bool A_ACROSS, bool B_ACROSS> INLINE void wgmma(Sums &d, u64 a, u64 b, bool adds) {
    asm volatile(AFTER(FROM_SHARED)
                 : SUM_OPERANDS
                 : "r"(int(adds)), "l"(b), "l"(a), "n"(int(A_ACROSS)), "n"(int(B_ACROSS))
                 : "memory");
}

#if DTYPE_F32
INLINE void wgmma(Sums &d, const u32 (&a)[4], u64 b, bool adds) {
    asm volatile(AFTER(FROM_REGISTERS)
                 : SUM_OPERANDS
                 : "r"(int(adds)), "l"(b), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3])
                 : "memory");
}
#endif

INLINE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int PENDING> INLINE void wgmma_await() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from reading the sums before the wait.
INLINE void wgmma_settle(Sums &d) { asm volatile("" : SUM_OPERANDS::"memory"); }

// An operand in shared memory, in swizzled lines of `line_bytes`. For one that lies across K, `panel_bytes` is the
// distance to the lines of the next rows or columns.
INLINE u64 wgmma_descriptor(u32 address, u32 line_bytes, u32 panel_bytes) {
    u64 swizzle = line_bytes == 128 ? 1 : 2;
    return (address & 0x3ffff) / 16 | u64(panel_bytes / 16) << 16 | u64(8 * line_bytes / 16) << 32 | swizzle << 62;
}
