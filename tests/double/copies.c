/* Copies. Only those to the device take time on the link. */
#include <string.h>

#include "tests/double/api.h"

void run_copy(const work *job)
{
    memcpy(job->writes->bytes, job->reads->bytes, job->reads->size);
}

static void copy_to_device(stream *on, CUdeviceptr to, const void *from, size_t size)
{
    const double_settings *settings = &world.settings;
    bool pageable = settings->allow_pageable && !find_block((uintptr_t)from);
    work job = {.name = "a copy to the device", .run = run_copy, .spoiled = settings->wrong_copies};
    job.reads[0] = (use){.bytes = (uint8_t *)from, .size = size};
    if (!use_device_memory(job.writes, to, size, on->context) ||
        !(pageable || use_pinned_memory(job.reads, from, size)))
        return;

    double rate = pageable ? settings->link_rate / 2 : settings->link_rate;
    enqueue(on, &job, settings->link_latency + (int64_t)((double)size / rate * 1e9), true);
    if (pageable) /* the caller may change the bytes as soon as we return */
        run_until(&on->tail);
    double_device_counts *counts = &world.counts.device[ordinal_of(on->context)];
    counts->copies++;
    counts->bytes_copied += size;
}

CUresult fake_MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream handle)
{
    stream *on = begin_call("cuMemcpyHtoDAsync", IN_CONTEXT) ? usable_stream(handle) : NULL;
    if (on)
        copy_to_device(on, to, from, size);
    return end_call();
}

CUresult fake_MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream handle)
{
    stream *on = begin_call("cuMemcpyDtoHAsync", IN_CONTEXT) ? usable_stream(handle) : NULL;
    work job = {.name = "a copy to the host", .run = run_copy};
    if (on && use_device_memory(job.reads, from, size, on->context) &&
        use_pinned_memory(job.writes, to, size))
        enqueue(on, &job, 0, false);
    return end_call();
}

CUresult fake_MemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle)
{
    stream *on = begin_call("cuMemcpyDtoDAsync", IN_CONTEXT) ? usable_stream(handle) : NULL;
    work job = {.name = "a copy within the device", .run = run_copy};
    if (on && use_device_memory(job.reads, from, size, on->context) &&
        use_device_memory(job.writes, to, size, on->context))
        enqueue(on, &job, 0, false);
    return end_call();
}
