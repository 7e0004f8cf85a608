/* The part of NCCL that calls across GPUs use. It is loaded by the first such call. */
#ifndef ATRT_CUDA_NCCL_H
#define ATRT_CUDA_NCCL_H

#include <stdbool.h>

#include "runtime/cuda/driver.h"

/* The caller's ncclComm_t, and this rank's place in it. */
typedef struct atrt_communicator {
    void *handle;
    int rank, ranks;
} atrt_communicator;

/* Fails for a null handle, without NCCL, and for a communicator of another GPU than the current one. */
atrt_status atrt_nccl_inspect(void *handle, int current_device, atrt_communicator *communicator);

typedef struct atrt_message {
    cu_pointer address;
    size_t bytes;
    int peer;
    bool is_send;
} atrt_message;

/* Queues the messages as one group, so that none waits for another. Those between two ranks match in order. */
atrt_status atrt_nccl_exchange(const atrt_communicator *communicator, const atrt_message *messages, int count,
                               atrt_stream stream);

/* `parts` has `bytes` for each rank, in rank order. Each rank fills its own, and receives the rest. */
atrt_status atrt_nccl_gather(const atrt_communicator *communicator, cu_pointer parts, size_t bytes, atrt_stream stream);

#endif
