#include "../json.h"
#include "report.h"

/* `text_key` is NULL for remarks that have no text. */
static void write_remarks(json *out, const findings *found, const char *key,
                          const remark_list *list, const char *text_key)
{
    json_array(out, key);
    for (int64_t i = 0; i < list->count; i++) {
        json_object(out, NULL);
        json_string(out, "path", path_of(found, list->items[i].number).text);
        if (text_key)
            json_string(out, text_key, list->items[i].text);
        json_end(out);
    }
    json_end(out);
}

static void write_classes(json *out, const findings *found)
{
    const class_summary *classes = &found->classes;
    json_array(out, "classes");
    for (int64_t i = 0; i < classes->listed_count; i++) {
        json_object(out, NULL);
        json_string(out, "name", class_name(found, classes->listed[i].label, &(figure){0}));
        json_integer(out, "count", classes->listed[i].count);
        json_end(out);
    }
    json_end(out);
    if (classes->smallest.count > 0 && classes->empty_count == 0)
        json_number(out, "imbalance",
                    (double)classes->largest.count / (double)classes->smallest.count);
    else
        json_string(out, "imbalance", NULL);
    json_integer(out, "empty_classes", classes->empty_count);
}

static void write_boxes(json *out, const findings *found)
{
    json_object(out, "boxes");
    json_integer(out, "count", found->boxes);
    json_integer(out, "most", found->most_boxes);
    json_integer(out, "images_with_none", found->files_without_boxes);
    json_integer(out, "left_out", found->boxes_without_area);
    write_remarks(out, found, "without_area", &found->without_area, "entries");
    json_end(out);
}

static void write_counts(json *out, const char *key, const name_counts *names)
{
    json_object(out, key);
    for (int64_t i = 0; i < names->count; i++)
        json_integer(out, names->items[i].name, names->items[i].count);
    json_end(out);
}

static void write_size(json *out, const findings *found, const char *key, const checked_file *file)
{
    json_object(out, key);
    json_integer(out, "width", file->width);
    json_integer(out, "height", file->height);
    json_string(out, "path", path_of(found, file->number).text);
    json_end(out);
}

static void write_pixel_keys(json *out, const findings *found)
{
    if (found->good == 0) {
        for (const char *const *key = (const char *[]){"sizes", "least", "most", "channels", "mean",
                                                       "std", "normalize", NULL};
             *key; key++)
            json_string(out, *key, NULL);
        return;
    }
    const size_summary *sizes = &found->sizes;
    json_object(out, "sizes");
    json_integer(out, "distinct", sizes->distinct);
    write_size(out, found, "smallest", &sizes->smallest);
    write_size(out, found, "median", &sizes->median);
    write_size(out, found, "largest", &sizes->largest);
    write_size(out, found, "commonest", &sizes->commonest);
    json_integer(out, "commonest_count", sizes->commonest_count);
    json_end(out);

    json_number(out, "least", found->values.least);
    json_number(out, "most", found->values.most);
    json_integer(out, "channels", found->values.channels);
    json_array(out, "mean");
    for (int channel = 0; channel < found->values.channels; channel++)
        json_number(out, NULL, channel_mean(found, channel));
    json_end(out);
    json_array(out, "std");
    for (int channel = 0; channel < found->values.channels; channel++)
        json_number(out, NULL, channel_deviation(found, channel));
    json_end(out);
    json_string(out, "normalize", format_normalize(found).text);
}

static void write_paths(json *out, const findings *found, const char *key,
                        const checked_file *files, int64_t count)
{
    json_array(out, key);
    for (int64_t i = 0; i < count; i++)
        json_string(out, NULL, path_of(found, files[i].number).text);
    json_end(out);
}

static void write_duplicates(json *out, const findings *found)
{
    json_array(out, "duplicates");
    for (int64_t i = 0; i < found->group_count; i++) {
        const duplicate_group *group = &found->groups[i];
        if (group->own == 1)
            continue;
        json_object(out, NULL);
        write_paths(out, found, "paths", group->files, group->own);
        json_bool(out, "between_classes", group->between_classes);
        json_end(out);
    }
    json_end(out);
}

static void write_leaks(json *out, const findings *found)
{
    json_array(out, "leaks");
    for (int64_t i = 0; i < found->group_count; i++) {
        const duplicate_group *group = &found->groups[i];
        if (group->foreign == 0)
            continue;
        json_object(out, NULL);
        write_paths(out, found, "paths", group->files, group->own);
        write_paths(out, found, "against", group->files + group->own, group->foreign);
        json_end(out);
    }
    json_end(out);
    write_remarks(out, found, "not_compared", &found->unread, "cause");
}

void print_check_json(const findings *found)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_integer(&out, "files", pinfeed_source_count(found->source));
    json_integer(&out, "good", found->good);
    json_unsigned(&out, "bytes", found->bytes);
    json_number(&out, "seconds", found->seconds);
    write_remarks(&out, found, "bad", &found->bad, "cause");
    write_remarks(&out, found, "damaged", &found->damaged, NULL);
    write_remarks(&out, found, "misnamed", &found->misnamed, "format");
    write_remarks(&out, found, "rotated", &found->rotated, "turn");
    write_remarks(&out, found, "flattened", &found->flattened, "values");
    write_classes(&out, found);
    if (found->has_boxes)
        write_boxes(&out, found);
    write_counts(&out, "formats", &found->formats);
    write_counts(&out, "color_types", &found->color_types);
    write_pixel_keys(&out, found);
    write_duplicates(&out, found);
    if (found->against)
        write_leaks(&out, found);
    json_end(&out);
}
