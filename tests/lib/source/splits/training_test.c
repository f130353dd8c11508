#include <stdio.h>
#include <unistd.h>

#include "lib/source/splits/words.h"
#include "tests/lib/source/tar/tars.h"
#include "workers/base/size.h"

#define OWN OPTIONS(.classes = "own")

static void enter(void)
{
    cr_assert_eq(chdir(test_path(".")), 0);
}

TestSuite(training, .init = enter);

static void write_text(const char *name, const char *text)
{
    test_write(test_path("%s", name), text, strlen(text));
}

/* As "0 2 of a b c": each sample's label, and the classes. */
static void expect_labels(const char *path, const pinfeed_source_options *options,
                          const char *expected)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, options, &err);
    cr_assert(source, "%s", err.message);
    char text[256], *end = text;
    for (int64_t i = 0; i < pinfeed_source_count(source); i++)
        end += sprintf(end, "%d ", (int)pinfeed_source_sample_label(source, i));
    end = stpcpy(end, "of");
    for (int64_t label = 0; pinfeed_source_class_name(source, label); label++)
        end += sprintf(end, " %s", pinfeed_source_class_name(source, label));
    cr_expect_str_eq(text, expected, "%s gives %s, not %s", path, text, expected);
    cr_expect(options || !pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

static void expect_refusal(const char *path, const char *cause)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(path, NULL, &err), "%s opens", path);
    assert_mentions(err.message, path);
    assert_mentions(err.message, cause);
    assert_mentions(err.message, "--classes own");
    cr_assert_null(pinfeed_source_open(path, NULL, NULL));
}

#define ABC NAMES("a/1.jpg", "b/2.jpg", "c/3.jpg")
#define AC NAMES("a/4.jpg", "c/5.jpg")

Test(training, a_split_that_lacks_a_class_keeps_the_training_labels)
{
    static const char *const pairs[][2] = {
        {"0/train", "0/val"},
        {"1/Training", "1/Testing"},
        {"2/train2017", "2/val2017"},
        {"3/ILSVRC2012_img_train", "3/ILSVRC2012_img_val"},
        {"4/seg_train/seg_train", "4/seg_test/seg_test"},
        {"5/train/images", "5/valid/images/"},
        {"6/trainA", "6/testA"},
        {"7/trainset", "7/testset"},
        {"8/train", "8/test_v2"},
        {"9/trainval", "9/TEST"},
        {"a/01_train", "a/02_val"},
        {"b/train", "b/public_test"},
        {"c/train/train", "c/val"},
        {"d/train2018", "d/val2019"},
        {"e/train_val_set", "e/test_set"},
        {"f/trn", "f/validate"},
        {"g/set/tr", "g/set/va"},
        {"h/set/imagesTr", "h/set/imagesTs"},
        {"i/tr", "i/val"},
        {"j/train/te", "j/val/te"},
        {"k/train/tr", "k/val/tr"},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++) {
        make_tree(pairs[i][0], ABC);
        make_tree(pairs[i][1], AC);
        expect_labels(pairs[i][1], NULL, "0 2 of a b c");
        expect_labels(pairs[i][1], OWN, "0 1 of a c");
        expect_labels(pairs[i][0], NULL, "0 1 2 of a b c");
    }
    expect_refusal("4/seg_test", "open 4/seg_test/seg_test for the classes");
    make_tree(".", NAMES("link>0/val"));
    expect_labels("link", NULL, "0 2 of a b c");
    cr_assert_eq(chdir("4/seg_test"), 0);
    expect_refusal(".", "open ./seg_test for the classes");
    cr_assert_eq(chdir("../../0/val"), 0);
    expect_labels(".", NULL, "0 2 of a b c");

    pinfeed_source *source = open_tree("../val", NULL);
    assert_samples(source, AC);
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
    expect_labels(".", OPTIONS(.index_file = test_path("index")), "0 2 of a b c");
}

Test(training, a_short_word_may_be_a_language)
{
    make_tree("scripts", NAMES("te/1.jpg", "tr/2.jpg"));
    expect_labels("scripts", NULL, "0 1 of te tr");
    make_tree("a/b/tr", ABC);
    make_tree("a/b/te_news", AC);
    expect_labels("a/b/te_news", NULL, "0 1 of a c");
}

Test(training, masks_follow_the_renumbered_images)
{
    make_tree("train", ABC);
    make_tree("val", AC);
    make_tree("masks", NAMES("a/4.png", "c/5.png"));
    expect_labels("val", OPTIONS(.masks = "masks"), "0 2 of a b c");
}

