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
    };
}

void findings_free(findings *found)
{
    remark_list *lists[] = {
        &found->bad,     &found->damaged, &found->misnamed,
        &found->rotated, &found->unread,  &found->without_area,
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

    char color_type[sizeof found->color_types.items->name];
    snprintf(color_type, sizeof color_type, "%d-bit %s", report->depth, report->color_type);
    count_name(&found->color_types, color_type);
    count_name(&found->formats, report->format);
    found->pixels += (double)report->width * report->height;
    for (int channel = 0; channel < 3; channel++) {
        found->sums[channel] += (double)report->sums[channel];
        found->sums_of_squares[channel] += (double)report->sums_of_squares[channel];
    }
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

double channel_mean(const findings *found, int channel)
{
    return found->sums[channel] / found->pixels / 255;
}

double channel_deviation(const findings *found, int channel)
{
    double mean = found->sums[channel] / found->pixels;
    return sqrt(fmax(found->sums_of_squares[channel] / found->pixels - mean * mean, 0)) / 255;
}

recipe_text format_normalize(const findings *found)
{
    double deviations[3];
    for (int channel = 0; channel < 3; channel++) {
        double deviation = channel_deviation(found, channel);
        deviations[channel] = deviation < 0.0001 ? 1 : deviation; /* it is a divisor */
    }
    recipe_text recipe;
    snprintf(recipe.text, sizeof recipe.text,
             "Normalize(mean=[%.4f, %.4f, %.4f], std=[%.4f, %.4f, %.4f])", channel_mean(found, 0),
             channel_mean(found, 1), channel_mean(found, 2), deviations[0], deviations[1],
             deviations[2]);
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
