#include "tests/lib/source/trees.h"
#include "workers/base/size.h"

#define TEXT(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

typedef struct text {
    const char *bytes;
    size_t size;
} text;

static pinfeed_source_options with_list(text list)
{
    test_write(test_path("classes.txt"), list.bytes, list.size);
    return (pinfeed_source_options){sizeof(pinfeed_source_options),
                                    .classes = test_path("classes.txt")};
}

static pinfeed_source *open_with(const char *root, const pinfeed_source_options *options,
                                 const char *const *classes)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_folder(root, options, &err);
    cr_assert(source, "%s", err.message);
    int64_t label = 0;
    for (; classes[label]; label++)
        cr_assert_str_eq(pinfeed_source_class_name(source, label), classes[label]);
    cr_assert_eq(pinfeed_source_class_count(source), label);
    return source;
}

Test(classes, a_set_that_lacks_a_class_keeps_the_labels_of_another_folder)
{
    const char *train = make_tree("train", NAMES("a/1.jpg", "b/", "c/x/2.jpg", "d/3.jpg", "0.jpg",
                                                 ".ipynb_checkpoints/", "again>.", "broken>gone"));
    const char *const *samples = NAMES("c/x/4.jpg", "d/5.jpg");
    make_tree("val", NAMES("a/", "boxes/5.xml"));
    pinfeed_source_options options = {sizeof options, .classes = train};
    pinfeed_source *source =
        open_with(make_tree("val", samples), &options, NAMES("a", "b", "c", "d"));
    assert_samples(source, samples);
    assert_mentions(pinfeed_source_warning(source, 0), "2 of the 4 classes");
    pinfeed_source_close(source);
}

Test(classes, a_list_gives_its_own_order_however_it_was_saved)
{
    static const text lists[] = {
        TEXT("z\n\xc3\xa9, \"b\"\na\n"),
        TEXT("z\r\n\xc3\xa9, \"b\"\r\na"),
        TEXT("z\r\xc3\xa9, \"b\"\ra\r\x1a"),
        TEXT("\xef\xbb\xbf\n z\t\n\n\xc3\xa9, \"b\"\xc2\xa0\n\xef\xbb\xbf"
             "a \n \n"),
        TEXT("z/\n\xc3\xa9, \"b\"/\na/\n"),
        TEXT("\"z\"\n\"\xc3\xa9, \"\"b\"\"\"\n\"\"\na\n"),
        TEXT("\xff\xfez\0\r\0\n\0\xe9\0,\0 \0\"\0b\0\"\0\r\0\n\0a\0"),
    };
    const char *const *samples = NAMES("a/1.jpg", "a/x/2.jpg", "z/3.jpg", "\xc3\xa9, \"b\"/4.jpg");
    const char *root = make_tree("set", samples);
    for (size_t i = 0; i < PF_COUNT(lists); i++) {
        pinfeed_source_options options = with_list(lists[i]);
        options.encoding = lists[i].bytes[0] == '\xff' ? "utf-16" : NULL;
        pinfeed_source *source = open_with(root, &options, NAMES("z", "\xc3\xa9, \"b\"", "a"));
        assert_samples(source, samples);
        cr_assert_null(pinfeed_source_warning(source, 0));
        pinfeed_source_close(source);
    }
}

Test(classes, a_list_that_cannot_serve_is_named)
{
    static const struct {
        text list;
        const char *cause;
    } cases[] = {
        {TEXT(""), "is empty"},
        {TEXT(" \r\n"), "is empty"},
        {TEXT("a\nb\na\n"), "\"a\" is listed twice"},
        {TEXT("PK\3\4\0\0\0"), "plain text"},
        {TEXT("a\n"), "set/b: this class is not in the class list"},
        {TEXT("Class name\na\nb\n"), "looks like a heading"},
        {TEXT("0 a\n1 b\n"), "starts with \"0 a\""},
    };
    const char *root = make_tree("set", NAMES("a/1.jpg", "b/x/2.jpg"));
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        pinfeed_source_options options = with_list(cases[i].list);
        cr_assert_null(pinfeed_source_folder(root, &options, &err));
        cr_assert_eq(err.status, PINFEED_ERROR_DATA);
        assert_mentions(err.message, options.classes);
        assert_mentions(err.message, cases[i].cause);
    }
}

Test(classes, a_flat_folder_takes_the_names_and_still_has_no_labels)
{
    pinfeed_source_options options = with_list((text)TEXT("b\na\n"));
    pinfeed_source *source = open_with(make_tree("set", NAMES("1.jpg")), &options, NAMES("b", "a"));
    assert_samples(source, NAMES("1.jpg"));
    pinfeed_source_close(source);
}

Test(classes, a_dataset_s_parts_are_told_from_classes)
{
    const struct {
        const char *const *tree;
        const char *meant; /* the folder to open */
    } cases[] = {
        {NAMES("train/a/1.jpg", "val/a/2.jpg"), "train"},
        {NAMES("Test/1.jpg", "Training/a/2.jpg", "extra/3.jpg"), "Training"},
        {NAMES("train2017/1.jpg", "val2017/2.jpg"), "train2017"},
        {NAMES("a/1.jpg", "b/1.jpg", "c/1.jpg", "train/1.jpg", "val/1.jpg"), "train"},
        {NAMES("test/1.jpg", "val/1.jpg"), "val"},
        {NAMES("train/a/1.jpg"), "train"},
        {NAMES("images/1.jpg", "masks/1.png"), "images"},
        {NAMES("JPEGImages/1.jpg", "SegmentationClass/1.png"), "JPEGImages"},
        {NAMES("test/1.jpg"), NULL},
        {NAMES("train/1.jpg"), NULL},
        {NAMES("bus/1.jpg", "train/2.jpg"), NULL},
        {NAMES("strain/1.jpg", "valve/2.jpg"), NULL},
        {NAMES("a/1.jpg", "b/1.jpg", "c/1.jpg", "test tube/1.jpg", "train/1.jpg"), NULL},
        {NAMES("with_mask/1.jpg", "without_mask/2.jpg"), NULL},
        {NAMES("Mask images/1.jpg", "Normal images/2.jpg"), NULL},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const char *root = make_tree((char[]){(char)('a' + i), '\0'}, cases[i].tree);
        pinfeed_source_options options = {sizeof options, .classes = cases[i].meant ? "own" : NULL};
        pinfeed_source *source = pinfeed_source_folder(root, &options, NULL);
        cr_assert(source && !pinfeed_source_warning(source, 0), "%s", cases[i].tree[0]);
        assert_samples(source, cases[i].tree);
        pinfeed_source_close(source);
        if (!cases[i].meant)
            continue;
        const char *meant = test_path("%c/%s", (char)('a' + i), cases[i].meant);
        assert_not_opened(root, NULL, PINFEED_ERROR_DATA, meant);
        pinfeed_source_close(open_tree(meant, NULL));
    }
    assert_not_opened(make_tree("a", NAMES("annotations/")), NULL, PINFEED_ERROR_DATA, "a/train, ");
    assert_not_opened(make_tree("yolo", NAMES("images/1.jpg", "labels/1.txt")), NULL,
                      PINFEED_ERROR_DATA, "yolo/images, ");
}
