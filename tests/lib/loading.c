#include "tests/lib/loading.h"

#include <stdio.h>
#include <stdlib.h>

#include "workers/base/random.h"

enum { INDEX_AT, EPOCH_AT, KEY_AT, FILLER_AT };

static void must(bool ok, const pinfeed_error *err)
{
    if (ok)
        return;
    fprintf(stderr, "unexpected: %s\n", err->message);
    abort();
}

pinfeed_source *must_open_folder(const char *path)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_folder(path, NULL, &err);
    must(source, &err);
    return source;
}

pinfeed_loader *must_open(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_error err;
    pinfeed_loader *loader = pinfeed_open(source, config, &err);
    must(loader, &err);
    return loader;
}

pinfeed_batch *must_get(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    must(pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK, &err);
    return batch;
}

pinfeed_stats must_get_stats(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_stats stats = {.size = sizeof stats};
    must(pinfeed_get_stats(loader, &stats, &err) == PINFEED_OK, &err);
    return stats;
}

uint64_t digest_row(const pinfeed_batch *batch, int64_t row)
{
    pinfeed_sample_info sample = {.size = sizeof sample};
    if (!pinfeed_describe_sample(batch, row, &sample))
        abort();
    const pinfeed_geometry *box = sample.geometry;
    uint64_t digest = pf_subkey((uint64_t)sample.position, (uint64_t)sample.index);
    if (box)
        digest = pf_subkey(digest, (uint64_t)(int64_t)(box->x * 4096 + box->y + box->width / 4096));
    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(batch, i)); i++) {
        size_t size = field->bytes / (size_t)field->shape[0];
        uint8_t *fetched = field->host ? NULL : malloc(field->bytes);
        if (!field->host &&
            (!fetched || pinfeed_fetch((pinfeed_batch *)batch, i, fetched, NULL) != PINFEED_OK))
            abort();
        const uint8_t *bytes = (const uint8_t *)(fetched ? fetched : field->host) + row * size;
        for (size_t at = 0; at < size; at++)
            digest = (digest ^ bytes[at]) * PF_GOLDEN_RATIO;
        digest = pf_mix(digest);
        free(fetched);
    }
    return digest;
}

uint64_t digest_epoch(pinfeed_loader *loader)
{
    uint64_t digest = 0;
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, &err)) == PINFEED_OK) {
        for (int64_t row = 0; row < pinfeed_describe_batch(batch)->count; row++)
            digest = pf_subkey(digest, digest_row(batch, row));
        pinfeed_release(batch, NULL);
    }
    must(status == PINFEED_END, &err);
    return digest;
}

uint64_t digest_run(pinfeed_source *source, const pinfeed_config *config, int epochs)
{
    pinfeed_loader *loader = must_open(source, config);
    uint64_t digest = 0;
    for (int epoch = 0; epoch < epochs; epoch++)
        digest = pf_subkey(digest, digest_epoch(loader));
    pinfeed_close(loader);
    return digest;
}

typedef struct numbering {
    int64_t length;
    sample_hook *hook;
} numbering;

static bool fill_numbered(void *user, pinfeed_sample *sample)
{
    const numbering *how = user;
    if (how->hook && !how->hook(sample))
        return false;
    int64_t *x = sample->fields[0];
    for (int64_t i = 0; i < how->length; i++)
        x[i] = sample->index;
    x[EPOCH_AT] = sample->epoch;
    x[KEY_AT] = (int64_t)sample->key;
    return true;
}

pinfeed_source *numbered_source(int64_t count, int64_t length, sample_hook *hook)
{
    numbering *how = malloc(sizeof *how);
    if (!how || length < FILLER_AT)
        abort();
    *how = (numbering){length, hook};
    pinfeed_callback_field x = {sizeof x, "x", PINFEED_I64, 1, {length}};
    pinfeed_callbacks callbacks = {
        sizeof callbacks, count, &x, 1, .fill = fill_numbered, .destroy = free, .user = how,
    };
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &err);
    must(source, &err);
    return source;
}

bool is_numbered_right(const pinfeed_batch *batch)
{
    const pinfeed_tensor *field = pinfeed_field(batch, "x");
    const int64_t *indices = pinfeed_field(batch, "index")->host;
    for (int64_t row = 0; row < field->shape[0]; row++) {
        const int64_t *x = (const int64_t *)field->host + row * field->strides[0];
        if (x[INDEX_AT] != indices[row] || x[EPOCH_AT] != pinfeed_describe_batch(batch)->epoch)
            return false;
        for (int64_t i = FILLER_AT; i < field->shape[1]; i++) {
            if (x[i] != indices[row])
                return false;
        }
    }
    return true;
}
