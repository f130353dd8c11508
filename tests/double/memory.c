/* Device, pinned and registered memory. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/double/api.h"
#include "workers/base/size.h"

/* All that cuMemAlloc promises, and so all that the double gives. */
enum { DEVICE_ALIGNMENT = 256 };

bool is_memory(const resource *thing)
{
    return thing->kind != EVENT && thing->kind != MODULE;
}

static block *find_overlap(uintptr_t address, size_t size)
{
    for (resource *each = world.resources; each; each = each->next) {
        block *memory = (block *)each;
        if (is_memory(each) && address < memory->address + memory->size &&
            memory->address < address + size)
            return memory;
    }
    return NULL;
}

block *find_block(uintptr_t address)
{
    return find_overlap(address, 1);
}

static bool use_memory(use *range, uintptr_t address, size_t size, bool on_device)
{
    const char *kind = on_device ? "device" : "pinned";
    block *memory = find_block(address);
    if (!memory || (memory->resource.kind == DEVICE_MEMORY) != on_device) {
        breach(BREACH_RANGE, "%#jx is not in %s memory", (uintmax_t)address, kind);
        return false;
    }
    size_t offset = address - memory->address;
    if (size > memory->size - offset) {
        breach(BREACH_RANGE, "%zu bytes at %zu overrun a %s block of %zu", size, offset, kind,
               memory->size);
        return false;
    }
    *range = (use){memory, memory->bytes + offset, size};
    return true;
}

bool use_device_memory(use *range, uintptr_t address, size_t size, const context *owner)
{
    if (!use_memory(range, address, size, true))
        return false;
    if (range->block->resource.context == owner)
        return true;
    breach(BREACH_CONTEXT, "a stream of GPU %d uses memory of GPU %d", ordinal_of(owner),
           ordinal_of(range->block->resource.context));
    return false;
}

bool use_pinned_memory(use *range, const void *address, size_t size)
{
    return use_memory(range, (uintptr_t)address, size, false);
}

static void account(const block *memory, int64_t change)
{
    double_counts *all = &world.counts;
    double_device_counts *device = &all->device[ordinal_of(memory->resource.context)];
    *(memory->resource.kind == DEVICE_MEMORY ? &device->bytes : &all->pinned_bytes) += change;
    device->peak_bytes = PF_MAX(device->peak_bytes, device->bytes);
    all->peak_pinned_bytes = PF_MAX(all->peak_pinned_bytes, all->pinned_bytes);
}

static void add_block(int kind, uintptr_t address, uint8_t *bytes, size_t size)
{
    block *added = add_resource(kind, sizeof *added);
    added->address = address;
    added->bytes = bytes;
    added->size = size;
    account(added, (int64_t)size);
}

static uint8_t *map(size_t size, int protection)
{
    void *mapped = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        abort();
    return mapped;
}

static uint8_t *map_poisoned(size_t size)
{
    return memset(map(size, PROT_READ | PROT_WRITE), DOUBLE_POISON, size);
}

void discard_block(block *memory)
{
    if (memory->resource.kind == DEVICE_MEMORY) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        munmap((void *)(memory->address - DEVICE_ALIGNMENT), memory->size + DEVICE_ALIGNMENT);
    if (memory->resource.kind != REGISTERED_MEMORY)
        munmap(memory->bytes, memory->size);
    account(memory, -(int64_t)memory->size);
    remove_resource(&memory->resource);
}

static bool is_mapped(uint8_t *bytes)
{
    return msync(bytes - (uintptr_t)bytes % sysconf(_SC_PAGESIZE), 1, MS_ASYNC) == 0;
}

static void give_back(uintptr_t address, int kind)
{
    block *memory = find_block(address);
    if (!memory || memory->address != address || (int)memory->resource.kind != kind) {
        breach(BREACH_FREE, "%#jx is not the start of a block of this kind", (uintmax_t)address);
        return;
    }
    if (kind == DEVICE_MEMORY && !check_current(memory->resource.context))
        return;
    if (!is_mapped(memory->bytes))
        breach(BREACH_FREE, "the pages were unmapped first");
    const work *user = find_user(memory);
    if (user) {
        breach(BREACH_FREE, "%s may still be using this memory", user->name);
        moment end = end_of(NULL);
        observe(&end);
    }
    discard_block(memory);
}

static uint64_t free_bytes(void)
{
    return world.settings.memory - world.counts.device[ordinal_of(current_context())].bytes;
}

CUresult fake_MemGetInfo(size_t *free, size_t *total)
{
    if (begin_call("cuMemGetInfo", IN_CONTEXT | UNSAFE_IN_CAPTURE)) {
        *free = free_bytes();
        *total = world.settings.memory;
    }
    return end_call();
}

static bool check_size(size_t size)
{
    if (size == 0)
        breach(BREACH_ARGUMENT, "the size is 0");
    return size > 0;
}

CUresult fake_MemAlloc(CUdeviceptr *address, size_t size)
{
    if (begin_call("cuMemAlloc", IN_CONTEXT | ALLOCATES | UNSAFE_IN_CAPTURE) && check_size(size)) {
        if (size > free_bytes()) {
            refuse(CUDA_ERROR_OUT_OF_MEMORY);
        } else {
            *address = (uintptr_t)map(size + DEVICE_ALIGNMENT, PROT_NONE) + DEVICE_ALIGNMENT;
            add_block(DEVICE_MEMORY, *address, map_poisoned(size), size);
        }
    }
    return end_call();
}

CUresult fake_MemFree(CUdeviceptr address)
{
    if (begin_call("cuMemFree", IN_CONTEXT | GIVES_BACK | UNSAFE_IN_CAPTURE))
        give_back(address, DEVICE_MEMORY);
    return end_call();
}

static bool check_portable(unsigned flags, unsigned portable)
{
    if (flags != portable)
        breach(BREACH_ARGUMENT, "the flags are %#x, and should be PORTABLE alone", flags);
    return flags == portable;
}

CUresult fake_MemHostAlloc(void **memory, size_t size, unsigned flags)
{
    if (begin_call("cuMemHostAlloc", IN_CONTEXT | ALLOCATES | UNSAFE_IN_CAPTURE) &&
        check_size(size) && check_portable(flags, CU_MEMHOSTALLOC_PORTABLE)) {
        *memory = map_poisoned(size);
        add_block(HOST_MEMORY, (uintptr_t)*memory, *memory, size);
    }
    return end_call();
}

CUresult fake_MemFreeHost(void *memory)
{
    if (begin_call("cuMemFreeHost", IN_CONTEXT | GIVES_BACK | UNSAFE_IN_CAPTURE))
        give_back((uintptr_t)memory, HOST_MEMORY);
    return end_call();
}

CUresult fake_MemHostRegister(void *memory, size_t size, unsigned flags)
{
    if (begin_call("cuMemHostRegister", IN_CONTEXT | ALLOCATES | UNSAFE_IN_CAPTURE) &&
        check_size(size) && check_portable(flags, CU_MEMHOSTREGISTER_PORTABLE)) {
        if (world.settings.register_result)
            refuse((CUresult)world.settings.register_result);
        else if (find_overlap((uintptr_t)memory, size))
            breach(BREACH_RANGE, "some of these bytes are pinned already");
        else
            add_block(REGISTERED_MEMORY, (uintptr_t)memory, memory, size);
    }
    return end_call();
}

CUresult fake_MemHostUnregister(void *memory)
{
    if (begin_call("cuMemHostUnregister", IN_CONTEXT | GIVES_BACK | UNSAFE_IN_CAPTURE))
        give_back((uintptr_t)memory, REGISTERED_MEMORY);
    return end_call();
}
