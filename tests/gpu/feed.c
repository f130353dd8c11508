#include "tests/gpu/feed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/photos.h"
#include "tests/support/wire.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

static _Noreturn void give_up(const char *message)
{
    fprintf(stderr, "feed: %s\n", message);
    abort();
}

static bool fill_numbered(void *bytes, pinfeed_sample *sample)
{
    pf_random random = {pf_subkey(sample->epoch, sample->index)};
    uint8_t *x = sample->fields[0];
    for (int64_t at = 0; at < *(int64_t *)bytes; at += 61)
        x[at] = (uint8_t)pf_random_bits(&random);
    return true;
}

pinfeed_source *numbered_source(int64_t count, int64_t bytes)
{
    int64_t *user = malloc(sizeof *user);
    *user = bytes;
    pinfeed_callback_field x = {
        .size = sizeof x, .name = "x", .dtype = PINFEED_U8, .ndim = 1, .shape = {bytes}};
    pinfeed_callbacks callbacks = {.size = sizeof callbacks,
                                   .count = count,
                                   .fields = &x,
                                   .field_count = 1,
                                   .fill = fill_numbered,
                                   .destroy = free,
                                   .user = user};
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &err);
    if (!source)
        give_up(err.message);
    return source;
}

pinfeed_source *folder_source(const char *path)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_folder(path, NULL, &err);
    if (!source)
        give_up(err.message);
    return source;
}

pinfeed_source *photo_source(int count)
{
    static const char *folder;
    static int folder_count;
    if (count != folder_count) {
        char name[32];
        snprintf(name, sizeof name, "photos-%d", count);
        folder = test_folder(name, count, 2, 24, 48);
        folder_count = count;
    }
    return folder_source(folder);
}

pinfeed_source *doubtful_source(int count)
{
    static int written;
    for (int i = 0; count != written && i < count; i++) {
        test_blob photo = test_jpeg(48, 32, i);
        if (i % 3 == 0)
            test_damage_scan(photo, i);
        test_write(test_path("doubtful-%d/a/%02d.jpg", count, i), photo.data, photo.size);
        free(photo.data);
    }
    written = count;
    return folder_source(test_path("doubtful-%d", count));
}

bool feed_open(feed *self, pinfeed_source *source, pinfeed_config config, int batches)
{
    config.size = sizeof config;
    *self = (feed){.source = source, .config = config};
    self->loader = pinfeed_open(source, &config, &self->err);
    if (!self->loader)
        return false;
    const pinfeed_loader_info *info = pinfeed_describe(self->loader);
    self->parts = info->part_count;
    for (int part = 0; part < self->parts; part++) {
        self->devices[part] = info->devices[part];
        self->streams[part] = trainer_stream(info->devices[part]);
    }
    self->seen_capacity = info->batch_bytes * self->parts * batches;
    self->seen = trainer_buffer(self->seen_capacity);
    return true;
}

void feed_read(feed *self, int part, const pinfeed_batch *batch)
{
    const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
    pinfeed_sample_info first = {.size = sizeof first};
    if (!pinfeed_describe_sample(batch, 0, &first))
        return;
    if (self->reading_count == PF_COUNT(self->readings))
        give_up("too many batches");
    self->readings[self->reading_count++] =
        (feed_reading){info->epoch, first.position, info->count, self->seen_bytes};

    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(batch, i)); i++) {
        if (self->seen_bytes + field->bytes > self->seen_capacity)
            give_up("more batches than feed_open was told of");
        trainer_step(self->devices[part], self->streams[part], self->seen + self->seen_bytes, field,
                     i == 0 ? self->step_nanoseconds : 0);
        self->seen_bytes += field->bytes;
    }
}

pinfeed_status feed_step(feed *self)
{
    pinfeed_batch *parts[PINFEED_MAX_DEVICES];
    pinfeed_status status = pinfeed_next_parts(self->loader, self->streams, parts, &self->err);
    for (int part = 0; status == PINFEED_OK && part < self->parts; part++) {
        feed_read(self, part, parts[part]);
        /* If the device fails here, the next call says so. */
        if (pinfeed_release(parts[part], self->streams[part]) == PINFEED_ERROR_USAGE)
            give_up("a batch could not be released");
    }
    return status;
}

pinfeed_status feed_epoch(feed *self)
{
    pinfeed_status status;
    while ((status = feed_step(self)) == PINFEED_OK)
        continue;
    return status;
}

/* `epoch` is a whole one, as one batch on the host. */
static bool matches(const feed *self, const feed_reading *reading, const pinfeed_batch *epoch)
{
    const uint8_t *seen = self->seen + reading->offset;
    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(epoch, i)); i++) {
        size_t sample_bytes = field->bytes / field->shape[0];
        const uint8_t *expected = (const uint8_t *)field->data + reading->position * sample_bytes;
        if (memcmp(seen, expected, reading->count * sample_bytes) != 0)
            return false;
        seen += reading->count * sample_bytes;
    }
    return true;
}

static int64_t check_readings(const feed *self)
{
    pinfeed_config config = self->config;
    config.batch_size = pinfeed_source_count(self->source);
    config.micro_batch = config.memory = config.device_memory = config.device_slots = 0;
    config.device = NULL;
    config.pool = NULL;
    config.manual_copy = false;
    config.threads = config.slots = 1;
    pinfeed_error err;
    pinfeed_loader *host = pinfeed_open(self->source, &config, &err);
    if (!host)
        give_up(err.message);

    pinfeed_batch *epoch = NULL;
    int64_t samples = 0;
    for (int i = 0; samples >= 0 && i < self->reading_count; i++) {
        const feed_reading *reading = &self->readings[i];
        if (!epoch || pinfeed_describe_batch(epoch)->epoch != reading->epoch) {
            pinfeed_release(epoch, NULL);
            if (pinfeed_set_epoch(host, reading->epoch, &err) != PINFEED_OK ||
                pinfeed_next(host, NULL, &epoch, &err) != PINFEED_OK)
                give_up(err.message);
        }
        samples = matches(self, reading, epoch) ? samples + reading->count : -1;
    }
    pinfeed_release(epoch, NULL);
    pinfeed_close(host);
    return samples;
}

int64_t feed_close(feed *self)
{
    pinfeed_close(self->loader);
    trainer_finish();
    int64_t samples = self->reading_count ? check_readings(self) : 0;
    pinfeed_source_close(self->source);
    return samples;
}
