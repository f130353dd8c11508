/* Frames of coordinates, and objects in composed sources. */
#include "lib/source/annotations/objects.h"
#include "tests/lib/source/annotations/datasets.h"
#include "workers/codec/upright.h"

enum { WIDTH = 7, HEIGHT = 5 };

/* The stored image has one marked pixel, which has a box around it and a keypoint on it. */
Test(objects, an_annotation_of_the_stored_size_is_turned_upright)
{
    put_images(NAMES("i/a.jpg"));
    put_json("c.json", "{'images': [{'id': 1, 'file_name': 'a.jpg', 'width': 7, 'height': 5}],"
                       "'annotations': [{'image_id': 1, 'category_id': 1, 'bbox': [2, 1, 1, 1],"
                       "'keypoints': [2, 1, 2]}]}");
    pinfeed_source *source = open_annotated("i", BOXES("c.json"));
    uint8_t pixels[HEIGHT][WIDTH] = {[1][2] = 1};
    pf_image stored = {.data = pixels[0],
                       .width = WIDTH,
                       .height = HEIGHT,
                       .channels = 1,
                       .pixel_stride = 1,
                       .row_stride = WIDTH};
    for (int orientation = 1; orientation <= 8; orientation++) {
        pf_image upright = pf_upright_view(stored, orientation);
        pf_header header = {.width = upright.width, upright.height, .orientation = orientation};
        pf_objects objects;
        cr_assert(pf_objects_find(&objects, source, 1, 0, &header, NULL));
        pf_object object = pf_object_at(&objects, 0);
        pf_keypoint point = pf_keypoint_at(&objects, 0, 0);
        const float *box = object.box;
        cr_assert(box[0] == point.x && box[1] == point.y);
        cr_assert(box[2] == point.x + 1 && box[3] == point.y + 1);
        if (pf_orientation_transposes(orientation))
            cr_assert(upright.data[(int)point.y * upright.row_stride +
                                   (int)point.x * upright.pixel_stride]);
        else /* the size is the upright one too */
            cr_assert(point.x == 2 && point.y == 1);
    }
    pinfeed_error err;
    pf_header untagged = {.width = HEIGHT, WIDTH, .orientation = 1};
    cr_assert_not(pf_objects_find(&(pf_objects){0}, source, 1, 0, &untagged, &err));
    assert_mentions(err.message, "c.json: it is for an image 7 wide and 5 high");
    pinfeed_source_close(source);
}

Test(objects, follow_their_samples_and_merge_their_classes_by_name)
{
    put_images(NAMES("i/a.jpg", "i/b.jpg", "j/c.jpg"));
    put_text("i.csv", "a.jpg,1,1,2,2,dog\nb.jpg,1,1,3,3,cat\n");
    put_json("j.json", "{'images': [{'id': 8, 'file_name': 'c.jpg'}], 'annotations': ["
                       "{'image_id': 8, 'category_id': 5, 'bbox': [1, 1, 3, 3]},"
                       "{'image_id': 8, 'category_id': 6, 'bbox': [1, 1, 4, 4]}], 'categories': ["
                       "{'id': 5, 'name': 'dog'}, {'id': 6, 'name': 'ant'}]}");
    pinfeed_source *parts[] = {open_annotated("i", BOXES("i.csv")),
                               open_annotated("j", BOXES("j.json"))};
    pinfeed_error err;
    pinfeed_source *whole = pinfeed_source_concat(parts, 2, &err);
    cr_assert(whole, "%s", err.message);
    pinfeed_source *some = pinfeed_source_subset(whole, (int64_t[]){2, 1}, 2, NULL);
    cr_assert_str_eq(objects_text(some),
                     "c.jpg: 2 dog 1 1 4 4, 0 ant 1 1 5 5\nb.jpg: 1 cat 1 1 3 3\n");
    cr_assert_eq(pinfeed_source_sample_id(some, 0), 8);
    cr_assert_eq(pinfeed_source_class_id(some, 0), -1);

    pinfeed_source *twice =
        pinfeed_source_concat((pinfeed_source *[]){parts[1], parts[1]}, 2, NULL);
    cr_assert_eq(pinfeed_source_class_id(twice, 1), 6);
    pinfeed_source *all[] = {parts[0], parts[1], whole, some, twice};
    for (size_t i = 0; i < PF_COUNT(all); i++)
        pinfeed_source_close(all[i]);
}

Test(objects, a_split_keeps_an_images_boxes_together_and_a_state_knows_them)
{
    put_images(NAMES("a.jpg", "b.jpg"));
    put_text("t.csv", "a.jpg,1,1,2,2,x\nb.jpg,1,1,3,3,x\na.jpg,1,1,4,4,x\nb.jpg,1,1,5,5,x\n");
    pinfeed_source *source = open_annotated("t.csv", BOXES("t.csv"));
    pinfeed_source *half = pinfeed_source_split(
        source, &(pinfeed_split_options){sizeof(pinfeed_split_options), 0, 0.5}, NULL);
    cr_assert_eq(half->count, 1);
    assert_mentions(objects_text(half), ", 0 x 1 1 ");

    put_text("t.csv", "a.jpg,1,1,2,2,x\nb.jpg,1,1,3,3,x\na.jpg,1,1,4,4,x\nb.jpg,1,1,5,6,x\n");
    pinfeed_source *changed = open_annotated("t.csv", BOXES("t.csv"));
    cr_assert_neq(pf_source_meaning(changed), pf_source_meaning(source));
    pinfeed_source_close(changed);
    pinfeed_source_close(half);
    pinfeed_source_close(source);
}