Test(training, the_nearest_name_is_the_training_split)
{
    make_tree("fold1_train", ABC);
    make_tree("fold2_train", NAMES("0/1.jpg", "a/1.jpg", "c/1.jpg"));
    make_tree("fold2_val", AC);
    expect_labels("fold2_val", NULL, "1 2 of 0 a c");
    make_tree("fold3_val", AC);
    expect_labels("fold3_val", NULL, "0 1 of a c");

    make_tree("train_all", ABC);
    make_tree("val", AC);
    make_tree(".", NAMES("train.py", "train.log", "train_runs/monday/"));
    expect_labels("val", NULL, "0 2 of a b c");
    make_tree("train_few", AC);
    expect_refusal("val", "train_all and train_few both");
    expect_labels("val", OPTIONS(.classes = "train_all"), "0 2 of a b c");
}

Test(training, a_manifest_follows_its_training_split_whatever_that_one_s_root)
{
    make_tree("val_images", NAMES("1.jpg", "2.jpg"));
    const pinfeed_source_options *rooted = OPTIONS(.root = "val_images");
    write_text("train.csv", "path,label\nx.jpg,cat\ny.jpg,ant\nz.jpg,bee\n");
    write_text("val.csv", "path,label\n1.jpg,cat\n2.jpg,ant\n");
    expect_labels("val.csv", rooted, "2 0 of ant bee cat");
    expect_labels("val.csv", OPTIONS(.root = "val_images", .classes = "own"), "1 0 of ant cat");

    make_tree("folders/train", ABC);
    write_text("folders/val.csv", "path,label\n1.jpg,c\n2.jpg,b\n");
    expect_labels("folders/val.csv", rooted, "2 1 of a b c");

    write_text("dotted/train.v2.csv", "path,label\nx.jpg,a\ny.jpg,b\nz.jpg,c\n");
    write_text("dotted/val/c/1.jpg", "");
    expect_labels("dotted/val", NULL, "2 of a b c");

    write_text("nested/train/labels.csv", "path,label\nx.jpg,p\ny.jpg,q\n");
    write_text("nested/test/labels.csv", "path,label\n1.jpg,q\n");
    expect_labels("nested/test/labels.csv", rooted, "1 of p q");
}

Test(training, the_training_split_may_be_saved_in_another_form)
{
    make_tree(".", NAMES("1.jpg", "val/a/4.jpg", "val/c/5.jpg"));
    write_text("train.csv", "path,label\nx.jpg,c\ny.jpg,a\nz.jpg,b\n");
    expect_labels("val", NULL, "0 2 of a b c");
    write_text("val.txt", "1.jpg c\n");
    expect_labels("val.txt", NULL, "2 of a b c");
    write_text("dev.jsonl", "{\"path\": \"1.jpg\", \"label\": \"b\"}\n");
    expect_labels("dev.jsonl", NULL, "1 of a b c");
    write_text("valid.csv", "path;label\n1.jpg;c\n");
    expect_labels("valid.csv", OPTIONS(.delimiter = ";"), "2 of a b c");
    write_text("test.csv", "path,label,split\n1.jpg,c,test\n1.jpg,b,val\n");
    expect_labels("test.csv", OPTIONS(.where = "split=val"), "1 of a b c");
}

Test(training, a_training_split_that_cannot_be_read_is_an_error)
{
    make_tree(".", NAMES("1.jpg"));
    write_text("train.csv", "path,label\nx.jpg,cat\ny.jpg,\n");
    write_text("val.csv", "path,label\n1.jpg,cat\n");
    expect_refusal("val.csv", "train.csv: ");
    expect_labels("val.csv", OWN, "0 of cat");
}

Test(training, tars_of_folders_do_as_the_folders_do)
{
    make_tar("one/train.tar", NAMES("train/a/1.jpg", "train/b/2.jpg", "train/c/3.jpg"));
    make_tar("one/val.tar", NAMES("val/a/4.jpg", "val/c/5.jpg"));
    expect_labels("one/val.tar", NULL, "0 2 of a b c");
    expect_labels("one/val.tar:val", NULL, "0 2 of a b c");
    expect_labels("one/val.tar", OWN, "0 1 of a c");

    make_tar("all.tar", NAMES("d/train/a/1.jpg", "d/train/b/", "d/train/c/3.jpg", "d/val/c/5.jpg"));
    expect_labels("all.tar:d/val", NULL, "2 of a b c");

    make_tar("many/train-0.tar", NAMES("a/1.jpg", "c/3.jpg"));
    make_tar("many/train-1.tar", NAMES("b/2.jpg"));
    make_tar("many/val-0.tar", AC);
    make_tar("many/val-1.tar", NAMES("c/6.jpg"));
    expect_labels("many/val-{0..1}.tar", NULL, "0 2 2 of a b c");
    expect_labels("many/val-*.tar", NULL, "0 2 2 of a b c");
    expect_labels("many/val-0.tar", NULL, "0 2 of a b c");

    make_tar("folders/train/0.tar", ABC);
    make_tar("folders/val/0.tar", AC);
    expect_labels("folders/val", NULL, "0 2 of a b c");
    expect_labels("folders/val/0.tar", NULL, "0 2 of a b c");
}

