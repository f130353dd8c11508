/* The controls that set the double up and ask what it saw, and the ends of the process. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/double/world.h"
#include "workers/base/size.h"

static void configure(const double_settings *settings)
{
    world.settings = with_defaults(settings);
    world.random = (pf_random){world.settings.seed};
    world.fault_candidates = world.counts.calls = 0;
}

void double_configure(const double_settings *settings)
{
    begin_control(__func__);
    configure(settings);
    end_call();
}

void double_reset(const double_settings *settings)
{
    begin_control(__func__);
    for (work *next; world.queue; world.queue = next) {
        next = world.queue->next;
        free(world.queue);
    }
    while (world.resources) {
        if (is_memory(world.resources))
            discard_block((block *)world.resources);
        else
            remove_resource(world.resources);
    }
    memset(&world, 0, sizeof world);
    this_thread = (thread_state){0};
    configure(settings);
    end_call();
}

void double_forbid_allocation(bool forbid)
{
    begin_control(__func__);
    world.allocation_forbidden = forbid;
    end_call();
}

unsigned double_breaches(const char **first)
{
    begin_control(__func__);
    unsigned breaches = world.breaches;
    world.breaches = 0;
    if (first)
        *first = breaches ? world.first_breach : "no breach";
    end_call();
    return breaches;
}

void double_check_thread(void)
{
    begin_control(__func__);
    if (this_thread.depth != 0)
        breach(BREACH_CONTEXT, "a context is still pushed");
    if (this_thread.mode != CU_STREAM_CAPTURE_MODE_GLOBAL)
        breach(BREACH_CAPTURE, "the thread's capture mode was not restored");
    end_call();
}

void double_check_leaks(void)
{
    begin_control("the check for leaks");
    for (const context *each = world.contexts; each < world.contexts + DOUBLE_MAX_DEVICES; each++) {
        check_empty(each);
        if (each->retains > each->trainer_retains)
            breach(BREACH_LEAK, "GPU %d's context is still retained", ordinal_of(each));
    }
    end_call();
}

double_counts double_count(void)
{
    begin_control(__func__);
    double_counts counts = world.counts;
    end_call();
    return counts;
}

size_t double_timeline(double_span *spans, size_t most)
{
    begin_control(__func__);
    size_t count = PF_MIN(most, world.span_count);
    memcpy(spans, world.spans, count * sizeof *spans);
    end_call();
    return count;
}

static void write_report(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        abort();
    }
    double_counts counts = double_count();
    fprintf(file, "peak_pinned_bytes %" PRIu64 "\n", counts.peak_pinned_bytes);
    for (int i = 0; i < DOUBLE_MAX_DEVICES; i++) {
        if (counts.device[i].had_context)
            fprintf(file,
                    "gpu%d_peak_bytes %" PRIu64 "\ngpu%d_bytes_copied %" PRIu64
                    "\ngpu%d_decodes %" PRId64 "\n",
                    i, counts.device[i].peak_bytes, i, counts.device[i].bytes_copied, i,
                    counts.device[i].decodes);
    }
    fclose(file);
}

static void in_child(void)
{
    world.forked = world.initialised;
    unlock_world();
}

__attribute__((constructor)) static void at_start(void)
{
    double_settings settings = settings_from_environment();
    configure(&settings);
    pthread_atfork(lock_world, unlock_world, in_child);
}

__attribute__((destructor)) static void at_exit(void)
{
    if (world.forked || !world.initialised)
        return;
    const char *report = getenv("PINFEED_DOUBLE_REPORT");
    if (report)
        write_report(report);
    double_check_leaks();
}
