/* The list of what has been handed out, which gives meaning to handles and finds leaks. */
#include <stdlib.h>

#include "tests/double/world.h"

static const char *const kind_names[] = {
    [DEVICE_MEMORY] = "device memory",
    [HOST_MEMORY] = "pinned memory",
    [REGISTERED_MEMORY] = "registered memory",
    [EVENT] = "an event",
    [MODULE] = "a module",
};

void *add_resource(int kind, size_t size)
{
    resource *added = calloc(1, size);
    if (!added)
        abort();
    *added = (resource){.next = world.resources, .context = current_context(), .kind = kind};
    world.resources = added;
    world.counts.allocations++;
    return added;
}

void remove_resource(resource *gone)
{
    resource **link = &world.resources;
    while (*link != gone)
        link = &(*link)->next;
    *link = gone->next;
    free(gone);
}

void *find_resource(const void *handle, int kind)
{
    for (resource *each = world.resources; each; each = each->next) {
        if (each == handle && (int)each->kind == kind)
            return each;
    }
    breach(BREACH_HANDLE, "%p is not %s", handle, kind_names[kind]);
    return NULL;
}

void check_empty(const context *owner)
{
    for (const resource *each = world.resources; each; each = each->next) {
        if (each->context == owner)
            breach(BREACH_LEAK, "GPU %d still has %s", ordinal_of(owner), kind_names[each->kind]);
    }
    for (const stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each->alive && !each->trainers && each->context == owner)
            breach(BREACH_LEAK, "GPU %d still has a stream", ordinal_of(owner));
    }
}
