#include <stdio.h>

#include "lib/source/annotations/objects.h"
#include "tests/lib/source/annotations/datasets.h"

#define IMAGES                                                                                     \
    "'images': [{'id': 9, 'file_name': 'b.jpg', 'width': 100, 'height': 50},"                      \
    "           {'id': 4, 'file_name': 'a.jpg', 'width': 100, 'height': 50}]"
#define CATEGORIES "'categories': [{'id': 18, 'name': 'dog'}, {'id': 3, 'name': 'zebra'}]"
#define ZEBRA "{'id': 1, 'image_id': 4, 'category_id': 3, 'bbox': [1, 2, 3, 4]}"
#define WITH(annotation) "{" IMAGES ", 'annotations': [" ZEBRA ", " annotation "], " CATEGORIES "}"

static void put_coco(const char *json)
{
    put_images(NAMES("i/a.jpg", "i/b.jpg"));
    put_json("c.json", json);
}

Test(coco, classes_follow_their_ids_and_crowds_are_flagged)
{
    put_coco(WITH("{'id': 2, 'image_id': 4, 'category_id': 18, 'iscrowd': 1, 'area': 5,"
                  " 'segmentation': {'counts': [1, 2], 'size': [50, 100], 'id': 77},"
                  " 'bbox': [10.5, 20, 30, 5.25]}"));
    pinfeed_source *source = open_annotated("i", BOXES("c.json"));
    cr_assert_str_eq(objects_text(source),
                     "a.jpg: 0 zebra 1 2 4 6, 1 dog! 10.5 20 40.5 25.25\nb.jpg:\n");
    cr_assert_eq(source->field_count, 2);
    cr_assert_eq(source->fields[1].most_objects, 2);
    cr_assert_eq(pinfeed_source_class_id(source, 0), 3);
    cr_assert_eq(pinfeed_source_class_id(source, 1), 18);
    cr_assert_eq(pinfeed_source_class_id(source, 2), -1);
    cr_assert_eq(pinfeed_source_sample_id(source, 1), 9);
    cr_assert_eq(pinfeed_source_sample_id(source, 2), -1);
    cr_assert_eq(pinfeed_source_sample_label(source, 0), -1);
    cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
    assert_open_fails("c.json", NULL, NAMES("c.json: this is a COCO file", "set boxes to it"));
}

Test(coco, is_read_as_tools_save_it)
{
    put_coco("\xef\xbb\xbf{\r\n'info': {'images': [{'id': 1}]}, " CATEGORIES ",\r\n'annotations': ["
             "{'bbox': ['1', 2.0, 3e0, 4], 'area': NaN, 'score': -Infinity, 'category_id': 3.0,"
             " 'image_id': '4', 'iscrowd': false, 'keypoints': null, 'note': 'NaN \\' \\\\'},"
             "{'bbox': [1, 1, 1, 1], 'category_id': 18, 'image_id': 'x', 'iscrowd': true}],\r\n"
             "'images': [{'id': 4.0, 'file_name': '..\\\\old\\\\a.jpg', 'width': 100.0,"
             " 'height': '50'}, {'id': 'x', 'coco_url': 'scheme://host/train/b.jpg'}]}\r\n");
    assert_objects("i", BOXES("c.json"), "a.jpg: 0 zebra 1 2 4 6\nb.jpg: 1 dog! 1 1 2 2\n");
}

Test(coco, keypoints_are_padded_to_the_most)
{
    put_coco(WITH("{'image_id': 9, 'category_id': 18, 'bbox': [0, 0, 9, 9],"
                  " 'keypoints': [1, 2, 2, 7, 7, 0, 3.5, 4, 1]}"));
    assert_objects("i", BOXES("c.json"),
                   "a.jpg: 0 zebra 1 2 4 6 (0 0 0) (0 0 0) (0 0 0)\n"
                   "b.jpg: 1 dog 0 0 9 9 (1 2 2) (0 0 0) (3.5 4 1)\n");
}

