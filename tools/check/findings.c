#include "findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../command.h"

enum { MOST_EMPTY_NUMBERS = 1000 };

void findings_init(findings *found, const pinfeed_source *source, const pinfeed_source *against)
{
    int64_t files = pinfeed_source_count(source) + (against ? pinfeed_source_count(against) : 0);
    *found = (findings){
        .source = source,
        .against = against,
        .files = allocated(calloc((size_t)files, sizeof *found->files)),
        .values = {.least = INFINITY, .most = -INFINITY},
    };
}

void findings_free(findings *found)
{
    remark_list *lists[] = {
        &found->bad,    &found->damaged,      &found->misnamed,  &found->rotated,
        &found->unread, &found->without_area, &found->flattened,
    };
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (int64_t item = 0; item < lists[i]->count; item++)
            free(lists[i]->items[item].text);
        free(lists[i]->items);
    }
    free(found->formats.items);
    free(found->color_types.items);
    free(found->files);
    free(found->classes.listed);
    free(found->groups);
}

static void add_remark(remark_list *list, int64_t number, const char *text)
{
    list->items = room_for_one(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (remark){number, text ? allocated(strdup(text)) : NULL};
}

static void count_name(name_counts *names, const char *name)
{
    int64_t at = 0;
    while (at < names->count && strcmp(names->items[at].name, name) != 0)
        at++;
    if (at == names->count) {
        names->items = room_for_one(names->items, names->count++, sizeof *names->items);
        names->items[at].count = 0;
        snprintf(names->items[at].name, sizeof names->items[at].name, "%s", name);
    }
    name_count item = names->items[at];
    for (item.count++; at > 0 && names->items[at - 1].count < item.count; at--)
        names->items[at] = names->items[at - 1];
    names->items[at] = item;
}

static void keep_file(findings *found, int64_t number, const pinfeed_file_report *report)
{
    found->files[found->file_count++] = (checked_file){
        .number = number,
        .original = number,
        .label = report->label,
        .bytes = report->bytes,
        .checksum = report->checksum,
        .width = report->width,
        .height = report->height,
    };
}

/* What is done to the stored image, for EXIF's orientations 2 to 8. */
static const char *const turns[] = {
    [2] = "mirrored",
    [3] = "turned 180 degrees",
    [4] = "mirrored and turned 180 degrees",
    [5] = "mirrored and turned anticlockwise",
    [6] = "turned clockwise",
    [7] = "mirrored and turned clockwise",
    [8] = "turned anticlockwise",
};

static void count_boxes(findings *found, const pinfeed_file_report *report)
{
    found->boxes += report->boxes;
    found->most_boxes = report->boxes > found->most_boxes ? report->boxes : found->most_boxes;
    found->files_without_boxes += report->boxes == 0;
    found->boxes_without_area += report->boxes_without_area;
    if (report->without_area)
        add_remark(&found->without_area, report->index, report->without_area);
}

static bool is_float(pinfeed_dtype dtype)
{
    return dtype == PINFEED_F16 || dtype == PINFEED_F32 || dtype == PINFEED_F64;
}

static bool is_signed(pinfeed_dtype dtype)
{
    return dtype == PINFEED_I8 || dtype == PINFEED_I16 || dtype == PINFEED_I32 ||
           dtype == PINFEED_I64;
}

static void count_color_type(findings *found, const pinfeed_file_report *report)
{
    const char *type = report->color_type;
    char bands[16] = "", name[sizeof found->color_types.items->name];
    if (strcmp(type, "bands") == 0 || strcmp(type, "pages") == 0) {
        snprintf(bands, sizeof bands, "%d", report->bands);
        type = strcmp(type, "pages") == 0 ? "-band pages" : "-band";
    }
    snprintf(name, sizeof name, "%d-bit %s%s%s", report->depth,
             is_float(report->dtype)    ? "float "
             : is_signed(report->dtype) ? "signed "
                                        : "",
             bands, type);
    count_name(&found->color_types, name);
}

/* Such a file is sound as floats, so the check itself does not refuse it. */
static void note_if_flattened(findings *found, const pinfeed_file_report *report)
{
    bool has_scale = !is_float(report->dtype) && !is_signed(report->dtype);
    bool is_dim = pinfeed_dtype_size(report->dtype) > 1 && report->most > 0 &&
                  report->most < ldexp(1, report->depth) / 16;
    if (found->range || (has_scale && !is_dim))
        return;
    char text[80];
    snprintf(text, sizeof text, "%s from %.10g to %.10g", pinfeed_dtype_name(report->dtype),
             report->least, report->most);
    add_remark(&found->flattened, report->index, text);
}

static void add_values(value_summary *values, const pinfeed_file_report *report)
{
    values->least = fmin(values->least, report->least);
    values->most = fmax(values->most, report->most);
    values->files_by_channels[report->channels]++;
    if (!values->channels)
        values->channels = report->channels;
    if (report->channels != values->channels)
        return;
    values->pixels += (double)report->width * report->height;
    for (int channel = 0; channel < values->channels; channel++) {
        values->sums[channel] += report->channel_sums[channel];
        values->sums_of_squares[channel] += report->channel_sums_of_squares[channel];
    }
}

void add_own_file(findings *found, const pinfeed_file_report *report)
{
    found->bytes += report->bytes;
    found->has_labels |= report->label >= 0;
    if (report->status != PINFEED_OK) {
        add_remark(&found->bad, report->index, report->cause);
        return;
    }
    found->good++;
    keep_file(found, report->index, report);
    count_boxes(found, report);
    if (report->damaged)
        add_remark(&found->damaged, report->index, NULL);
    if (report->misnamed)
        add_remark(&found->misnamed, report->index, report->format);
    if (report->orientation != 1)
        add_remark(&found->rotated, report->index, turns[report->orientation]);

    note_if_flattened(found, report);
    count_color_type(found, report);
    count_name(&found->formats, report->format);
    add_values(&found->values, report);
}

void add_foreign_file(findings *found, const pinfeed_file_report *report)
{
    int64_t number = pinfeed_source_count(found->source) + report->index;
    if (report->status == PINFEED_OK)
        keep_file(found, number, report);
    else
        add_remark(&found->unread, number, report->cause);
}

static int compare_labels(const void *left, const void *right)
{
    return COMPARE(((const checked_file *)left)->label, ((const checked_file *)right)->label);
}

static void list_class(class_summary *classes, class_size size)
{
    if (classes->listed_count == 0 || size.count < classes->smallest.count)
        classes->smallest = size;
    if (classes->listed_count == 0 || size.count > classes->largest.count)
        classes->largest = size;
    classes->listed = room_for_one(classes->listed, classes->listed_count, sizeof size);
    classes->listed[classes->listed_count++] = size;
}

void summarise_classes(findings *found)
{
    if (!found->has_labels)
        return;
    class_summary *classes = &found->classes;
    const checked_file *file = found->files;
    const checked_file *end = file + found->good;
    qsort(found->files, (size_t)found->good, sizeof *file, compare_labels);
    while (file < end && file->label < 0)
        file++;

    int64_t class_count = pinfeed_source_class_count(found->source);
    classes->empty_count = class_count;
    for (const checked_file *each = file; each < end; each++)
        classes->empty_count -= each == file || each->label != each[-1].label;
    bool lists_all =
        pinfeed_source_class_name(found->source, 0) || classes->empty_count <= MOST_EMPTY_NUMBERS;

    for (int64_t next = 0; lists_all ? next < class_count : file < end; next++) {
        class_size size = {lists_all ? next : file->label};
        for (; file < end && file->label == size.label; file++)
            size.count++;
        list_class(classes, size);
    }
}

static int compare_sizes(const void *left, const void *right)
{
    const checked_file *a = left;
    const checked_file *b = right;
    int order = COMPARE((int64_t)a->width * a->height, (int64_t)b->width * b->height);
    order = order ? order : COMPARE(a->width, b->width);
    return order ? order : COMPARE(a->number, b->number);
}

void summarise_sizes(findings *found)
{
    checked_file *files = found->files;
    int64_t count = found->good;
    if (count == 0)
        return;
    qsort(files, (size_t)count, sizeof *files, compare_sizes);
    size_summary *sizes = &found->sizes;
    *sizes = (size_summary){
        .smallest = files[0],
        .median = files[(count - 1) / 2],
        .largest = files[count - 1],
    };
    for (int64_t first = 0, end = 0; first < count; first = end, sizes->distinct++) {
        while (end < count && files[end].width == files[first].width &&
               files[end].height == files[first].height)
            end++;
        if (end - first > sizes->commonest_count) {
            sizes->commonest = files[first];
            sizes->commonest_count = end - first;
        }
    }
}

int commonest_channels(const findings *found)
{
    const int64_t *files = found->values.files_by_channels;
    int commonest = 3;
    for (int channels = 1; channels <= PINFEED_MAX_CHANNELS; channels++)
        commonest = files[channels] > files[commonest] ? channels : commonest;
    return commonest;
}

double channel_mean(const findings *found, int channel)
{
    return found->values.sums[channel] / found->values.pixels;
}

double channel_deviation(const findings *found, int channel)
{
    double mean = channel_mean(found, channel);
    double square = found->values.sums_of_squares[channel] / found->values.pixels;
    return sqrt(fmax(square - mean * mean, 0));
}

/* Four decimals would not do for dim images, nor for values as they are stored. */
static char *print_list(char *end, const findings *found, bool deviations)
{
    for (int channel = 0; channel < found->values.channels; channel++) {
        double mean = channel_mean(found, channel), deviation = channel_deviation(found, channel);
        if (deviation <= 1e-5 * fabs(mean))
            deviation = 1; /* it is a divisor */
        double value = deviations ? deviation : mean;
        bool is_usual = deviation >= 0.01 && deviation <= 1 && fabs(mean) < 10;
        end = stpcpy(end, channel ? ", " : "");
        end += snprintf(end, sizeof "-1.23456e+100", is_usual ? "%.4f" : "%.6g", value);
    }
    return end;
}

recipe_text format_normalize(const findings *found)
{
    recipe_text recipe;
    char *end = print_list(stpcpy(recipe.text, "Normalize(mean=["), found, false);
    stpcpy(print_list(stpcpy(end, "], std=["), found, true), "])");
    return recipe;
}

const pinfeed_source *source_of(const findings *found, int64_t number, int64_t *index)
{
    int64_t own = pinfeed_source_count(found->source);
    *index = number < own ? number : number - own;
    return number < own ? found->source : found->against;
}

file_path path_of(const findings *found, int64_t number)
{
    file_path path;
    int64_t index;
    const pinfeed_source *source = source_of(found, number, &index);
    pinfeed_source_sample_path(source, index, path.text, sizeof path.text);
    return path;
}

const char *class_name(const findings *found, int64_t label, figure *number)
{
    const char *name = pinfeed_source_class_name(found->source, label);
    snprintf(number->text, sizeof number->text, "%lld", (long long)label);
    return name ? name : number->text;
}