Test(training, classes_that_partly_overlap_are_an_error)
{
    make_tree("train", NAMES("cat/1.jpg", "dog/2.jpg"));
    make_tree("val", NAMES("Dog/3.jpg", "cat/4.jpg"));
    expect_refusal("val", "\"Dog\" is not in train, though \"cat\" is");
    expect_labels("val", OWN, "0 1 of Dog cat");
    write_text("list", "cat\ndog\nDog\n");
    expect_labels("val", OPTIONS(.classes = "list"), "2 0 of cat dog Dog");
    cr_assert_eq(rename("val/Dog", "val/dog"), 0);
    expect_labels("val", NULL, "0 1 of cat dog");

    make_tree("test", NAMES("Dog/5.jpg", "Eel/6.jpg"));
    expect_refusal("test", "in another letter case");
}

Test(training, one_foreign_class_is_no_validation_set)
{
    make_tree("train", ABC);
    make_tree("val", NAMES("images/1.jpg", "val_annotations.txt"));
    expect_refusal("val", "its only class, \"images\", is none of the 3 in train");
    expect_labels("val/images", NULL, "-1 of");
    expect_labels("val", OWN, "0 of images");
    write_text("val/labels.csv", "path,label\nimages/1.jpg,b\n");
    expect_labels("val/labels.csv", NULL, "1 of a b c");
}

Test(training, ordinary_layouts_open_as_they_are)
{
    make_tree("imagenet/train", ABC);
    make_tree("imagenet/val", ABC);
    expect_labels("imagenet/val", NULL, "0 1 2 of a b c");
    make_tree("imagenet/test", NAMES("unknown/1.jpg"));
    expect_labels("imagenet/test", NULL, "0 of unknown");

    make_tree("few-shot/train", ABC);
    make_tree("few-shot/val", NAMES("x/1.jpg", "y/2.jpg"));
    expect_labels("few-shot/val", NULL, "0 1 of x y");

    make_tree("letters/train", NAMES("A/1.jpg", "B/1.jpg", "a/1.jpg"));
    make_tree("letters/val", NAMES("A/1.jpg", "a/1.jpg"));
    expect_labels("letters/train", NULL, "0 1 2 of A B a");
    expect_labels("letters/val", NULL, "0 2 of A B a");

    make_tree("faces", NAMES("train/train_faces/1.jpg", "val/val_faces/2.jpg"));
    expect_labels("faces/val", NULL, "0 of val_faces");
    make_tree("alone/val", AC);
    expect_labels("alone/val", NULL, "0 1 of a c");
}

Test(training, a_split_is_named_by_a_whole_word)
{
    static const struct {
        const char *name;
        pf_split split;
    } cases[] = {
        {"Training", PF_TRAINING},  {"train_val", PF_TRAINING},  {"ISICTrainData", PF_TRAINING},
        {"val2017", PF_VALIDATION}, {"testlist01.txt", PF_TEST}, {"contest", PF_NO_SPLIT},
        {"strain", PF_NO_SPLIT},    {"valve", PF_NO_SPLIT},      {"train_test_split", PF_NO_SPLIT},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        cr_expect_eq(pf_split_word_in(cases[i].name).split, cases[i].split, "%s", cases[i].name);
}

Test(training, is_found_under_the_names_that_tables_are_published_with)
{
    static const char *const pairs[][2] = {
        {"0/train/_labels.csv", "0/valid/_labels.csv"},
        {"1/train/y_train.txt", "1/test/y_test.txt"},
        {"2/shuttle.trn", "2/shuttle.tst"},
        {"2/uci/digits.tra", "2/uci/digits.tes"},
        {"2/adult.data", "2/adult.test"},
        {"3/train-00000-of-00004.csv", "3/test-00000-of-00001.csv"},
    };
    make_tree("images", NAMES("1.jpg"));
    for (size_t i = 0; i < PF_COUNT(pairs); i++) {
        write_text(pairs[i][0], "path,label\n1.jpg,a\n1.jpg,b\n1.jpg,c\n");
        write_text(pairs[i][1], "path,label\n1.jpg,a\n1.jpg,c\n");
        expect_labels(pairs[i][1], OPTIONS(.root = "images"), "0 2 of a b c");

        char labels[64];
        snprintf(labels, sizeof labels, "%s:label", pairs[i][1]);
        write_text(pairs[i][0], "v,label\n0.5,a\n1.5,b\n2.5,c\n");
        write_text(pairs[i][1], "v,label\n0.5,a\n1.5,c\n");
        pinfeed_source *source = pinfeed_source_open(pairs[i][1], OPTIONS(.labels = labels), NULL);
        cr_assert(source, "%s", labels);
        cr_expect_eq(pinfeed_source_class_count(source), 3, "%s", labels);
        pinfeed_source_close(source);
    }
}
