#include <stdio.h>

#include "tests/lib/source/annotations/datasets.h"

#define LINE "1 0.5 0.5 0.2 0.4\n"
#define DOG "a.jpg: 1 dog 40 15 60 35\n"

static void put_labels(const char *text)
{
    put_images(NAMES("d/images/train/a.jpg"));
    put_text("d/labels/train/a.txt", text);
}

#define IMAGES "d/images/train"
#define LABELS BOXES("d/labels/train")

Test(yolo, an_image_with_no_file_or_an_empty_one_has_no_object)
{
    put_labels(LINE);
    put_images(NAMES("d/images/train/b.jpg", "d/images/train/c.png", "d/labels/train/b.txt"));
    put_text("d/labels/train/ids.txt", "002007\n");
    pinfeed_source *source = open_annotated(IMAGES, LABELS);
    cr_assert_str_eq(objects_text(source), "a.jpg: 1 40 15 60 35\nb.jpg:\nc.png:\n");
    cr_assert_eq(pinfeed_source_class_count(source), 2);
    cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);

    put_images(NAMES("d/images/val/z.jpg"));
    assert_objects("d/images", LABELS, "train/a.jpg: 1 40 15 60 35\ntrain/b.jpg:\ntrain/c.png:\n");
}

Test(yolo, names_come_from_any_form_of_yaml)
{
    static const char *const forms[] = {
        "path: ../d # a comment\ntrain: images/train\nnames:\n  1: dog\n  0: cat\ndownload: |\n  "
        "x\n",
        "\xef\xbb\xbfnc: 2\r\nnames: ['cat',\r\n  \"dog\"]\r\nroboflow:\r\n  names: [x]\r\n",
        "names:\n- cat\n- dog\n",
    };
    put_labels(LINE);
    put_text("d/settings.yaml", "a: [b");
    for (size_t i = 0; i < PF_COUNT(forms); i++) {
        put_text("d/coco8.yaml", forms[i]);
        assert_objects(IMAGES, LABELS, DOG);
    }
    put_text("d/other.yml", "names: [x, y]");
    assert_open_fails(IMAGES, LABELS,
                      NAMES("d/coco8.yaml and d/other.yml", "set boxes to the right"));
    assert_objects(IMAGES, BOXES("d/coco8.yaml"), DOG);

    put_text("d/data.yaml", "nc: 2");
    pinfeed_source *source = open_annotated(IMAGES, LABELS);
    assert_mentions(pinfeed_source_warning(source, 0), "d/data.yaml: it has no `names`");
    pinfeed_source_close(source);

    put_text("d/data.yaml", "names: {0: cat, 2: dog}");
    assert_open_fails(IMAGES, LABELS, NAMES("d/data.yaml: `names` has no class 1"));
    put_text("d/data.yaml", "nc: 2\nnames: [cat");
    assert_open_fails(IMAGES, LABELS, NAMES("d/data.yaml: line "));
}

Test(yolo, darknet_keeps_labels_beside_images_and_names_in_a_list)
{
    put_images(NAMES("data/obj/a.jpg"));
    put_text("data/obj/a.txt", LINE);
    put_text("data/obj/README.txt", "These are pets.\n");
    put_text("data/obj.names", "cat\r\ndog\r\n");
    put_text("train.txt", "data/obj/a.jpg\n");
    assert_objects("data/obj", BOXES("data/obj"), DOG);
    assert_objects("train.txt", BOXES("data/obj"), "data/obj/" DOG);
    put_text("data/obj/classes.txt", "1\n0\n");
    assert_objects("data/obj", BOXES("data/obj"), "a.jpg: 1 0 40 15 60 35\n");
    assert_objects("data/obj", BOXES("data/obj", .classes = "data/obj.names"), DOG);

    put_text("data/obj/gone.txt", LINE);
    assert_open_fails("data/obj", BOXES("data/obj"),
                      NAMES("data/obj/gone.txt: its image \"gone\""));
}

Test(yolo, each_folder_of_a_list_has_its_own_labels)
{
    put_images(
        NAMES("v1/images/a.jpg", "v2/images/a.jpg", "v2/images/more/b.jpg", "v3/images/a.jpg"));
    put_text("v1/labels/a.txt", "0 0.5 0.5 0.2 0.4\n");
    put_text("v1/labels/b.txt", "0 0.5 0.5 0.2 0.4\n");
    put_text("v2/labels/a.txt", LINE);
    put_text("v2/labels/more/b.txt", LINE);
    put_text("data.yaml", "names: [cat, dog]");
    put_text("all.txt",
             "./v1/images/a.jpg\nv2/images/a.jpg\nv2/images/more/b.jpg\nv3/images/a.jpg\n");
    assert_objects("all.txt", BOXES("data.yaml"),
                   "v1/images/a.jpg: 0 cat 40 15 60 35\nv2/images/" DOG
                   "v2/images/more/b.jpg: 1 dog 40 15 60 35\n");
    char rows[PATH_MAX];
    snprintf(rows, sizeof rows, "images/a.jpg\n%s\n", test_path("v1/images/a.jpg"));
    put_text("v2/mixed.txt", rows);
    pinfeed_source *mixed = open_annotated("v2/mixed.txt", BOXES("data.yaml"));
    assert_mentions(objects_text(mixed), "images/" DOG);
    assert_mentions(objects_text(mixed), "v1/images/a.jpg: 0 cat");
    pinfeed_source_close(mixed);
    put_text("some.txt", "v2/images/more/b.jpg\nv2/images/a.jpg\n");
    assert_objects("some.txt", BOXES("data.yaml"),
                   "v2/images/more/b.jpg: 1 dog 40 15 60 35\nv2/images/" DOG);
}

