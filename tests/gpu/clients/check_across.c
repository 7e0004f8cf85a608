/* Usage: check_across FEWEST MOST CASE...
 * Forks a process for each rank, and for every number of ranks from FEWEST to MOST compares each case's run_across with
 * one run of the whole problem. A case is NAME:DIM,DIM,...[:LETTERS], with a NAME that all_tuned.h lists.
 *
 * - g: also in a captured graph, which is replayed on new data
 * - u: odd ranks pass unaligned buffers, and so may run another kernel than their neighbours
 * - t: the inputs are not integers, and the results need only be close
 * - m: the call allocates no more than one run on the slice and its halos would, and the ranks' parts of a total
 * - e: it must fail with one message on every rank, and leave the outputs alone
 * - 0: the communicator is null
 *
 * On the fake driver, RANK_1_CUDA replaces that rank's FAKE_CUDA. */
#include <math.h>
#include <nccl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "all_tuned.h"
#include "gen/base/types.h"
#include "runtime/base/hash.h"
#include "runtime/table/select.h"
#include "tests/gpu/clients/client.h"
#include "tuner/base/clock.h"

enum { MOST_RANKS = 64, BAND = 256, UNTOUCHED = 0xee, PATIENCE_S = 240 };

static struct {
    pthread_barrier_t everyone;
    ncclUniqueId id;
    atrt_hash agreed[MOST_RANKS]; /* of all that must be the same on every rank */
} * shared;

static int rank, ranks;
static ncclComm_t communicator;
static atrt_stream stream;

typedef struct buffer {
    size_t whole_bytes, own_bytes, room; /* `room` is the slice's with its halos */
    size_t in_whole, in_room;            /* where the rank's own part starts */
    char *whole, *memory, *start;        /* on the GPU; `start` is within `memory`, between two bands */
    uint64_t scalar;
} buffer;

typedef struct problem {
    const atrt_table *table;
    atrt_program program;
    const char *letters;
    int64_t dims[ATRT_DIM_LIMIT];
    atrt_slice slice;
    buffer of[ATRT_MAX_ARGS];
    const void *whole_args[ATRT_MAX_ARGS], *own_args[ATRT_MAX_ARGS];
} problem;

static bool asks(const problem *p, char letter) { return strchr(p->letters, letter) != NULL; }

static type_id type_of(const atrt_arg *arg) {
    static const type_id by_size[] = {[1] = TYPE_U8, [2] = TYPE_F16, [4] = TYPE_F32, [8] = TYPE_F64};
    return by_size[arg->bytes];
}

static size_t bytes_at(const problem *p, const atrt_arg *arg, int64_t extent) {
    int64_t slots[ATRT_SLOT_COUNT] = {0};
    const char *fault = NULL;
    memcpy(&slots[ATRT_SLOT_DIMS], p->dims, sizeof p->dims);
    slots[ATRT_SLOT_DIMS + p->program.split.dim] = extent;
    int64_t count = atrt_expr_value(arg->count, slots, &fault);
    return count > 0 ? (size_t)count * (size_t)arg->bytes : 0;
}

static char *on_gpu(size_t bytes) { return (char *)device_floats(bytes / sizeof(float)); }

static void send_up(char *to, const char *from, size_t bytes) {
    if (bytes) CUDA(cuMemcpyHtoD_v2, AS(to), AS(from), bytes);
}

static char *fetch(const char *from, size_t bytes) {
    char *copy = malloc(bytes + 1);
    if (bytes) CUDA(cuMemcpyDtoH_v2, AS(copy), AS(from), bytes);
    return copy;
}

static void find_slice(problem *p) {
    int64_t covered = 0;
    for (int other = 0; other < ranks; other++) {
        atrt_slice slice;
        if (atrt_find_slice(p->table, p->dims, other, ranks, &slice) != ATRT_OK) {
            REQUIRE(asks(p, 'e'));
            return;
        }
        REQUIRE(slice.first == covered && slice.count >= 0 && slice.halo >= 0);
        covered += slice.count;
        if (other == rank) p->slice = slice;
    }
    REQUIRE(covered == p->dims[p->program.split.dim]);
}

static void allocate_buffers(problem *p) {
    for (int i = 0; i < p->program.arg_count; i++) {
        const atrt_arg *arg = &p->program.args[i];
        buffer *b = &p->of[i];
        type_encode(type_of(arg), 3, &b->scalar);
        p->whole_args[i] = p->own_args[i] = &b->scalar;
        if (!arg->count) continue;
        size_t stride = bytes_at(p, arg, 2) - bytes_at(p, arg, 1);
        *b = (buffer){.whole_bytes = bytes_at(p, arg, p->dims[p->program.split.dim]),
                      .own_bytes = bytes_at(p, arg, p->slice.count),
                      .room = bytes_at(p, arg, p->slice.count + 2 * p->slice.halo),
                      .in_whole = (size_t)p->slice.first * stride,
                      .in_room = (size_t)p->slice.halo * stride};
        b->whole = on_gpu(b->whole_bytes);
        b->memory = on_gpu(b->room + 3 * (size_t)BAND);
        b->start = b->memory + BAND + (asks(p, 'u') && rank % 2 ? arg->bytes : 0);
        p->whole_args[i] = &b->whole;
        p->own_args[i] = &b->start;
    }
}

