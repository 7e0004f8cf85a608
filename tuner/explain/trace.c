#include "tuner/explain/trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "tuner/output.h"

static void add_name(json *to, const char *what, size_t process, size_t thread, const char *name) {
    json_open(to, NULL, '{');
    json_string(to, "name", what);
    json_string(to, "ph", "M");
    json_number(to, "pid", (double)process);
    json_number(to, "tid", (double)thread);
    json_open(to, "args", '{');
    json_string(to, "name", name);
    json_close(to, '}');
    json_close(to, '}');
}

static void add_work(json *to, size_t process, size_t thread, const timed_work *work) {
    static const char *const kinds[] = {[WORK_KERNEL] = "kernel",
                                        [WORK_UPLOAD] = "upload",
                                        [WORK_DOWNLOAD] = "download",
                                        [WORK_COPY] = "copy",
                                        [WORK_FILL] = "fill"};
    json_open(to, NULL, '{');
    json_string(to, "name", work->kind == WORK_KERNEL ? work->name : kinds[work->kind]);
    json_string(to, "cat", kinds[work->kind]);
    json_string(to, "ph", "X");
    json_number(to, "pid", (double)process);
    json_number(to, "tid", (double)thread);
    json_number(to, "ts", work->start_us);
    json_number(to, "dur", work->duration_us);
    json_open(to, "args", '{');
    if (work->bytes) json_number(to, "bytes", (double)work->bytes);
    if (work->bytes) json_number(to, "GB/s", (double)work->bytes / work->duration_us / 1000);
    json_close(to, '}');
    json_close(to, '}');
}

/* Streams are numbered as they first get work, so the caller's is 1. */
static void add_timeline(json *to, size_t process, const spec *job, const account *of) {
    text label = {0};
    text_print(&label, "%s %s: %s", job->name, of->shape_text, of->stored.chosen.code.config);
    add_name(to, "process_name", process, 0, label.bytes);
    text_free(&label);
    uint32_t *streams = NULL;
    size_t count = 0;
    for (const timed_work *work = of->timeline; work < of->timeline + of->timeline_length; work++) {
        size_t place = 0;
        while (place < count && streams[place] != work->stream) place++;
        if (place == count) {
            char name[32];
            *APPEND(streams, count) = work->stream;
            snprintf(name, sizeof name, "stream %zu", count);
            add_name(to, "thread_name", process, count, name);
        }
        add_work(to, process, place + 1, work);
    }
    free(streams);
}

outcome trace_write(const char *path, const spec *job, const device_account *on) {
    json document = {0};
    json_open(&document, NULL, '{');
    json_string(&document, "displayTimeUnit", "ns");
    json_open(&document, "traceEvents", '[');
    for (size_t i = 0; i < on->count; i++)
        if (on->winners[i].timeline_length) add_timeline(&document, i + 1, job, &on->winners[i]);
    json_close(&document, ']');
    json_close(&document, '}');
    outcome result = output_write(path, &document.out, NULL);
    text_free(&document.out);
    return result;
}
