/* tests/gpu/trainer.h, on the double's controls. */
#include <stdlib.h>

#include "tests/double/double.h"
#include "tests/gpu/trainer.h"
#include "workers/base/size.h"

static void *buffers[256];
static size_t buffer_count;

pinfeed_stream trainer_stream(int device)
{
    double_set_device(device);
    return double_stream(false);
}

void *trainer_buffer(size_t size)
{
    if (buffer_count == PF_COUNT(buffers))
        abort();
    return buffers[buffer_count++] = calloc(1, size);
}

void trainer_step(int device, pinfeed_stream stream, void *into, const pinfeed_tensor *field,
                  int64_t nanoseconds)
{
    double_set_device(device);
    double_step(stream, into, field->data, field->bytes, nanoseconds);
}

void trainer_finish(void)
{
    double_finish();
}

void trainer_close(void)
{
    while (buffer_count > 0)
        free(buffers[--buffer_count]);
}
