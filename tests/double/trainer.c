/* The trainer's side, which on a real GPU would go through the CUDA runtime. */
#include "tests/double/world.h"

void double_set_device(int ordinal)
{
    begin_control(__func__);
    context *primary = context_of(FIRST_DEVICE_HANDLE + ordinal);
    if (primary) {
        world.initialised = true;
        world.counts.device[ordinal].had_context = true;
        primary->retains += !primary->trainer_retains;
        primary->trainer_retains = true;
        this_thread.own_context = primary;
    }
    end_call();
}

void double_set_green_context(int ordinal)
{
    double_set_device(ordinal);
    this_thread.own_context = &world.green_contexts[ordinal];
}

static bool has_device(void)
{
    if (!current_context())
        breach(BREACH_CONTEXT, "call double_set_device first");
    return current_context();
}

void *double_stream(bool blocking)
{
    begin_control(__func__);
    stream *created = has_device() ? add_stream(true, blocking) : NULL;
    end_call();
    return created;
}

static void step(stream *on, void *into, const void *from, size_t size, int64_t nanoseconds)
{
    work job = {
        .name = "the trainer", .writes[0].bytes = into, .run = into && size ? run_copy : NULL};
    const block *source = find_block((uintptr_t)from);
    bool readable =
        size == 0 || (source && source->resource.kind != DEVICE_MEMORY
                          ? use_pinned_memory(job.reads, from, size)
                          : use_device_memory(job.reads, (uintptr_t)from, size, on->context));
    if (readable && !on->context->sticky_error)
        enqueue(on, &job, nanoseconds, false);
}

void double_step(void *stream_handle, void *into, const void *from, size_t size,
                 int64_t nanoseconds)
{
    begin_control("the trainer's step");
    stream *on = has_device() ? usable_stream(stream_handle) : NULL;
    if (on)
        step(on, into, from, size, nanoseconds);
    end_call();
}

void double_finish(void)
{
    begin_control(__func__);
    wait_until(end_of(NULL));
    end_call();
}
