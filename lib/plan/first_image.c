#include "lib/plan/first_image.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/sample/bad_samples.h"
#include "lib/source/runs.h"
#include "workers/base/pages.h"

enum { MOST_TRIES = 1000 };

typedef struct loaded_file {
    pf_pages memory;
    size_t size;
} loaded_file;

static uint8_t *make_room(void *user, size_t size, pinfeed_error *err)
{
    loaded_file *file = user;
    file->size = size;
    return pf_pages_map(&file->memory, pf_add(size, PF_PADDING), err) ? file->memory.base : NULL;
}

static bool load_from_disk(const pinfeed_source *source, const pf_settings *settings, int64_t index,
                           loaded_file *file, pinfeed_error *err)
{
    pf_location location;
    return pf_read_location(pf_source_locate(source, index, &location),
                            settings->config.max_file_bytes, make_room, file, &file->size, err);
}

/* The source writes the sample's other fields as it hands over the image: they need a place. */
static bool load_from_source(const pinfeed_source *source, const pf_settings *settings,
                             int64_t index, loaded_file *file, pinfeed_error *err)
{
    size_t columns_size = (size_t)source->field_count * sizeof(pf_column);
    size_t size = pf_add(pf_arena_cost(columns_size), pf_arena_cost(source->scratch_bytes));
    for (int i = 1; i < source->field_count; i++)
        size = pf_add(size, pf_arena_cost(pf_shape_bytes(&source->fields[i].shape)));
    pf_pages memory;
    if (!pf_pages_map(&memory, size, err))
        return false;

    pf_arena arena = {memory.base, memory.size};
    pf_column *columns = pf_arena_take(&arena, columns_size);
    for (int i = 1; columns && i < source->field_count; i++) {
        const pf_shape *shape = &source->fields[i].shape;
        size_t bytes = pf_shape_bytes(shape);
        columns[i] = (pf_column){pf_arena_take(&arena, bytes), bytes, shape->dtype};
    }
    pf_run run = {
        .columns = columns,
        .count = 1,
        .indices = &index,
        .slices = 1,
        .epoch = settings->config.epoch,
        .simd = settings->simd,
        .scratch = arena,
    };
    pf_image_ref image = {0};
    bool ok = pf_source_fill(source, &run, err) &&
              pf_source_image(source, 0, &run, 0, &image, err) && make_room(file, image.size, err);
    if (ok && image.size)
        memcpy(file->memory.base, image.data, image.size);
    pf_pages_unmap(&memory);
    return ok;
}

static bool probe(const pinfeed_source *source, const pf_settings *settings, int64_t index,
                  pf_header *header, pinfeed_error *err)
{
    const pf_field *field = &source->fields[0];
    if (field->kind == PF_FIELD_PIXELS) {
        *header = (pf_header){.width = field->width, .height = field->height};
        return true;
    }
    loaded_file file = {0};
    pf_probe_options options = pf_settings_probe(settings);
    bool ok = field->kind == PF_FIELD_FILES ? load_from_disk(source, settings, index, &file, err)
                                            : load_from_source(source, settings, index, &file, err);
    ok = ok && pf_probe((pf_bytes){file.memory.base, file.size}, &options, header, err);
    pf_pages_unmap(&file.memory);
    return ok;
}

static bool draw_for(const pinfeed_source *source, const pf_settings *settings,
                     const pf_recipe *recipe, int64_t index, pf_draw *draw, pinfeed_error *err)
{
    pf_header header;
    if (probe(source, settings, index, &header, err) &&
        pf_recipe_draw(recipe, 0, header.width, header.height, 1, draw, err))
        return true;
    char path[PATH_MAX];
    pinfeed_source_sample_path(source, index, path, sizeof path);
    err->index = index;
    return pf_fail_in(err, "%s", *path ? path : "the first image");
}

bool pf_first_image_size(const pinfeed_source *source, const pf_settings *settings,
                         const pf_recipe *recipe, int *width, int *height, pinfeed_error *err)
{
    int64_t tries =
        settings->config.on_error == PINFEED_FAIL ? 1 : PF_MIN(source->count, MOST_TRIES);
    pf_draw draw;
    for (int64_t index = 0; !draw_for(source, settings, recipe, index, &draw, err);) {
        if (++index == tries || !pf_is_bad_sample(err))
            return false;
    }
    *width = draw.width;
    *height = draw.height;
    return true;
}
