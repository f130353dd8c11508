#include <stdio.h>

#include "tests/lib/source/annotations/datasets.h"

#define BOX "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"
#define OBJECT(name) "<object><name>" name "</name>" BOX "</object>"
#define XML(body) "<annotation><filename>stale.jpg</filename>" body "</annotation>"

Test(voc, parts_are_no_objects_and_an_image_set_keeps_every_class)
{
    put_images(NAMES("v/JPEGImages/01.jpg", "v/JPEGImages/02.jpg", "v/JPEGImages/03.jpg"));
    put_text("v/Annotations/01.xml",
             "\xef\xbb\xbf\r\n<?xml version=\"1.0\"?>\r\n<annotation verified=\"yes\">"
             "<owner><name>someone</name></owner>"
             "<object><bndbox><xmax>30.5</xmax><xmin> 1 </xmin><ymax>40</ymax><ymin>2</ymin>"
             "</bndbox><name>\r\n\tsalt &amp; pepper\r\n</name><difficult>1</difficult>"
             "<part><name>head</name>" BOX "</part></object>" OBJECT(
                 "zebra") "<size><width>100.0</width><height>50</height></size></annotation>");
    put_text("v/Annotations/02.xml",
             XML("<size><width>0</width><height>0</height></size>" OBJECT("zebra")));
    put_text("v/Annotations/03.xml", XML(""));
    assert_objects("v/JPEGImages", BOXES("v/Annotations"),
                   "01.jpg: 0 salt & pepper! 1 2 30.5 40, 1 zebra 1 2 30 40\n"
                   "02.jpg: 1 zebra 1 2 30 40\n03.jpg:\n");
    put_text("v/ImageSets/Main/val.txt", "02\n03\n");
    assert_objects("v/ImageSets/Main/val.txt", BOXES("v/Annotations", .root = "v/JPEGImages"),
                   "02.jpg: 1 zebra 1 2 30 40\n03.jpg:\n");
    assert_open_fails("v/JPEGImages", BOXES("v/ImageSets/Main/val.txt"), NAMES("as the source"));

    put_images(NAMES("v/SegmentationClass/02.png"));
    pinfeed_source *source = open_annotated("v", BOXES("v"));
    cr_assert_eq(source->count, 3);
    assert_mentions(objects_text(source), "JPEGImages/02.jpg: 1 zebra");
    pinfeed_source_close(source);
}

Test(voc, validation_is_numbered_as_training)
{
    put_images(NAMES("train/a.jpg", "valid/b.jpg"));
    put_text("train/a.xml", XML(OBJECT("dog") OBJECT("cat")));
    put_text("valid/b.xml", XML(OBJECT("dog")));
    assert_objects("valid", BOXES("valid"), "b.jpg: 1 dog 1 2 30 40\n");

    put_text("valid/b.xml", XML(OBJECT("dog") OBJECT("cow")));
    assert_open_fails("valid", BOXES("valid"),
                      NAMES("class \"cow\" is not in train", "class list"));
    put_text("classes.txt", "dog\ncat\n");
    assert_open_fails("valid", BOXES("valid", .classes = "classes.txt"),
                      NAMES("valid/b.xml: object 2: its class \"cow\" is not in classes.txt"));
    put_text("classes.txt", "dog\ncat\ncow\n");
    assert_objects("valid", BOXES("valid", .classes = "classes.txt"),
                   "b.jpg: 0 dog 1 2 30 40, 2 cow 1 2 30 40\n");
}

Test(voc, a_broken_file_spoils_only_its_image_and_no_entity_is_expanded)
{
    static const char *const cases[][2] = {
        {"<!DOCTYPE a [<!ENTITY e \"cat\">]>" XML(OBJECT("&e;")), "declares an entity"},
        {"<!DOCTYPE a [<!ENTITY e SYSTEM \"a.xml\">]>" XML(OBJECT("&e;")), "declares an entity"},
        {"<!DOCTYPE a SYSTEM \"a.xml\">" XML(OBJECT("c&e;")), "uses an entity"},
        {"\n\n<annotation>\n<object></annotation>", "line 4: XML: mismatched tag"},
        {"", "no element found"},
        {"<annotations/>", "does not start with <annotation>"},
        {XML("<object>" BOX "</object>"), "object 1: it has no <name>"},
        {XML(OBJECT("cat") "<object><name>cat</name></object>"), "object 2: its box needs four"},
        {XML("<size><width>200</width><height>100</height></size>"), "200 wide and 100 high, and"},
        {XML(OBJECT("\xc3\xa8\xff")), "set encoding"},
    };
    put_images(NAMES("i/a.jpg", "i/b.jpg"));
    put_text("x/a.xml", XML(OBJECT("cat")));
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        put_text("x/b.xml", cases[i][0]);
        assert_bad_sample(
            "i", BOXES("x"),
            NAMES("a.jpg: 0 cat 1 2 30 40\nb.jpg: its annotation in x/b.xml: ", cases[i][1]));
    }
    put_text("x/b.xml", "<?xml version=\"1.0\" encoding=\"GB2312\"?>" XML(OBJECT("\xc3\xa8")));
    assert_objects("i", BOXES("x", .encoding = "gbk"),
                   "a.jpg: 0 cat 1 2 30 40\nb.jpg: 1 猫 1 2 30 40\n");
    assert_open_fails("i", BOXES("x/a.xml"), NAMES("give their folder"));
}
