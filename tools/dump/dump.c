/* pinfeed dump: writes what the loader delivers to .npy files. */
#include <stdlib.h>

#include "../figures.h"
#include "../json.h"
#include "../progress.h"
#include "dump_folder.h"
#include "npy.h"
#include "padding.h"

typedef struct dump_settings {
    const char *out;
} dump_settings;

static const option dump_options[] = {
    {"out", "DIR", read_text, offsetof(dump_settings, out), "the folder, made if it is missing"},
    {0},
};

typedef struct dump {
    batch_feed feed;
    dump_folder folder;
    void *fetched; /* room for a field that only a GPU has */
} dump;

/* At first they only keep their places, as the rows are not counted yet. */
static bool write_headers(const dump *self)
{
    for (int i = 0; i < self->folder.field_count; i++) {
        FILE *file = self->folder.files[i]->file;
        pinfeed_tensor room = roomiest_field(self->feed.loader, i);
        if (fseek(file, 0, SEEK_SET) == 0) /* it fails only in flushing, which the check sees */
            npy_write_header(file, &room, self->feed.samples);
        if (!pending_file_check(self->folder.files[i]))
            return false;
    }
    return true;
}

static void write_image_keys(json *out, const pinfeed_source *source,
                             const pinfeed_sample_info *sample)
{
    char path[2 * PATH_MAX]; /* the root, and what is opened relative to it */
    bool has_path = pinfeed_source_sample_path(source, sample->index, path, sizeof path) > 0;
    json_string(out, "path", has_path ? path : NULL);

    const pinfeed_geometry *geometry = sample->geometry;
    json_array(out, "crop");
    json_number(out, NULL, geometry->x);
    json_number(out, NULL, geometry->y);
    json_number(out, NULL, geometry->width);
    json_number(out, NULL, geometry->height);
    json_end(out);
    json_bool(out, "flip", geometry->flip_horizontal);
    json_bool(out, "flip_vertical", geometry->flip_vertical);
    json_bool(out, "warped", geometry->warped);
}

/* Under a key of their own, so that no field's name can pass for one of ours. */
static void write_texts(json *out, const pinfeed_batch *batch, int64_t row)
{
    int count = 0;
    const pinfeed_tensor *field;
    for (int number = 0; (field = pinfeed_field_at(batch, number)); number++) {
        if (field->kind == PINFEED_KIND_TEXT && count++ == 0)
            json_object(out, "text");
        if (field->kind == PINFEED_KIND_TEXT)
            json_string(out, field->name, (const char *)field->host + row * field->strides[0]);
    }
    if (count > 0)
        json_end(out);
}

/* earlier_dump.c knows a list by these keys. */
static bool write_samples(const dump *self, const pinfeed_batch *batch)
{
    const pending_file *list = self->folder.files[self->folder.field_count];
    const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
    const pinfeed_loader_info *loader = self->feed.info;
    const pinfeed_bucket *bucket = pinfeed_describe_bucket(self->feed.loader, info->bucket);
    pinfeed_sample_info sample = {.size = sizeof sample};
    for (int64_t row = 0; pinfeed_describe_sample(batch, row, &sample); row++) {
        json out = {.file = list->file};
        json_object(&out, NULL);
        json_integer(&out, "epoch", info->epoch);
        json_integer(&out, "batch", info->number);
        json_integer(&out, "position", sample.position);
        json_integer(&out, "index", sample.index);
        json_bool(&out, "padded", sample.padded);
        json_bool(&out, "replaced", sample.replaces >= 0);
        if (loader->world > 1) {
            json_integer(&out, "rank", loader->rank);
            json_integer(&out, "world", loader->world);
        }
        if (sample.geometry)
            write_image_keys(&out, self->feed.source, &sample);
        if (bucket) {
            json_array(&out, "bucket");
            json_integer(&out, NULL, bucket->height);
            json_integer(&out, NULL, bucket->width);
            json_end(&out);
        }
        write_texts(&out, batch, row);
        json_end(&out);
        if (!pending_file_check(list))
            return false;
    }
    return true;
}

