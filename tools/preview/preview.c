/* pinfeed preview: a contact sheet of one batch, as the trainer would get it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../feed.h"
#include "../figures.h"
#include "../progress.h"
#include "marks.h"
#include "pictures.h"

#define DEFAULT_RECIPE "Resize(128), CenterCrop(128)"

enum { DEFAULT_COUNT = 32, IGNORED = 255, LINES_OF_TEXT = 4 };

typedef struct preview {
    const char *out;
    int64_t count;
    value_list bands;
    batch_feed feed;
    const pinfeed_batch *batch;
    int64_t mask_fill;
    picture_row pictures;
    const pinfeed_tensor *text; /* the first field of text, or NULL */
    sheet sheet;
    pending_file *file;
} preview;

static const char *read_bands(const char *text, void *value)
{
    const value_list *bands = value;
    if (read_count_list(text, value) || (bands->count != 1 && bands->count != 3))
        return "one band or three, counted from 1, such as 4,3,2";
    return NULL;
}

static const option preview_options[] = {
    {"out", "FILE", read_text, offsetof(preview, out), "the PNG file to write"},
    {"batch", "N", read_count, offsetof(preview, count), "samples on the sheet (default 32)"},
    {"bands", "R,G,B", read_bands, offsetof(preview, bands), "to show, from 1; one alone is grey"},
    {0},
};

/* ---- Captions ---- */

typedef struct caption {
    char text[1024];
} caption;

static caption name_of(const preview *self, int64_t label, const char *before_number)
{
    caption name;
    const char *given = pinfeed_source_class_name(self->feed.source, label);
    if (given)
        snprintf(name.text, sizeof name.text, "%s", given);
    else
        snprintf(name.text, sizeof name.text, "%s%" PRId64, before_number, label);
    return name;
}

static int64_t index_of(const preview *self, int64_t row)
{
    return ((const int64_t *)pinfeed_field(self->batch, "index")->host)[row];
}

/* The class that MixUp or CutMix has brought into a row of class `own`; that again if none. */
static int64_t mixed_into(const preview *self, int64_t row, int64_t own)
{
    const pinfeed_tensor *mixed = pinfeed_field(self->batch, "mixed_label");
    return mixed ? ((const int64_t *)mixed->host)[row] : own;
}

/* Its class, or else the name of its file, or else its number. */
static caption describe_sample(const preview *self, int64_t row)
{
    int64_t index = index_of(self, row);
    int64_t label = pinfeed_source_sample_label(self->feed.source, index);
    int64_t other = label >= 0 ? mixed_into(self, row, label) : label;
    if (label >= 0 && other == label)
        return name_of(self, label, "class ");
    caption result;
    char path[PATH_MAX];
    if (label >= 0)
        snprintf(result.text, sizeof result.text, "%.500s + %.500s",
                 name_of(self, label, "class ").text, name_of(self, other, "").text);
    else if (pinfeed_source_sample_path(self->feed.source, index, path, sizeof path))
        snprintf(result.text, sizeof result.text, "%s", basename(path));
    else
        snprintf(result.text, sizeof result.text, "sample %" PRId64, index);
    return result;
}

/* Its own text, if it has any. The result may lie in `room`. */
static const char *caption_of(const preview *self, int64_t row, caption *room)
{
    if (self->text)
        return (const char *)self->text->host + row * self->text->strides[0];
    *room = describe_sample(self, row);
    return room->text;
}

static const pinfeed_tensor *find_text(const pinfeed_batch *batch)
{
    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(batch, i)) && field->kind != PINFEED_KIND_TEXT; i++)
        continue;
    return field;
}

/* ---- The command ---- */

static bool draw_sheet(preview *self)
{
    self->batch = self->feed.parts[0];
    self->text = find_text(self->batch);
    if (!find_pictures(&self->pictures, &self->feed, &self->bands))
        return false;
    const pinfeed_tensor *image = self->pictures.pictures->field;
    self->count = image->shape[0];
    self->sheet = (sheet){self->pictures.width, self->pictures.height, (int)image->shape[2],
                          self->text ? LINES_OF_TEXT : 1};
    if (!sheet_create(&self->sheet, self->count)) {
        complain("the sheet would be too large; give a smaller --batch, or resize the images");
        return false;
    }
    for (int row = 0; row < self->count; row++) {
        draw_pictures(&self->pictures, &self->sheet, self->batch, row, self->mask_fill);
        draw_marks(&self->sheet, self->feed.source, self->batch, image, row);
        sheet_set_caption(&self->sheet, row, caption_of(self, row, &(caption){0}));
    }
    return true;
}

static bool take_batch(batch_feed *feed)
{
    if (feed_next_epoch(feed) && feed_next_batch(feed))
        return true;
    if (!feed->failed)
        complain("there is nothing to show: this epoch has no batch");
    return false;
}

static bool recognise_sheet(FILE *file, const void *user)
{
    (void)user;
    return is_sheet(file);
}