Test(yolo, a_class_list_numbers_the_names_or_else_names_the_numbers)
{
    put_labels(LINE);
    put_text("d/data.yaml", "names: [cat, dog]");
    put_text("list", "background\ncat\ndog\n");
    assert_objects(IMAGES, BOXES("d/data.yaml", .classes = "list"), "a.jpg: 2 dog 40 15 60 35\n");
    put_text("list", "cat\nhound\n");
    assert_objects(IMAGES, BOXES("d/data.yaml", .classes = "list"), "a.jpg: 1 hound 40 15 60 35\n");
    put_text("list", "background\ncat\n");
    assert_open_fails(IMAGES, BOXES("d/data.yaml", .classes = "list"),
                      NAMES("\"dog\" is not in list"));
}

Test(yolo, lines_are_read_as_tools_save_them)
{
    static const char *const forms[] = {
        "\357\273\2771.0 0.5 0.5 0.2 0.4 \r\n\r\n",
        "# made by hand\n 1\t.5  5e-1\t0.2 0.4 # a dog",
        "1 0,5 0,5 0,2 0,4\n",
        "1, 0.5, 0.5, 0.2, 0.4\n",
        "1 0.5 0.5 0.2 0.4 0.93\n",
        "1 0.4 0.5 0.5 0.3 0.6 0.5 0.5 0.7\n",
    };
    put_text("d/data.yaml", "names: [cat, dog]");
    for (size_t i = 0; i < PF_COUNT(forms); i++) {
        put_labels(forms[i]);
        assert_objects(IMAGES, LABELS, DOG);
    }
    put_labels("0 0.5 0.5 1.01 1.02");
    assert_objects(IMAGES, LABELS, "a.jpg: 0 cat -0.5 -0.5 100.5 50.5\n");
}

Test(yolo, keypoints_need_their_shape)
{
    put_labels("1 0.5 0.5 0.2 0.4 0.45 0.4 0 0\n");
    assert_open_fails(IMAGES, LABELS,
                      NAMES("a.txt: a line of 9 numbers may be a polygon", "kpt_shape"));
    put_text("d/data.yaml", "names: [cat, dog]\nkpt_shape: [2, 2]");
    assert_objects(IMAGES, LABELS, "a.jpg: 1 dog 40 15 60 35 (45 20 2) (0 0 0)\n");
    put_text("d/data.yaml", "kpt_shape: [1, 3]");
    assert_open_fails(IMAGES, LABELS, NAMES("line 1: it has 9 numbers, and kpt_shape calls for 8"));
    put_labels("1 0.5 0.5 0.2 0.4 0.45 0.4 1\n");
    assert_objects(IMAGES, LABELS, "a.jpg: 1 40 15 60 35 (45 20 1)\n");
}

Test(yolo, a_broken_line_spoils_only_its_image)
{
    static const char *const cases[][2] = {
        {"2 0.5 0.5 0.2 0.4", "class \"2\" is not in d/data.yaml"},
        {"dog 0.5 0.5 0.2 0.4", "\"dog\" is not a class's number"},
        {"-1 0.5 0.5 0.2 0.4", "\"-1\" is not a class's number"},
        {"1 0.5 0.5 0.2", "it has 4 numbers"},
        {"1 0.5 0.5 nan 0.4", "four finite numbers"},
        {"1 0.1 0.1 0.2 x 0.3 0.3", "four finite numbers"},
        {"1 50 25 20 20", "fractions of those sides"},
    };
    put_labels(LINE);
    put_images(NAMES("d/images/train/b.jpg"));
    put_text("d/data.yaml", "names: [cat, dog]");
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        char text[100];
        snprintf(text, sizeof text, LINE "\n%s", cases[i][0]);
        put_text("d/labels/train/b.txt", text);
        assert_bad_sample(
            IMAGES, LABELS,
            NAMES(DOG "b.jpg: its annotation in d/labels/train/b.txt: line 3: ", cases[i][1]));
    }
}

Test(yolo, a_root_may_stand_for_both_folders_but_not_for_two_splits)
{
    put_images(NAMES("train/images/a.jpg", "valid/images/a.jpg"));
    put_text("train/labels/a.txt", LINE);
    put_text("valid/labels/a.txt", "0 0.5 0.5 1 1");
    put_text("data.yaml", "names: [cat, dog]");
    assert_objects("train", BOXES("train"), "images/" DOG);
    assert_objects("train", BOXES("data.yaml"), "images/" DOG);
    assert_open_fails(".", BOXES("."), NAMES("train/images/ and valid/images/ look like", "own"));
    assert_objects(".", BOXES(".", .classes = "own"),
                   "train/images/" DOG "valid/images/a.jpg: 0 cat 0 0 100 50\n");
}