static bool write_field(dump *self, pinfeed_batch *batch, int number)
{
    const pinfeed_tensor *field = pinfeed_field_at(batch, number);
    if (field->bytes == 0)
        return true;
    if (!field->host) {
        if (!self->fetched)
            self->fetched = allocated(malloc(self->feed.info->batch_bytes));
        self->feed.failed =
            pinfeed_fetch(batch, number, self->fetched, &self->feed.err) != PINFEED_OK;
        if (self->feed.failed)
            return false;
    }
    pinfeed_tensor room = roomiest_field(self->feed.loader, number);
    write_padded(self->folder.files[number]->file, field, field->host ? field->host : self->fetched,
                 &room);
    return pending_file_check(self->folder.files[number]);
}

static bool write_batch(dump *self, pinfeed_batch *batch)
{
    for (int i = 0; i < self->folder.field_count; i++) {
        if (!write_field(self, batch, i))
            return false;
    }
    return write_samples(self, batch);
}

static bool write_batches(dump *self)
{
    batch_feed *feed = &self->feed;
    while (feed_next_epoch(feed))
        while (feed_next_batch(feed))
            for (int part = 0; part < feed->info->part_count; part++)
                if (!write_batch(self, feed->parts[part]))
                    return false;
    return !feed->failed;
}

static void print_summary(const dump *self, bool as_json)
{
    const batch_feed *feed = &self->feed;
    progress_clear();
    if (as_json) {
        json out = {.file = stdout};
        json_object(&out, NULL);
        json_integer(&out, "samples", feed->samples);
        json_integer(&out, "batches", feed->batches);
        json_integer(&out, "skipped", feed->policy == PINFEED_SKIP ? feed->bad_samples : 0);
        json_integer(&out, "replaced", feed->policy == PINFEED_REPLACE ? feed->bad_samples : 0);
        write_rank_keys(&out, feed->info);
        json_array(&out, "files");
        for (int i = 0; i <= self->folder.field_count; i++)
            json_string(&out, NULL, self->folder.files[i]->path);
        json_end(&out);
        json_end(&out);
        return;
    }
    printf("Wrote %s sample%s to\n", format_count(feed->samples).text, plural(feed->samples));
    for (int i = 0; i <= self->folder.field_count; i++) {
        fputs("  ", stdout);
        print_text(stdout, self->folder.files[i]->path);
        putchar('\n');
    }
}

static int run_dump(char **arguments)
{
    dump_settings own = {0};
    loader_settings settings =
        parse_loader_options(&dump_command, (option_group){"Files", dump_options, &own}, arguments);
    if (!own.out)
        usage_error(&dump_command, "dump needs --out DIR");
    /* Batches need not go to a GPU and back, unless it may decode them. */
    settings.config.manual_copy |= host_decodes(&settings);

    dump self = {.folder = {own.out, &self.feed}};
    bool done = feed_open(&self.feed, &settings) && make_folder(own.out) &&
                feed_start_state(&self.feed) && dump_folder_open(&self.folder) &&
                write_headers(&self) && write_batches(&self) && write_headers(&self) &&
                feed_write_state(&self.feed) && dump_folder_publish(&self.folder) &&
                feed_publish_state(&self.feed);
    if (done)
        print_summary(&self, settings.json);
    free(self.fetched);
    free(self.folder.files);
    int status = feed_close(&self.feed);
    return status == EXIT_DONE && !done ? EXIT_FAILED : status;
}

const command dump_command = {
    .name = "dump",
    .summary = "Write what the loader delivers to .npy files",
    .arguments = "SOURCE --out DIR [options]",
    .details =
        "Writes FIELD.npy for each field, with all batches joined along the first axis, and\n"
        "samples.jsonl, with a line for each sample. No file appears until all are whole.\n"
        "They replace only an earlier dump of the same rank. With --buckets, zeros at the right\n"
        "and at the bottom bring the images to one size.",
    .run = run_dump,
};