static const result_kind sheet_kind = {"an earlier preview", "--out", .is_image = true,
                                       .recognise = recognise_sheet};

static bool start_files(preview *self)
{
    self->file = feed_start_file(&self->feed, self->out, &sheet_kind);
    return self->file && feed_start_state(&self->feed);
}

static bool save(preview *self)
{
    bool written = sheet_write_png(&self->sheet, self->file->file);
    if (!pending_file_finish(self->file))
        return false;
    if (!written)
        complain("cannot encode %s", self->out);
    if (!written || !feed_write_state(&self->feed) || !may_replace(self->out, &sheet_kind))
        return false;
    pending_files_hold_signals();
    return pending_file_replace(self->file) && feed_publish_state(&self->feed);
}

static void print_stretch(const picture *first)
{
    for (int c = 0; c < 3; c++) {
        if (c == 0 || first->bands[c] != first->bands[c - 1])
            printf("Band %d is stretched from %g to %g\n", first->bands[c] + 1, first->black[c],
                   first->white[c]);
    }
}

static void write_stretch(json *out, const picture *first)
{
    json_array(out, "stretch");
    for (int c = 0; c < 3; c++) {
        json_object(out, NULL);
        json_integer(out, "band", first->bands[c] + 1);
        json_number(out, "black", first->black[c]);
        json_number(out, "white", first->white[c]);
        json_end(out);
    }
    json_end(out);
}

static void print_summary(const preview *self, bool as_json)
{
    progress_clear();
    if (!as_json) {
        printf("Wrote %s sample%s to ", format_count(self->count).text, plural(self->count));
        print_text(stdout, self->out);
        putchar('\n');
        if (self->pictures.stretched)
            print_stretch(self->pictures.pictures);
        return;
    }
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_string(&out, "path", self->out);
    json_integer(&out, "columns", self->sheet.columns);
    if (self->pictures.stretched)
        write_stretch(&out, self->pictures.pictures);
    json_array(&out, "samples");
    for (int64_t row = 0; row < self->count; row++) {
        json_object(&out, NULL);
        json_integer(&out, "index", index_of(self, row));
        json_string(&out, "caption", caption_of(self, row, &(caption){0}));
        json_end(&out);
    }
    json_end(&out);
    json_end(&out);
}

/* The sheet is the same whatever these were, so a training run's options can be pasted in. */
static void ask_for_floats_on_the_host(pinfeed_config *config)
{
    config->device = "cpu";
    config->dtype = PINFEED_F32;
    config->layout = PINFEED_NHWC;
    config->mask_dtype = PINFEED_DTYPE_DEFAULT;
    config->micro_batch = 0;
    config->manual_copy = false;
}

/* Only a source without images can refuse the default recipe, which the user never wrote. */
static bool open_images(batch_feed *feed, loader_settings *settings)
{
    if (settings->config.transform || settings->config.buckets || has_views(settings))
        return feed_open(feed, settings);
    settings->config.transform = DEFAULT_RECIPE;
    if (feed_open(feed, settings))
        return true;
    char *message = feed->err.message;
    if (feed->source && strstr(message, "transform: ") == message)
        snprintf(message, sizeof feed->err.message,
                 "only images can be previewed: files, or a u8 array with 1 or 3 channels");
    return false;
}

static int run_preview(char **arguments)
{
    preview self = {.count = DEFAULT_COUNT};
    loader_settings settings = parse_loader_options(
        &preview_command, (option_group){"The sheet", preview_options, &self}, arguments);
    if (!self.out)
        usage_error(&preview_command, "preview needs --out FILE.png");
    const char *extension = strrchr(basename(self.out), '.');
    if (extension && strcasecmp(extension, ".png") != 0)
        usage_error(&preview_command, "the sheet is a PNG, so --out cannot end in %s", extension);
    ask_for_floats_on_the_host(&settings.config);
    settings.config.batch_size = self.count;
    self.mask_fill = settings.mask_fill == DEFAULT_FILL ? IGNORED : settings.mask_fill;

    bool done = open_images(&self.feed, &settings) && start_files(&self) &&
                take_batch(&self.feed) && draw_sheet(&self) && save(&self);
    if (done)
        print_summary(&self, settings.json);
    free(self.sheet.rgb);
    free(self.pictures.pictures);
    int status = feed_close(&self.feed);
    return status == EXIT_DONE && !done ? EXIT_FAILED : status;
}

const command preview_command = {
    .name = "preview",
    .summary = "Draw a contact sheet of augmented samples",
    .arguments = "SOURCE --out FILE.png [options]",
    .details =
        "Draws the first batch as the trainer would get it, but not normalised. Views and pairs\n"
        "stand side by side, under masks, boxes and points, and over a caption or the class.\n"
        "Images of more than 8 bits are stretched. --shuffle shows more than the first class.\n"
        "Without a recipe, the images are cut to 128 x 128.",
    .run = run_preview,
};