/* Small integers, whose sums are exact in any order. */
static char *made_up(const problem *p, int index, uint32_t seed) {
    const atrt_arg *arg = &p->program.args[index];
    size_t bytes = p->of[index].whole_bytes;
    char *data = memset(malloc(bytes + 1), UNTOUCHED, bytes);
    seed = 100 * seed + (uint32_t)index;
    for (size_t at = 0; arg->read && at < bytes; at += (size_t)arg->bytes) {
        seed = seed * 1664525u + 1013904223u;
        double value = (double)(seed >> 29) - (arg->bytes == 1 ? 0 : 3);
        uint64_t bits;
        type_encode(type_of(arg), asks(p, 't') ? value / 7 : value, &bits);
        memcpy(data + at, &bits, (size_t)arg->bytes);
    }
    return data;
}

static void set_up_data(problem *p, uint32_t seed) {
    for (int i = 0; i < p->program.arg_count; i++) {
        buffer *b = &p->of[i];
        if (!b->whole) continue;
        char *data = made_up(p, i, seed),
             *blank = memset(malloc(b->room + 2 * (size_t)BAND), UNTOUCHED, b->room + 2 * (size_t)BAND);
        if (b->own_bytes) memcpy(blank + BAND + b->in_room, data + b->in_whole, b->own_bytes);
        send_up(b->whole, data, b->whole_bytes);
        send_up(b->start - BAND, blank, b->room + 2 * (size_t)BAND);
        free(data);
        free(blank);
    }
    CUDA(cuCtxSynchronize, 0);
}

static void require_close(const atrt_arg *arg, const char *got, const char *expected, size_t bytes) {
    for (size_t at = 0; at < bytes; at += (size_t)arg->bytes) {
        uint64_t a = 0, b = 0;
        memcpy(&a, got + at, (size_t)arg->bytes);
        memcpy(&b, expected + at, (size_t)arg->bytes);
        double wanted = type_decode(type_of(arg), b);
        REQUIRE(fabs(type_decode(type_of(arg), a) - wanted) <= 1e-3 + 1e-5 * fabs(wanted));
    }
}

/* Inputs too: only their halos may change. */
static void compare(const problem *p) {
    CUDA(cuStreamSynchronize, AS(stream));
    for (int i = 0; i < p->program.arg_count; i++) {
        const buffer *b = &p->of[i];
        if (!b->whole) continue;
        char *expected = fetch(b->whole, b->whole_bytes), *got = fetch(b->start - BAND, b->room + 2 * (size_t)BAND);
        const char *own = got + BAND + b->in_room;
        for (size_t k = 0; k < BAND; k++)
            REQUIRE(got[k] == (char)UNTOUCHED && got[BAND + b->room + k] == (char)UNTOUCHED);
        if (asks(p, 't')) require_close(&p->program.args[i], own, expected + b->in_whole, b->own_bytes);
        else REQUIRE(b->own_bytes == 0 || memcmp(own, expected + b->in_whole, b->own_bytes) == 0);
        if (i == p->program.split.total) atrt_hash_bytes(&shared->agreed[rank], own, b->own_bytes);
        free(expected);
        free(got);
    }
}

static atrt_status run_across(const problem *p) {
    return atrt_run_across(p->table, p->dims, p->own_args, asks(p, '0') ? NULL : communicator, stream);
}

static void check_failure(problem *p) {
    atrt_status status = run_across(p);
    REQUIRE(status != ATRT_OK);
    atrt_hash_string(&shared->agreed[rank], atrt_last_error());
    if (rank == 0) printf("%s: %s\n", atrt_status_name(status), atrt_last_error());
    compare(p);
}

static size_t free_memory(void) {
    size_t available, all;
    CUDA(cuMemGetInfo_v2, AS(&available), AS(&all));
    return available;
}

/* `before` is the free memory from before the call. No test has a part of a total that takes more than one padding. */
static void check_memory(problem *p, size_t before) {
    size_t taken = before - free_memory();
    int64_t dims[ATRT_DIM_LIMIT];
    memcpy(dims, p->dims, sizeof dims);
    dims[p->program.split.dim] = p->slice.count + 2 * p->slice.halo;
    atrt_choice on_one_gpu;
    REQUIRE(atrt_describe(p->table, dims, p->own_args, &on_one_gpu) == ATRT_OK);
    size_t allowed = on_one_gpu.scratch_bytes;
    if (p->program.split.total >= 0) allowed += (size_t)ranks * ATRT_SCRATCH_ALIGNMENT;
    if (taken > allowed) fprintf(stderr, "the call took %zu bytes, and may take %zu\n", taken, allowed);
    REQUIRE(taken <= allowed);
}

