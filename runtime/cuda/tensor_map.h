/* Tensor maps, which describe a tensor to the copy engine of sm_90 and later. */
#ifndef ATRT_CUDA_TENSOR_MAP_H
#define ATRT_CUDA_TENSOR_MAP_H

#include <stdbool.h>

#include "runtime/atrt.h"

/* A map's fields. Each list starts at the contiguous axis. The strides, in bytes, start at the next one. */
enum {
    ATRT_MAP_AXES = 5,
    ATRT_MAP_ADDRESS = 0,
    ATRT_MAP_ELEMENT, /* in bytes; a map with 0 is unused */
    ATRT_MAP_SWIZZLE,
    ATRT_MAP_SIZES,
    ATRT_MAP_STRIDES = ATRT_MAP_SIZES + ATRT_MAP_AXES,
    ATRT_MAP_BOX = ATRT_MAP_STRIDES + ATRT_MAP_AXES - 1, /* in im2col mode, the channels and the pixels */
    ATRT_MAP_STEPS = ATRT_MAP_BOX + ATRT_MAP_AXES,       /* between the elements that are copied */
    ATRT_MAP_LOWER = ATRT_MAP_STEPS + ATRT_MAP_AXES,     /* im2col's corners, for all axes but the first and the last */
    ATRT_MAP_UPPER = ATRT_MAP_LOWER + ATRT_MAP_AXES - 2,
    ATRT_MAP_FIELDS = ATRT_MAP_UPPER + ATRT_MAP_AXES - 2,
    ATRT_MAP_BYTES = 128
};

/* A map holds its buffer's address, so it serves no other buffer. */
atrt_status atrt_tensor_map_encode(void *map, int rank, bool is_im2col, const int64_t fields[ATRT_MAP_FIELDS]);

/* Drivers up to 13.1 may set a bit that is wrong on Blackwell for a tensor that spans less than 128 KiB. This clears
 * it, as CUTLASS does from 4.3.4; on Hopper the bit is reserved. `strides` are the `rank - 1` outer ones, in bytes. */
void atrt_tensor_map_mend(void *map, int driver_version, int rank, int64_t element_bytes, const int64_t *sizes,
                          const int64_t *strides);

#endif
