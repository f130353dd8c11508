#include "tests/lib/source/annotations/datasets.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/source/annotations/objects.h"

void put_text(const char *path, const char *text)
{
    test_write(test_path("%s", path), text, strlen(text));
    cr_assert_eq(chdir(test_path(".")), 0);
}

void put_images(const char *const *paths)
{
    while (*paths)
        put_text(*paths++, "");
}

void put_json(const char *path, const char *text)
{
    char *json = strdup(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    put_text(path, json);
    free(json);
}

pinfeed_source *open_annotated(const char *path, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static void print_object(FILE *out, const pf_objects *objects, int number, int keypoints)
{
    pf_object object = pf_object_at(objects, number);
    const char *name = pinfeed_source_class_name(objects->source, object.label);
    fprintf(out, "%s %d%s%s%s", number ? "," : "", (int)object.label, name ? " " : "",
            name ? name : "", object.is_crowd ? "!" : "");
    for (int i = 0; i < 4; i++)
        fprintf(out, " %.5g", object.box[i]);
    for (int i = 0; i < keypoints; i++) {
        pf_keypoint point = pf_keypoint_at(objects, number, i);
        fprintf(out, " (%.5g %.5g %d)", point.x, point.y, point.visibility);
    }
}

const char *objects_text(const pinfeed_source *source)
{
    static char text[8192];
    FILE *out = fmemopen(text, sizeof text, "w");
    int field = pf_source_find(source, PF_FIELD_OBJECTS);
    for (int64_t index = 0; index < source->count; index++) {
        char name[PATH_MAX];
        pf_source_name(source, index, name, sizeof name);
        fprintf(out, "%s:", name);
        pf_objects objects;
        pinfeed_error err;
        pf_header image = {.width = 100, .height = 50, .orientation = 1};
        if (pf_objects_find(&objects, source, field, index, &image, &err)) {
            cr_assert_leq(objects.count, source->fields[field].most_objects);
            for (int i = 0; i < objects.count; i++)
                print_object(out, &objects, i, source->fields[field].keypoints);
        } else {
            cr_assert_eq(err.status, PINFEED_ERROR_DATA);
            fprintf(out, " %s", err.message);
        }
        fputc('\n', out);
    }
    fclose(out);
    return text;
}

void assert_objects(const char *path, const pinfeed_source_options *options, const char *wanted)
{
    pinfeed_source *source = open_annotated(path, options);
    const char *text = objects_text(source);
    cr_assert_str_eq(text, wanted, "\n%s\nis not\n%s", text, wanted);
    pinfeed_source_close(source);
}

void assert_bad_sample(const char *path, const pinfeed_source_options *options,
                       const char *const *parts)
{
    pinfeed_source *source = open_annotated(path, options);
    for (const char *text = objects_text(source); *parts; parts++)
        assert_mentions(text, *parts);
    pinfeed_source_close(source);
}

void assert_open_fails(const char *path, const pinfeed_source_options *options,
                       const char *const *parts)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(path, options, &err), "it opens, despite: %s", *parts);
    for (; *parts; parts++)
        assert_mentions(err.message, *parts);
    cr_assert_null(pinfeed_source_open(path, options, NULL));
}