static void check_graph(problem *p) {
    void *graph, *executable;
    CUDA(cuStreamBeginCapture_v2, AS(stream), 0);
    REQUIRE(run_across(p) == ATRT_OK);
    CUDA(cuStreamEndCapture, AS(stream), AS(&graph));
    CUDA(cuGraphInstantiateWithFlags, AS(&executable), AS(graph), 0);
    for (uint32_t seed = 2; seed <= 3; seed++) {
        set_up_data(p, seed);
        CUDA(cuGraphLaunch, AS(executable), AS(stream));
        REQUIRE(atrt_run(p->table, p->dims, p->whole_args, stream) == ATRT_OK);
        compare(p);
    }
    /* NCCL does not let a communicator go while a graph holds it. The fake driver has no such function. */
    call_driver("cuGraphExecDestroy", (const uintptr_t[4]){AS(executable)});
    CUDA(cuGraphDestroy, AS(graph));
}

static void check_success(problem *p) {
    size_t before = free_memory();
    REQUIRE(run_across(p) == ATRT_OK);
    if (asks(p, 'm')) check_memory(p, before);
    REQUIRE(atrt_run(p->table, p->dims, p->whole_args, stream) == ATRT_OK);
    compare(p);
    if (asks(p, 'g')) check_graph(p);
}

static void check(const char *words) {
    problem p = {0};
    size_t length = strcspn(words, ":");
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (strncmp(tables[i].name, words, length) == 0 && !tables[i].name[length]) p.table = tables[i].table();
    REQUIRE(p.table && atrt_program_parse(&p.program, p.table) == ATRT_OK);
    char *rest = (char *)words + length;
    for (int i = 0; i < p.program.dim_count; i++) p.dims[i] = strtoll(rest + 1, &rest, 10);
    p.letters = rest;
    if (asks(&p, 'm')) atrt_release(p.table);
    find_slice(&p);
    allocate_buffers(&p);
    set_up_data(&p, 1);
    if (asks(&p, 'e')) check_failure(&p);
    else check_success(&p);
    for (const buffer *b = p.of; b < p.of + p.program.arg_count; b++) {
        if (b->whole) CUDA(cuMemFree_v2, AS(b->whole));
        if (b->whole) CUDA(cuMemFree_v2, AS(b->memory));
    }
    atrt_arena_free(&p.program.arena);
}

static const char *doing;

static void say_where(void) {
    if (doing) fprintf(stderr, "in %s, on rank %d of %d\n", doing, rank, ranks);
}

/* NCCL refuses two ranks on one GPU, unless it takes them for different hosts. */
static _Noreturn void be_rank(int fewest, int most, char **cases) {
    char host[32];
    snprintf(host, sizeof host, "rank%d", rank);
    setenv("NCCL_HOSTID", host, 1);
    if (rank == 1 && getenv("RANK_1_CUDA")) call_driver("fake_script", (const uintptr_t[4]){AS(getenv("RANK_1_CUDA"))});
    alarm(PATIENCE_S);
    atexit(say_where);
    double start = now();
    open_gpu();
    stream = new_stream();
    for (ranks = fewest; ranks <= most; ranks++) {
        if (rank == 0) REQUIRE(ncclGetUniqueId(&shared->id) == ncclSuccess);
        pthread_barrier_wait(&shared->everyone);
        if (rank < ranks) {
            shared->agreed[rank] = atrt_hash_start();
            REQUIRE(ncclCommInitRank(&communicator, ranks, shared->id, rank) == ncclSuccess);
            for (char **next = cases; *next; next++) {
                if (rank == 0) dprintf(STDOUT_FILENO, "%.2f s: %s on %d ranks\n", now() - start, *next, ranks);
                check(doing = *next);
            }
            doing = NULL;
            REQUIRE(ncclCommDestroy(communicator) == ncclSuccess);
        }
        pthread_barrier_wait(&shared->everyone);
        for (int other = 1; rank == 0 && other < ranks; other++)
            REQUIRE(memcmp(&shared->agreed[other], &shared->agreed[0], sizeof(atrt_hash)) == 0);
    }
    fflush(stdout);
    _exit(0);
}

int main(int count, char **arguments) {
    REQUIRE(count > 3);
    int fewest = (int)strtol(arguments[1], NULL, 10), most = (int)strtol(arguments[2], NULL, 10), failed = 0;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED && fewest >= 1 && most <= MOST_RANKS);
    pthread_barrierattr_t between_processes;
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->everyone, &between_processes, (unsigned)most);
    pid_t children[MOST_RANKS] = {0}, ended;
    for (rank = 0; rank < most; rank++) {
        REQUIRE((children[rank] = fork()) >= 0);
        if (children[rank] == 0) be_rank(fewest, most, arguments + 3);
    }
    /* Once one has failed, the others would wait for it. */
    for (int status; (ended = wait(&status)) > 0; failed |= status != 0)
        for (int i = 0; i < most; i++) {
            if (children[i] == ended) children[i] = 0;
            if (children[i] && status != 0) kill(children[i], SIGKILL);
        }
    return failed;
}
