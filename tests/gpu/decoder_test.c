/* The GPU's decoder gives the host's bytes. */
#include "lib/cuda/decoder.h"
#include "lib/cuda/host_memory.h"
#include "tests/gpu/suite.h"
#include "tests/support/baseline.h"
#include "tests/support/wire.h"

GPU_SUITE(decoder);

static test_wire wire;
static pinfeed_error err;

/* A copy of the host's bytes, in device memory. */
static void *send(pf_device *device, const void *bytes, size_t size)
{
    pf_host_memory pinned;
    void *memory = pf_device_alloc(device, size, &err);
    cr_assert(memory && pf_host_memory_make(&pinned, &device, 1, size, &err) &&
                  pf_device_copy(device, memory, memcpy(pinned.base, bytes, size), size, &err) &&
                  pf_device_drain(device, &err),
              "%s", err.message);
    pf_host_memory_free(&pinned);
    return memory;
}

static void take_back(pf_device *device, void *bytes, void *memory, size_t size)
{
    pf_host_memory pinned;
    cr_assert(
        pf_host_memory_make(&pinned, &device, 1, size, &err) &&
            pf_stream_fetch(device, pf_device_stream(device), pinned.base, memory, size, &err) &&
            pf_device_drain(device, &err),
        "%s", err.message);
    memcpy(bytes, pinned.base, size);
    pf_host_memory_free(&pinned);
    pf_device_free(device, memory);
}

/* Checks the rows so far, and counts the doubts. */
static int decode_on_device(size_t scratch_size)
{
    pf_device *device = pf_device_open(0, &err);
    cr_assert(device && pf_device_prepare_decoder(device, &err), "%s", err.message);
    pf_wire_batch host = test_wire_batch(&wire, scratch_size);
    pf_wire_batch batch = host;
    size_t count = (size_t)host.count;
    batch.rows = send(device, host.rows, count * sizeof *host.rows);
    batch.payloads = send(device, host.payloads, host.payloads_size);
    batch.images = send(device, host.images, count * host.stride);
    batch.doubts = send(device, host.doubts, count);
    batch.scratch = send(device, host.scratch, scratch_size);

    cr_assert(pf_device_decode(device, &batch, host.rows, &err), "%s", err.message);
    take_back(device, host.images, batch.images, count * host.stride);
    take_back(device, host.doubts, batch.doubts, count);
    int doubts;
    const char *broken = test_wire_judge(&wire, &host, &doubts);
    cr_assert_null(broken, "%s", broken);

    pf_device_free(device, (void *)batch.rows);
    pf_device_free(device, (void *)batch.payloads);
    pf_device_free(device, batch.scratch);
    pf_device_close(device);
    test_wire_release(&host);
    test_wire_free(&wire);
    return doubts;
}

static void add_seeded_rows(int count, bool damaged)
{
    pf_random random = {damaged};
    for (int row = 0; row < count; row++) {
        test_jpeg_kind kind = test_draw_ordinary(&random, row % 16 ? 64 : 500);
        kind.orientation = row % 9;
        kind.scans = !damaged && row % 10 == 9 ? TEST_PROGRESSIVE : TEST_ONE_SCAN;
        test_blob file = test_make_jpeg(kind, row);
        if (damaged)
            test_damage_scan(file, row);
        test_blob table = row % 3 ? (test_blob){0} : test_baseline_table(file);
        test_wire_add(&wire, (test_wire_request){file, table, row});
        free(table.data);
        free(file.data);
    }
}

Test(decoder, gives_the_hosts_bytes_for_a_mixed_batch_in_chunks)
{
    add_seeded_rows(200, false);
    cr_assert_eq(decode_on_device(wire.scratch_size), 0);
}

Test(decoder, gives_the_hosts_bytes_or_a_doubt_for_damaged_scans)
{
    add_seeded_rows(200, true);
    cr_assert_gt(decode_on_device(2 * wire.scratch_size), 0);
}
