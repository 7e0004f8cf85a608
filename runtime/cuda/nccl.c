#include "runtime/cuda/nccl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "runtime/base/error.h"
#include "runtime/base/library.h"

typedef int nccl_result;
enum { NCCL_OK = 0, NCCL_IN_PROGRESS = 7, NCCL_UINT8 = 1 };

static struct nccl_functions {
    nccl_result (*count)(void *communicator, int *ranks);
    nccl_result (*rank)(void *communicator, int *rank);
    nccl_result (*device)(void *communicator, int *device);
    nccl_result (*state)(void *communicator, nccl_result *state);
    nccl_result (*group_start)(void);
    nccl_result (*group_end)(void);
    nccl_result (*send)(cu_pointer from, size_t count, int type, int peer, void *communicator, atrt_stream stream);
    nccl_result (*receive)(cu_pointer to, size_t count, int type, int peer, void *communicator, atrt_stream stream);
    nccl_result (*all_gather)(cu_pointer from, cu_pointer to, size_t count, int type, void *communicator,
                              atrt_stream stream);
    const char *(*error_text)(nccl_result result);
    const char *(*last_error)(void *communicator); /* NULL before NCCL 2.13 */
} nccl;

static char why_missing[512];

/* A communicator belongs to the copy of NCCL that made it. Asked for by its soname alone, the loader gives the copy
 * that the program already has, wherever that came from. A copy that was loaded only now cannot have made it. */
static void load(void) {
#define IMPORT(function, symbol)                                                                                       \
    { .name = #symbol, .offset = offsetof(struct nccl_functions, function) }
    static const atrt_import imports[] = {
        IMPORT(count, ncclCommCount),
        IMPORT(rank, ncclCommUserRank),
        IMPORT(device, ncclCommCuDevice),
        IMPORT(state, ncclCommGetAsyncError),
        IMPORT(group_start, ncclGroupStart),
        IMPORT(group_end, ncclGroupEnd),
        IMPORT(send, ncclSend),
        IMPORT(receive, ncclRecv),
        IMPORT(all_gather, ncclAllGather),
        IMPORT(error_text, ncclGetErrorString),
        {.name = "ncclGetLastError", .offset = offsetof(struct nccl_functions, last_error), .optional = true},
    };
#undef IMPORT
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        snprintf(why_missing, sizeof why_missing,
                 "the program has not loaded libnccl.so.2; link it with -lnccl, and not statically");
        return;
    }
    const char *lacking = atrt_library_bind(library, imports, ATRT_COUNT(imports), &nccl);
    if (lacking) snprintf(why_missing, sizeof why_missing, "libnccl.so.2 lacks %s; use NCCL 2.7 or later", lacking);
}

/* A non-blocking communicator returns before its work is on the stream, and what we queue next must come after it. */
static atrt_status check(void *handle, nccl_result result, const char *action) {
    while (result == NCCL_IN_PROGRESS) {
        sched_yield();
        nccl_result asked = nccl.state(handle, &result);
        if (asked != NCCL_OK) result = asked;
    }
    if (result == NCCL_OK) return ATRT_OK;
    const char *detail = nccl.last_error ? nccl.last_error(handle) : "";
    return atrt_fail(ATRT_ERROR_NCCL, "%s: NCCL: %s%s%s", action, nccl.error_text(result), *detail ? ": " : "", detail);
}

atrt_status atrt_nccl_inspect(void *handle, int current_device, atrt_communicator *communicator) {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    if (!handle) return atrt_fail(ATRT_ERROR_ARGUMENT, "the communicator is null; pass an ncclComm_t");
    pthread_once(&loaded, load);
    if (*why_missing) return atrt_fail(ATRT_ERROR_NCCL, "a call across GPUs needs NCCL: %s", why_missing);
    int its_device;
    *communicator = (atrt_communicator){.handle = handle};
    ATRT_TRY(check(handle, nccl.count(handle, &communicator->ranks), "counting the communicator's ranks"));
    if (communicator->ranks > 1) ATRT_TRY(check(handle, nccl.rank(handle, &communicator->rank), "finding this rank"));
    ATRT_TRY(check(handle, nccl.device(handle, &its_device), "finding the communicator's GPU"));
    if (its_device == current_device) return ATRT_OK;
    return atrt_fail(ATRT_ERROR_ARGUMENT, "the communicator is for GPU %d, and this thread is on GPU %d", its_device,
                     current_device);
}

atrt_status atrt_nccl_exchange(const atrt_communicator *communicator, const atrt_message *messages, int count,
                               atrt_stream stream) {
    static const char action[] = "exchanging halos";
    void *handle = communicator->handle;
    ATRT_TRY(check(handle, nccl.group_start(), action));
    nccl_result queued = NCCL_OK;
    for (const atrt_message *next = messages; queued == NCCL_OK && next < messages + count; next++) {
        queued = (next->is_send ? nccl.send : nccl.receive)(next->address, next->bytes, NCCL_UINT8, next->peer, handle,
                                                            stream);
        if (queued == NCCL_IN_PROGRESS) queued = NCCL_OK;
    }
    /* A group that stayed open would swallow the thread's later NCCL calls. */
    nccl_result ended = nccl.group_end();
    return check(handle, queued == NCCL_OK ? ended : queued, action);
}

atrt_status atrt_nccl_gather(const atrt_communicator *communicator, cu_pointer parts, size_t bytes,
                             atrt_stream stream) {
    cu_pointer own = parts + (size_t)communicator->rank * bytes;
    return check(communicator->handle, nccl.all_gather(own, parts, bytes, NCCL_UINT8, communicator->handle, stream),
                 "gathering the ranks' results");
}