Test(coco, a_broken_entry_spoils_only_its_image)
{
#define BROKEN(members) WITH("{'id': 70, 'image_id': 9, " members "}")
    static const char *const cases[][2] = {
        {BROKEN("'category_id': 5, 'bbox': [1, 1, 1, 1]"), "class \"5\" is not in \"cat"},
        {BROKEN("'bbox': [1, 1, 1, 1]"), "no category_id"},
        {BROKEN("'category_id': 3, 'bbox': []"), "needs a bbox"},
        {BROKEN("'category_id': 3, 'bbox': [1, 1, 1, 1, 1]"), "needs a bbox"},
        {BROKEN("'category_id': 3, 'bbox': [1, NaN, 1, 1]"), "four finite numbers"},
        {BROKEN("'category_id': 3, 'bbox': [1, 1, 1e300, 1]"), "four finite numbers"},
        {BROKEN("'category_id': 3, 'bbox': [5, 1, -2, 1]"), "negative width"},
        {BROKEN("'category_id': 3, 'bbox': [1, 1, 1, 1], 'keypoints': [1, 2]"), "triples"},
        {BROKEN("'category_id': 3, 'bbox': [102, 1, 5, 5]"), "far outside"},
        {BROKEN("'category_id': 3, 'bbox': [50, 30, 10, 47]"), "(60, 77) lies far outside"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        put_coco(cases[i][0]);
        assert_bad_sample("i", BOXES("c.json"),
                          NAMES("a.jpg: 0 zebra 1 2 4 6\nb.jpg: its annotation in c.json: "
                                "annotation 70: ",
                                cases[i][1]));
    }
    put_coco(cases[0][0]);
    pinfeed_source *source = open_annotated("i", BOXES("c.json"));
    assert_mentions(pinfeed_source_warning(source, 0), "c.json: annotation 70: its class");
    pinfeed_source_close(source);
}

Test(coco, boxes_with_no_area_are_left_out_and_named)
{
    put_coco(WITH("{'id': 918, 'image_id': 4, 'category_id': 3, 'bbox': [1, 1, 0, 5]},"
                  "{'image_id': 4, 'category_id': 3, 'bbox': [1, 1, 5, 0]}"));
    pinfeed_source *source = open_annotated("i", BOXES("c.json"));
    cr_assert_str_eq(objects_text(source), "a.jpg: 0 zebra 1 2 4 6\nb.jpg:\n");
    assert_mentions(pinfeed_source_warning(source, 0), "no area are left out (2)");
    pf_objects objects;
    char text[100];
    cr_assert(pf_objects_find(&objects, source, 1, 0, &(pf_header){.width = 100, 50}, NULL));
    pf_objects_list_without_area(&objects, text, sizeof text);
    cr_assert_str_eq(text, "c.json: annotation 918, annotation number 3");
    pinfeed_source_close(source);
}

Test(coco, a_missing_image_is_an_error_until_it_is_accepted)
{
    put_coco(WITH(ZEBRA));
    remove("i/b.jpg");
    assert_open_fails("i", BOXES("c.json"),
                      NAMES("c.json: its image \"b.jpg\" is not in i", "own"));
    assert_objects("i", BOXES("c.json", .classes = "own"),
                   "a.jpg: 0 zebra 1 2 4 6, 0 zebra 1 2 4 6\n");
    put_images(NAMES("other/x.jpg"));
    assert_open_fails("other", BOXES("c.json", .classes = "own"),
                      NAMES("no image there is annotated"));

    put_coco(WITH("{'image_id': 5, 'category_id': 3, 'bbox': [1, 1, 1, 1]}"));
    assert_open_fails("i", BOXES("c.json"), NAMES("image_id 5, which \"images\" does not list"));
}

Test(coco, the_samples_are_the_images_that_both_have)
{
    put_coco(WITH("{'image_id': 9, 'category_id': 18, 'bbox': [1, 1, 1, 1]}"));
    put_images(NAMES("i/0.jpg"));
    pinfeed_source *source = open_annotated("i", BOXES("c.json"));
    cr_assert_str_eq(objects_text(source), "a.jpg: 0 zebra 1 2 4 6\nb.jpg: 1 dog 1 1 2 2\n");
    assert_mentions(pinfeed_source_warning(source, 0), "i/0.jpg: left out");
    pinfeed_source_close(source);

    put_text("some.txt", "i/b.jpg\ni/b.jpg\n");
    assert_objects("some.txt", BOXES("c.json"), "i/b.jpg: 1 dog 1 1 2 2\ni/b.jpg: 1 dog 1 1 2 2\n");
}

Test(coco, subfolders_are_no_classes_and_a_name_must_fit_one_image)
{
    put_images(NAMES("i/x/a.jpg", "i/y/b.jpg", "i/notes/readme"));
    put_json("c.json", WITH(ZEBRA));
    assert_objects("i", BOXES("c.json"), "x/a.jpg: 0 zebra 1 2 4 6, 0 zebra 1 2 4 6\ny/b.jpg:\n");
    put_images(NAMES("i/y/a.jpg"));
    assert_open_fails("i", BOXES("c.json"), NAMES("\"a.jpg\" fits both x/a.jpg and y/a.jpg"));

    put_json("c.json", "{'images': [{'id': 1, 'file_name': 'x/a.jpg'},"
                       "{'id': 2, 'file_name': 'y/a.jpg'}]}");
    assert_open_fails("i/x", BOXES("c.json"), NAMES("both \"x/a.jpg\" and \"y/a.jpg\" fit"));
    assert_objects("i", BOXES("c.json"), "x/a.jpg:\ny/a.jpg:\n");
}

Test(coco, a_broken_file_is_refused_with_its_place)
{
    static const char *const cases[][2] = {
        {"{" IMAGES ",\n'annotations': [{'id': 1,}]}", "c.json: line 2, byte"},
        {"{" IMAGES ", 'annotations': [", "breaks off"},
        {"// a note\n{" IMAGES "}", "c.json: line 1, byte"},
        {"{'shapes': []}", "no list \"images\""},
        {"{'images': [{'id': 1}]}", "image number 1 has no file_name"},
        {"{'images': [{'id': 1, 'file_name': 'a'}, {'id': 1}]}", "the id of an earlier one, 1"},
        {"{" IMAGES ", 'annotations': [{'bbox': []}]}", "annotation number 1 has no image_id"},
        {"{" IMAGES ", 'annotations': [{'id': 8, 'image_id': 4, 'caption': ''}]}", "needs a bbox"},
        {"{'images': [{'file_name': 'caf\xe9.jpg'}]}", "Set encoding"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        put_coco(cases[i][0]);
        assert_open_fails("i", BOXES("c.json"), NAMES(cases[i][1]));
    }
    put_json("c.json", "{'images': [{'id': 1, 'file_name': 'caf\xe9.jpg'}]}");
    put_images(NAMES("j/café.jpg"));
    assert_objects("j", BOXES("c.json", .encoding = "cp1252"), "café.jpg:\n");
    assert_open_fails("i", BOXES("c.json", .where = "a=b", .encoding = "cp1252"),
                      NAMES("no table"));
    assert_open_fails("i", BOXES("none.json"), NAMES("none.json", "No such file"));
    assert_open_fails("i", BOXES("."), NAMES("no YOLO", "such as ./c.json"));

    char deep[300] = "{'a': ";
    memset(deep + strlen(deep), '[', 250);
    put_json("c.json", deep);
    assert_open_fails("i", BOXES("c.json"), NAMES("limit of 200 levels"));
}

/* Several windows long, with the categories last. */
static void put_large(const char *path, const char *categories, int count)
{
    FILE *file = fopen(path, "w");
    fputs("{\"images\": [{\"id\": 4, \"file_name\": \"a.jpg\"}], \"annotations\": [", file);
    for (int i = 0; i < count; i++)
        fprintf(file,
                "%s{\"image_id\": 4, \"note\": \"\\\"%*s\\\\\", \"area\": NaN, \"category_id\": 1, "
                "\"bbox\": [%d.5, 0, 1, 1]}",
                i ? "," : "", i == 7 ? 600000 : i % 90, "", i % 90);
    fprintf(file, "], \"categories\": [%s]}", categories);
    fclose(file);
}

Test(coco, a_large_file_is_read_in_parts_and_numbers_the_validation_split)
{
    enum { COUNT = 15000 };
    put_images(NAMES("i/a.jpg"));
    put_large("train.json", "{\"id\": 1, \"name\": \"cat\"}, {\"id\": 2, \"name\": \"dog\"}",
              COUNT);
    pinfeed_source *source = open_annotated("i", BOXES("train.json"));
    pf_objects objects;
    cr_assert(pf_objects_find(&objects, source, 1, 0, &(pf_header){.width = 100, 50}, NULL));
    cr_assert_eq(objects.count, COUNT);
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += pf_object_at(&objects, i).box[0] != (float)(i % 90) + 0.5F;
    cr_assert_eq(wrong, 0);
    pinfeed_source_close(source);
    assert_open_fails("i", BOXES("train.json", .memory = 300000), NAMES("raise `memory`"));

    put_large("val.json", "{\"id\": 1, \"name\": \"dog\"}", 1);
    source = open_annotated("i", BOXES("val.json"));
    cr_assert_str_eq(objects_text(source), "a.jpg: 1 dog 0.5 0 1.5 1\n");
    cr_assert_eq(pinfeed_source_class_id(source, 0), -1);
    cr_assert_eq(pinfeed_source_class_id(source, 1), 1);
    pinfeed_source_close(source);
    assert_objects("i", BOXES("val.json", .classes = "own"), "a.jpg: 0 dog 0.5 0 1.5 1\n");
}

Test(coco, roboflows_heading_keeps_its_number_but_not_the_name)
{
    put_images(NAMES("train/a.jpg", "valid/a.jpg"));
    const char *json = "{'categories': [{'id': 0, 'name': 'car'}, {'id': 1, 'name': 'car'},"
                       "{'id': 3, 'name': 'van'}], 'images': [{'id': 4, 'file_name': 'a.jpg'}],"
                       "'annotations': [" ZEBRA "]}";
    put_json("train/_annotations.coco.json", json);
    put_json("valid/_annotations.coco.json", json);
    pinfeed_source *source = open_annotated("valid", BOXES("valid/_annotations.coco.json"));
    cr_assert_str_eq(objects_text(source), "a.jpg: 2 van 1 2 4 6\n");
    cr_assert_str_eq(pinfeed_source_class_name(source, 0), "car (0)");
    cr_assert_str_eq(pinfeed_source_class_name(source, 1), "car");
    pinfeed_source_close(source);
}
