#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/source/runs.h"
#include "tests/lib/loading.h"
#include "tests/lib/source/trees.h"
#include "tests/support/photos.h"
#include "workers/base/size.h"

#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

typedef struct page {
    char text[8192];
    size_t used;
} page;

PINFEED_PRINTF(2) static void print(page *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    out->used +=
        (size_t)vsnprintf(out->text + out->used, sizeof out->text - out->used, format, args);
    va_end(args);
    cr_assert_lt(out->used, sizeof out->text);
}

static void make_files(void)
{
    make_tree("set", NAMES("a.jpg", "b.jpg", "a b.jpg", "x/a.jpg", "caf\xc3\xa9.jpg", "m/a.png",
                           "1/a.jpg", "0/a.jpg", "ids/7.png", "ids/k1.png", "both/k1.png",
                           "both/k1.jpg", "none/a.jpg"));
}

TestSuite(manifest, .init = make_files);

static pinfeed_source *open_bytes(const void *bytes, size_t size,
                                  const pinfeed_source_options *options, pinfeed_error *err)
{
    test_write(test_path("set/list"), bytes, size);
    return pinfeed_source_open(test_path("set/list"), options, err);
}

static pinfeed_source *must_open_text(const char *text, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = open_bytes(text, strlen(text), options, &err);
    cr_assert(source, "%s\nfor:\n%s", err.message, text);
    return source;
}

/* As "a.jpg=0:cat b.jpg=1:dog", or with f32 labels as "a.jpg=[0.5][2]". Closes the source. */
static page describe(pinfeed_source *source)
{
    page out = {""};
    const pf_field *label = &source->fields[source->field_count > 1];
    size_t label_bytes = label->kind == PF_FIELD_VALUES ? pf_shape_bytes(&label->shape) : 0;
    for (int64_t index = 0, class = -1; index < source->count; index++) {
        char name[PATH_MAX];
        cr_assert(pf_source_has_files(source), "it was taken for an array");
        pf_source_name(source, index, name, sizeof name);
        print(&out, "%s%s%s", index ? " " : "", name, label_bytes ? "=" : "");
        float values[8] = {0};
        const pf_column columns[] = {
            {0}, {source->label_field ? (uint8_t *)&class : (uint8_t *)values, label_bytes}};
        cr_assert(pf_source_fill(source, &(pf_run){columns, .count = 1, &index}, NULL));
        for (size_t n = 0; !source->label_field && n < label_bytes / sizeof *values; n++)
            print(&out, "[%g]", values[n]);
        if (source->label_field) {
            const char *class_name = pinfeed_source_class_name(source, class);
            print(&out, "%" PRId64 "%s%s", class, class_name ? ":" : "",
                  class_name ? class_name : "");
            cr_expect_eq(pinfeed_source_sample_label(source, index), PF_MAX(class, -1));
        }
        pf_location mask;
        int masks = pf_source_find(source, PF_FIELD_MASK);
        if (masks >= 0 && pf_source_locate_field(source, masks, index, &mask))
            print(&out, "+%s", mask.path);
    }
    pinfeed_source_close(source);
    return out;
}

static void expect_rows(const char *text, const pinfeed_source_options *options, const char *rows)
{
    page got = describe(must_open_text(text, options));
    cr_expect_str_eq(got.text, rows, "got %s\nfor:\n%s", got.text, text);
}

static void expect_refusal(const char *text, const pinfeed_source_options *options,
                           const char *cause)
{
    pinfeed_error err = {0};
    pinfeed_source *source = open_bytes(text, strlen(text), options, &err);
    cr_expect(!source && strstr(err.message, cause) && strstr(err.message, "set/list: "),
              "no \"%s\" in: %s\nfor:\n%s", cause, err.message, text);
    pinfeed_source_close(source);
    cr_expect_null(open_bytes(text, strlen(text), options, NULL));
}

static void expect_warning(const char *text, const char *words)
{
    pinfeed_source *source = must_open_text(text, NULL);
    assert_mentions(pinfeed_source_warning(source, 0), words);
    pinfeed_source_close(source);
}

static const char *class_list(const char *names)
{
    test_write(test_path("classes"), names, strlen(names));
    return test_path("classes");
}

Test(manifest, of_a_folder_gives_the_folder_s_batches_in_every_format)
{
    static const char *const formats[][4] = {
        {"path,label\n", "", ",", "\n"},
        {"", "", "\t", "\r\n"},
        {"", "", " ", "\n"},
        {"", "{\"image\": \"", "\", \"class\": \"", "\"}\n"},
    };
    const char *root = test_folder("photos", 24, 12, 24, 40);
    pinfeed_source *folder = must_open_folder(root);
    const pinfeed_config *config =
        CONFIG(.batch_size = 7, .shuffle = true, .transform = TRAINING_RECIPE);
    uint64_t expected = digest_run(folder, config, 2), identity = 0;
    for (size_t n = 0; n < PF_COUNT(formats); n++) {
        page text = {""};
        print(&text, "%s", formats[n][0]);
        for (int64_t i = 0; i < folder->count; i++) {
            char name[PATH_MAX];
            folder->ops->name(folder, i, name, sizeof name);
            print(&text, "%s%s%s%s%s", formats[n][1], name, formats[n][2],
                  pinfeed_source_class_name(folder, pinfeed_source_sample_label(folder, i)),
                  formats[n][3]);
        }
        pinfeed_source *source = must_open_text(text.text, OPTIONS(.root = root));
        cr_expect_eq(digest_run(source, config, 2), expected, "format %zu", n);
        cr_expect(n == 0 || source->identity == identity);
        identity = source->identity;
        pinfeed_source_close(source);
    }
    pinfeed_source_close(folder);
}

Test(manifest, as_people_save_it_gives_the_clean_one_s_samples)
{
    const char *const *forms =
        NAMES("path,label\nx/a.jpg,dog\na b.jpg,big cat\n",
              "\xef\xbb\xbf"
              "File Name,Class\r\nx\\a.jpg,dog\r\n.\\a b.jpg,big cat\r\n\x1a",
              "\"label\",\"image_path\"\r\"dog\",\"./x//a.jpg\"\r\"big cat\",\"a b.jpg\"",
              "sep=;\npath;label\nx/a.jpg ; dog\n;\n\na b.jpg;big cat\n;\n",
              "Images, 2024,\n,,\nimage,label,note\nx/a.jpg,dog,\"one,\ntwo\"\na b.jpg,big cat,\n",
              "path,label,note\nx/a.jpg,dog,\"as in\nb.jpg, too\"\na b.jpg,big cat,\"\n1,2,3\"\n",
              ",path,label,\n0,x/a.jpg,dog,\n1,a b.jpg,big cat,\n",
              "path|label\nx/a.jpg|dog\n\xef\xbb\xbfpath|label\na b.jpg|big cat\n",
              "dog\tx/a.jpg\nbig cat\ta b.jpg\n",
              "# made by hand\nx/a.jpg   dog\n# b.jpg cow\na b.jpg big cat  \n",
              "My list of pets\npath label\nx/a.jpg dog\n\"a b.jpg\" \"big cat\"\n",
              "{\"path\":\"x\\/a.jpg\",\"box\":[1,{\"a\":\"]\"}],\"label\":\"dog\"}\n\n{\"label\": "
              "\"big\\u0020cat\", \"path\": \"a b.jpg\"}",
              "[\n {\n  \"file_name\": \"x\\\\a.jpg\",\n  \"label\": \"dog\"\n },\n "
              "{\"file_name\": \"a b.jpg\", \"label\": \"big cat\"}\n]\n");
    for (const char *const *form = forms; *form; form++) {
        expect_rows(*form, NULL, "x/a.jpg=1:dog a b.jpg=0:big cat");
    }
    page wide = {"\xff\xfe", 2};
    for (const char *at = forms[0]; *at; at++)
        print(&wide, "%c%c", *at, 0);
    cr_assert_null(open_bytes(wide.text, wide.used, NULL, NULL));
    pinfeed_source *source = open_bytes(wide.text, wide.used, OPTIONS(.encoding = "utf-16"), NULL);
    cr_assert(source);
    page got = describe(source);
    cr_expect_str_eq(got.text, "x/a.jpg=1:dog a b.jpg=0:big cat");
}

Test(manifest, text_keeps_its_characters)
{
    const char *rows = "caf\xc3\xa9.jpg=0:\xe2\x82\xac \"x\"";
    expect_rows("caf\xe9.jpg,\"\x80 \"\"x\"\"\"\n", OPTIONS(.encoding = "cp1252"), rows);
    expect_rows("{\"path\":\"caf\\u00E9.jpg\",\"label\":\"\\u20ac \\\"x\\\"\"}", NULL, rows);
    expect_rows("{\"path\":\"a.jpg\",\"label\":\"\\ud83d\\udc08\"}", NULL,
                "a.jpg=0:\xf0\x9f\x90\x88");
    expect_rows("a.jpg,x\n#tag.jpg,y\n", NULL, "a.jpg=0:x #tag.jpg=1:y");
    expect_refusal("a.jpg,x\nb.jpg,\xea\xee\xf2\n", NULL, "line 2 is not UTF-8 text; set encoding");
    expect_rows("a.jpg,\xb8\xe6\nb.jpg,\xea\xee\xf2\n", OPTIONS(.encoding = "cp1251"),
                "a.jpg=1:ёж b.jpg=0:кот");
    expect_rows("{\"path\":\"a.jpg\",\"label\":\"\\udce9\"}", NULL, "a.jpg=0:\xe9");
    expect_warning("a.jpg,cat\nb.jpg,Cat\n", "only in case");
    expect_warning("a.jpg,big cat\nb.jpg,big_cat.\n", "two classes");
    expect_warning("a.jpg,caf\xc3\xa9\nb.jpg,cafe\xcc\x81\n", "two classes");
    expect_warning("a.jpg,ox\nb.jpg,\xef\xbd\x8fx\n", "two classes");
    expect_rows("// pets\n{\"path\":\"a.jpg\"}\n# end", NULL, "a.jpg");
    expect_warning("Pets\n\na.jpg,cat\n", "start at line 3");
    expect_warning("Pets 2024\n\na.jpg 1\n", "start at line 3");
    expect_warning("My pets\na.jpg cat\n", "start at line 2");
}

Test(manifest, paths_alone_have_no_labels)
{
    expect_rows("a b.jpg\nSmith, J.jpg\nb.jpg\n", NULL, "a b.jpg Smith, J.jpg b.jpg");
    expect_rows(",path\n0,a.jpg\n", NULL, "a.jpg");
    expect_rows("path,label\na.jpg,\n", OPTIONS(.label_columns = "none"), "a.jpg");
    expect_rows("{\"image\":\"a.jpg\"}", NULL, "a.jpg");
}

Test(manifest, numbers_keep_their_values)
{
    expect_rows("a.jpg 10\nb.jpg 2\nc.jpg -1\n", NULL, "a.jpg=10 b.jpg=2 c.jpg=-1");
    expect_rows("a.jpg,True\n", NULL, "a.jpg=1");
    expect_rows("a.jpg,3\nb.jpg,0.5\n", NULL, "a.jpg=[3] b.jpg=[0.5]");
    expect_rows("a.jpg;1,250\nb.jpg;-0,5\n", NULL, "a.jpg=[1.25] b.jpg=[-0.5]");
    expect_rows("a.jpg,3.0\n", OPTIONS(.label_columns = ":i64"), "a.jpg=3");
    expect_rows("path,age\na.jpg,30\nb.jpg,\n", OPTIONS(.label_columns = "age:f32"),
                "a.jpg=[30] b.jpg=[nan]");
    expect_rows("path,u,v\na.jpg,1,2\n", OPTIONS(.label_columns = "v, u"), "a.jpg=[2][1]");
    expect_rows("a b.jpg 1 2 3\n", OPTIONS(.label_columns = "2-4"), "a b.jpg=[1][2][3]");
    expect_rows("{\"u\":1,\"path\":\"a.jpg\",\"v\":2e-1}\n{\"v\":3,\"u\":4,\"path\":\"b.jpg\"}",
                OPTIONS(.label_columns = "u,v"), "a.jpg=[1][0.2] b.jpg=[4][3]");

    pinfeed_source *source = must_open_text("a.jpg 10\nb.jpg 2\n", NULL);
    cr_expect_eq(pinfeed_source_class_count(source), 11);
    pinfeed_source_close(source);
}

Test(manifest, ids_as_labels_are_not_counted_class_by_class)
{
    pinfeed_source *source = must_open_text("a.jpg,2000000000\nb.jpg,2\n", NULL);
    pinfeed_split_options split = {sizeof split, .stratify = true};
    pinfeed_error err;
    cr_assert_null(pinfeed_source_split(source, &split, &err));
    assert_mentions(err.message, "go up to 2000000000");
    pinfeed_source_close(source);
}

Test(manifest, names_that_look_like_numbers_are_never_guessed)
{
    const char *text = "1/a.jpg,1\n10/a.jpg,10\n2/a.jpg,2\n";
    const char *by_name = "1/a.jpg=0:1 10/a.jpg=1:10 2/a.jpg=2:2";
    expect_refusal(text, NULL, "line 1, column 2: \"1\" could be a class's number or its name");
    expect_rows(text, OPTIONS(.label_columns = ":names"), by_name);
    expect_rows(text, OPTIONS(.classes = class_list("1\n10\n2\n")), by_name);
    expect_rows(text, OPTIONS(.label_columns = "2:i64"), "1/a.jpg=1 10/a.jpg=10 2/a.jpg=2");
    expect_rows("1/a.jpg,1\n0/a.jpg,0\n", NULL, "1/a.jpg=1:1 0/a.jpg=0:0");
    expect_rows("1/a.jpg,1\nnone/a.jpg,none\n", NULL, "1/a.jpg=0:1 none/a.jpg=1:none");
    expect_refusal("a.jpg,007\n", NULL, "number or its name");
    expect_refusal("{\"path\":\"a.jpg\",\"label\":\"7\"}", NULL,
                   "line 1, key label: \"7\" could be");
    expect_refusal("a.jpg,1\nb.jpg,2\n", OPTIONS(.classes = class_list("1\n2\n3\n")),
                   "number or its name");
}

Test(manifest, a_class_list_sets_the_labels)
{
    const pinfeed_source_options *options = OPTIONS(.classes = class_list("dog\ncow\ncat\n"));
    expect_rows("a.jpg,cat\nb.jpg,dog\n", options, "a.jpg=2:cat b.jpg=0:dog");
    expect_rows("a.jpg,2\nb.jpg,0\n", options, "a.jpg=2:cat b.jpg=0:dog");
    expect_refusal("a.jpg,cat\nb.jpg,hen\n", options,
                   "line 2, column 2: \"hen\" is not in the class list");
    expect_refusal("a.jpg,1\nb.jpg,3\n", options,
                   "line 2, column 2: \"3\" is not in the class list, by name or by its place");
    expect_refusal("a.jpg,1,2\n", OPTIONS(.classes = options->classes, .label_columns = "2,3"),
                   "`classes`");
    expect_rows("a.jpg,caf\xe9\n",
                OPTIONS(.classes = class_list("dog\ncaf\xe9\n"), .encoding = "latin1"),
                "a.jpg=1:caf\xc3\xa9");
}

Test(manifest, bad_rows_are_refused_with_line_and_cause)
{
    static const char *const cases[][2] = {
        {"path,label\na.jpg,cat\n\nb.jpg,\n", "line 4, column 2: \"\" is no label"},
        {"a.jpg,1\nb.jpg,NA\n", "line 2, column 2: \"NA\" looks like a missing label"},
        {"a.jpg,1\nb.jpg,l0\n", "line 2, column 2: \"l0\" makes the labels a mix"},
        {"a.jpg 1\nb.jpg 1 5\n", "line 2, column 2: \"1 5\" is not one plain number"},
        {"a.jpg,l0\nb.jpg,1\nc.jpg,2\n", "line 1, column 2: \"l0\" makes the labels a mix"},
        {"a.jpg,\x1b[32mcat\n", "control character"},
        {"a.jpg,12%\n", "not one plain number"},
        {"a.jpg,\"1,234\"\n", "thousands or decimals"},
        {"a.jpg;0,5\nb.jpg;0.5\n", "line 2, column 2: \"0.5\" has another decimal mark"},
        {"a.jpg,1e39\n", "too large"},
        {"a.jpg,12345678901234567\n", "up to 15 digits"},
        {"path,label\na.jpg,cat\nb.jpg,tench, Tinca\n", "line 3, column 3: \"Tinca\" lies beyond"},
        {"a.jpg cat\nb.jpg\n", "line 2, column 1: \"b.jpg\" ends the row"},
        {"a.jpg,cat\nb.jpg,cat\nTotal,2\n",
         "line 3, column 1: \"Total\" does not end like an image"},
        {"a.jpg,cat\n,cat\n", "line 2, column 1: \"\" is no path"},
        {"id,label\n./,cat\n", "line 2, column 1: \"./\" is a folder"},
        {"a.jpg,cat\nx\\,cat\n", "is a folder"},
        {"a.jpg,\"cat\nb.jpg,dog\"\n", "stray quote"},
        {"path\tlabel\ttext\na.jpg\tcat\t\"Hi\r\n\r\nb.jpg\tdog\tx\nc.jpg\tcow\t6\"\n",
         "reach over other rows"},
        {"text,path,label\n\"Hi,a.jpg,cat\nho\",b.jpg,dog\n", "reach over other rows"},
        {"C:\\data\\a.jpg,cat\n", "Windows machine"},
        {"file:///a.jpg,cat\n", "URL"},
        {"y/a.jpg,cat\ny/b.jpg,cat\n", "set/y/a.jpg, nor any other that was tried; set root"},
        {"{\"path\":\"a.jpg\"}\n{\"path\":\"b.jpg\"", "line 2: JSON: it breaks off"},
        {"[{\"path\":\"a.jpg\"},\n", "breaks off"},
        {"{\"path\":\"x\\a.jpg\"}", "Double a path's backslashes"},
        {"{\"path\":\"x\\tom.jpg\"}", "control character"},
        {"{'path': 'a.jpg'}", "line 1: JSON: "},
        {"{\"path\":\"a.jpg\",\"label\":1,\"label\":2}", "second value"},
        {"{\"path\":\"a.jpg\",\"label\":[1, 2]}", "not one plain number"},
        {"{\"path\":\"a.jpg\"}\n{\"path\":\"b.jpg\",\"label\":1}",
         "line 1, key label: \"\" is no label"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        expect_refusal(cases[n][0], NULL, cases[n][1]);
    expect_refusal("", OPTIONS(.root = "."), "lists no images");
    expect_refusal("path,label\n", OPTIONS(.root = "."), "lists no images");
}

Test(manifest, columns_in_doubt_are_asked_for)
{
    const char *text = "path,label,class_name\na.jpg,3,cat\n";
    expect_refusal(text, NULL, "\"label\", \"class_name\"");
    expect_rows(text, OPTIONS(.label_columns = "class_name"), "a.jpg=0:cat");
    expect_refusal(text, OPTIONS(.label_columns = "kind"), "no column \"kind\"");
    expect_refusal(text, OPTIONS(.label_columns = "2,label"), "named twice");
    expect_refusal(text, OPTIONS(.label_columns = "2,3:i64"), "only be f32");
    expect_refusal("path,split\na.jpg,train\n", NULL, "which column holds the labels");
    expect_refusal("path,x,y\na.jpg,10,20\n", NULL, "there is \"x\", \"y\"");
    expect_rows("path,X,Y,class\na.jpg,10,20,3\n", NULL, "a.jpg=3");
    expect_rows("x,y\na.jpg,3\n", NULL, "a.jpg=3");
    expect_refusal("a.jpg cat train\nb.jpg dog test\n", NULL, "2 (cat), 3 (train)");
    expect_refusal("a.jpg m/a.png\n", NULL, "for masks mask_column");
    expect_refusal("image,label\na.jpg,m/a.png\n", NULL, "set mask_column");
    expect_rows("Foto;Art\na.jpg;Katze\n", OPTIONS(.label_columns = "Art"), "a.jpg=0:Katze");
}

Test(manifest, ids_get_the_extension_of_their_files)
{
    const char *ids = test_path("set/ids");
    expect_rows("id,label\nk0,1\nk1,0\n", OPTIONS(.root = ids), "k0.png=1 k1.png=0");
    expect_rows("id,label\n7,1\n", OPTIONS(.root = ids), "7.png=1");
    expect_rows("k1 cat\n7 dog\n", OPTIONS(.root = ids), "k1.png=0:cat 7.png=1:dog");
    expect_rows("key,kind\nk1,cat\n",
                OPTIONS(.root = ids, .path_column = "key", .label_columns = "2"), "k1.png=0:cat");
    expect_refusal("key,kind\nk1,cat\n", OPTIONS(.root = ids, .path_column = "1"),
                   "if that row is a header, set header");
    expect_rows("key,kind\nk1,cat\n",
                OPTIONS(.root = ids, .path_column = "1", .label_columns = "2",
                        .header = PINFEED_HEADER_YES),
                "k1.png=0:cat");
    expect_refusal("7\nk1 cat\nk1 dog\n", OPTIONS(.root = ids),
                   "line 1, column 1: \"7\" ends the row");
    expect_refusal("id,label\nk1,0\n", NULL, "with or without an image's extension; set root");
    expect_refusal("id,label\nk1,0\n", OPTIONS(.root = test_path("set/both")),
                   "both .jpg and .png");
}

Test(manifest, lists_as_they_are_published)
{
    const char *ids = test_path("set/ids"), *set = test_path("set");
    /* CelebA */
    const char *text = "2\n5_o_Clock Bald Young \na.jpg -1  1  1\nb.jpg  1 -1  1\n";
    expect_rows(text, OPTIONS(.label_columns = "bald"), "a.jpg=1 b.jpg=-1");
    expect_rows(text, OPTIONS(.label_columns = "2-4"), "a.jpg=[-1][1][1] b.jpg=[1][-1][1]");
    expect_refusal(text, NULL, "\"5_o_Clock\", \"Bald\", \"Young\"");
    expect_rows("2\nimage_id x_1 y_1\na.jpg   95  71\nb.jpg   72  94\n",
                OPTIONS(.label_columns = "y_1"), "a.jpg=71 b.jpg=94");
    /* Oxford Pets */
    expect_rows(
        "#Image CLASS-ID SPECIES BREED ID\n#ID: 1:37 Class ids\n#SPECIES: 1:Cat 2:Dog\n"
        "#BREED ID: 1-25:Cat 1:12:Dog\n#images in small letters are dogs\nk1 10 1 1\n7 2 2 1\n",
        OPTIONS(.root = ids, .label_columns = "2"), "k1.png=10 7.png=2");
    /* CUB-200 */
    text = "1 x/a.jpg\n2 a b.jpg\n";
    expect_refusal(text, NULL, "path_column");
    expect_rows(text, OPTIONS(.path_column = "2"), "x/a.jpg a b.jpg");
    expect_refusal("5 x/a.jpg\n9 a.jpg\n", OPTIONS(.path_column = "2"),
                   "which column holds the labels");
    expect_rows("1 x/a.jpg\n2 m/a.png\n", OPTIONS(.path_column = "2", .label_columns = "@folder"),
                "x/a.jpg=1:x m/a.png=0:m");
    /* Places365 */
    expect_rows("/x/a.jpg 0\n/m/a.png 1\n", OPTIONS(.root = set), "x/a.jpg=0 m/a.png=1");
    /* Food-101 */
    expect_rows("x/a\n./1/a\n", OPTIONS(.label_columns = "@folder"), "x/a.jpg=1:x 1/a.jpg=0:1");
    expect_refusal("x/a.jpg\nb.jpg\n", OPTIONS(.label_columns = "@folder"),
                   "line 2, column 1: \"b.jpg\" has no folder");
    /* FGVC-Aircraft */
    expect_rows("7 Air Bus\nk1 Boeing 747\nk1 Boeing 737\nk1 DC-3\n", OPTIONS(.root = ids),
                "7.png=0:Air Bus k1.png=2:Boeing 747 k1.png=1:Boeing 737 k1.png=3:DC-3");

    text = "n kind File\n1 7 x/a.jpg\n2 9 a b.jpg\n";
    expect_rows(text, OPTIONS(.path_column = "file", .label_columns = "kind"),
                "x/a.jpg=7 a b.jpg=9");
    expect_rows(text, OPTIONS(.label_columns = "kind"), "x/a.jpg=7 a b.jpg=9");
    expect_rows("path label\na.jpg big cat\nb.jpg old dog\n", NULL,
                "a.jpg=0:big cat b.jpg=1:old dog");
}

Test(manifest, row_numbers_ids_and_boxes_are_not_taken_for_classes)
{
    expect_rows(",0\n0,a.jpg\n1,b.jpg\n", NULL, "a.jpg b.jpg");
    expect_refusal("0,a.jpg\n1,b.jpg\n2,a.jpg\n", NULL, "which column holds the labels");
    expect_rows("0,a.jpg\n1,b.jpg\n2,a.jpg\n", OPTIONS(.label_columns = "1"),
                "a.jpg=0 b.jpg=1 a.jpg=2");
    expect_rows("0,a.jpg\n1,b.jpg\n0,a.jpg\n", NULL, "a.jpg=0 b.jpg=1 a.jpg=0");
    const char *text = "image,target\na.jpg,fox 3 1 7 6\nb.jpg,fox 0 2 5 5\n";
    expect_refusal(text, NULL, "every row is its own class");
    expect_rows(text, OPTIONS(.label_columns = ":names"),
                "a.jpg=1:fox 3 1 7 6 b.jpg=0:fox 0 2 5 5");
    page ids = {""};
    for (int n = 0; n < 30; n++)
        print(&ids, "a.jpg,item%d\n", n);
    expect_refusal(ids.text, NULL, "every row is its own class");
}

Test(manifest, several_splits_need_where_and_share_their_classes)
{
    const char *text =
        "path,label,Split\na.jpg,fox,train\nb.jpg,owl,train\nx/a.jpg,owl,val\nb.jpg,,test\n";
    expect_refusal(
        text, NULL,
        "line 4, column 3: \"val\" is another split than the rows above; set where to Split=train");
    expect_rows(text, OPTIONS(.where = "split=train"), "a.jpg=0:fox b.jpg=1:owl");
    expect_rows(text, OPTIONS(.where = "split=val"), "x/a.jpg=1:owl");
    expect_rows(text, OPTIONS(.where = "split=train,val"), "a.jpg=0:fox b.jpg=1:owl x/a.jpg=1:owl");
    expect_refusal(text, OPTIONS(.where = "label=owl"), "set where to label=owl,Split=train");
    expect_rows(text, OPTIONS(.where = "label=owl,Split=train"), "b.jpg=0:owl");
    expect_refusal(text, OPTIONS(.where = "split=train,valid"), "no row has split=valid");
    static const char *const columns[][3] = {
        {"Usage", "Training", "PublicTest"},
        {"subset", "train2017", "val2017"},
        {"is_training_img", "1", "0"},
        {"train", "True", "False"},
    };
    for (size_t n = 0; n < PF_COUNT(columns); n++) {
        page rows = {""}, where = {""};
        print(&rows, "path,label,%s\na.jpg,0,%s\nb.jpg,1,%s\n", columns[n][0], columns[n][1],
              columns[n][2]);
        print(&where, "%s=%s", columns[n][0], columns[n][1]);
        expect_refusal(rows.text, NULL, where.text);
        expect_rows(rows.text, OPTIONS(.where = where.text), "a.jpg=0");
    }
    expect_rows("path,label,test_score,from\na.jpg,0,1,train2014\nb.jpg,1,0,train2017\n", NULL,
                "a.jpg=0 b.jpg=1");
    expect_rows("path,label,from,split\na.jpg,0,train2014,train\nb.jpg,1,val2014,train\n",
                OPTIONS(.where = "split=train"), "a.jpg=0 b.jpg=1");
    expect_rows("path,label,split\na.jpg,fox,train\n", NULL, "a.jpg=0:fox");
    expect_refusal("path,label,is_valid\na.jpg,0,False\nb.jpg,1,True\n", NULL,
                   "where to is_valid=False");
    expect_refusal("a.jpg 0 train\nb.jpg 1 test\n", OPTIONS(.label_columns = "2"),
                   "where to 3=train");
    expect_rows("a.jpg 0 train\nb.jpg 1 test\n", OPTIONS(.where = "3=test"), "b.jpg=1");
    expect_rows("path,label,by\na.jpg,0,train\nb.jpg,1,bus\n", NULL, "a.jpg=0 b.jpg=1");
    expect_rows("{\"path\":\"a.jpg\",\"split\":1}\n{\"path\":\"b.jpg\",\"split\":2}",
                OPTIONS(.where = "split=2"), "b.jpg");
}

Test(manifest, json_as_python_and_people_write_it)
{
    expect_rows(
        "```\n{\"path\": \"a.jpg\", \"w\": NaN, \"label\": \"NaN, #1 \\\\\",},\n"
        "\xef\xbb\xbf{\"w\": [-Infinity,], \"path\": \"b.jpg\", \"label\": \"//\"} // last\n```",
        NULL, "a.jpg=1:NaN, #1 \\ b.jpg=0://");
    expect_refusal("[{\"path\":\"a.jpg\"},\n7]", NULL, "line 2: JSON: each row must be an object");
    page text = {""};
    print(&text, "{\"path\":\"a.jpg\"}\n{\"a\":");
    for (int n = 0; n < 200; n++)
        print(&text, "[");
    expect_refusal(text.text, NULL, "line 2: JSON: it is nested deeper than the limit");
}

Test(manifest, a_key_counts_however_late_it_comes_and_however_long_its_value)
{
    FILE *file = fopen(test_path("set/list"), "w");
    cr_assert(file);
    for (int row = 0; row < 5000; row++)
        fprintf(file, "{\"path\":\"a.jpg\",\"k%d\":1}\n", row);
    fprintf(file, "{\"path\":\"a.jpg\",\"label\":1,\"text\":\"\\n%1000000d\"}\n", 0);
    fclose(file);
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(test_path("set/list"), NULL, &err));
    assert_mentions(err.message, "line 1, key label");
    cr_assert_null(
        pinfeed_source_open(test_path("set/list"), OPTIONS(.memory = 1200 * PF_KIB), &err));
    cr_expect_eq(err.status, PINFEED_ERROR_MEMORY);
}

Test(manifest, a_column_of_masks_is_the_last_field)
{
    expect_rows("mask,image,label\nm/a.png,a.jpg,4\n", NULL, "a.jpg=4+m/a.png");
    expect_rows("a.jpg m/a.png\n", OPTIONS(.mask_column = "2", .mask_map = "255=1"),
                "a.jpg+m/a.png");
    expect_rows("image,mask\na.jpg,m/a.png\n", OPTIONS(.mask_column = "none"), "a.jpg");
    expect_rows("image,mask,label\na.jpg,1,4\n", NULL, "a.jpg=4");
    expect_rows("a.jpg,4\n", OPTIONS(.masks = test_path("set/m")), "a.jpg=4+a.png");
    expect_refusal("a.jpg,m/a.png\n", OPTIONS(.mask_column = "2", .masks = "m"), "`masks`");
}

Test(manifest, tables_of_numbers_stay_arrays)
{
    for (const char *const *text =
             NAMES("id,label\n7,1\n8,0\n", "id,u,label\nk1,0.5,1\n", "See plot.png\n1,2.5\n3,4\n");
         *text; text++) {
        pinfeed_source *source = must_open_text(*text, NULL);
        cr_expect_str_eq(source->fields[0].name, "x");
        pinfeed_source_close(source);
    }
}

Test(manifest, options_of_other_kinds_are_refused_by_name)
{
    expect_refusal("a.jpg,1\n", OPTIONS(.window = 2), "`window` is for array files");
    expect_refusal("a.jpg,1\n", OPTIONS(.max_depth = 2), "`max_depth` is for a folder");
    expect_refusal("1,2\n", OPTIONS(.masks = "m"),
                   "`masks` is for tar shards or a folder of images or a manifest");
    assert_not_opened(test_path("set"), OPTIONS(.root = "."), PINFEED_ERROR_USAGE,
                      "`root` is for a manifest");
    expect_refusal("a.jpg,1\n", OPTIONS(.extensions = "jpg"), "`extensions` is for");
    expect_refusal("a.jpg,caf\xe9\n", OPTIONS(.masks = "m"), "line 1 is not UTF-8 text");
}

Test(manifest, it_goes_with_other_kinds_under_the_options_that_they_need)
{
    const pinfeed_source_options *options =
        OPTIONS(.extensions = "imagefolder", .label_member = "@folder", .encoding = "cp1252");
    test_write(test_path("mixed/a/1.jpg"), "", 0);
    test_write(test_path("mixed.csv"), "mixed/a/1.jpg,a\n", 16);
    for (int i = 0; i < 2; i++) {
        pinfeed_error err;
        pinfeed_source *source =
            pinfeed_source_open(test_path(i ? "mixed.csv" : "mixed"), options, &err);
        cr_assert(source, "%s", err.message);
        cr_expect_str_eq(pinfeed_source_class_name(source, 0), "a");
        pinfeed_source_close(source);
    }
}

static uint64_t identity_of(const char *text)
{
    pinfeed_source *source = must_open_text(text, NULL);
    uint64_t identity = source->identity;
    pinfeed_source_close(source);
    return identity;
}

Test(manifest, identity_follows_paths_order_and_labels)
{
    const char *const *texts = NAMES(
        "a.jpg,0\nb.jpg,1\n", "a.jpg,1\nb.jpg,0\n", "b.jpg,1\na.jpg,0\n", "a.jpg,0\nx/b.jpg,1\n",
        "a.jpg,0\nb.jpg,1.5\n", "a.jpg,0\nb.jpg,2.5\n", "a.jpg\nb.jpg\n");
    for (size_t n = 0; texts[n]; n++) {
        for (size_t other = 0; other < n; other++)
            cr_expect_neq(identity_of(texts[n]), identity_of(texts[other]));
    }
}

Test(manifest, a_row_takes_its_file_s_name_and_17_bytes)
{
    enum { ROWS = 20000, CLASSES = 500 };
    FILE *file = fopen(test_path("set/list"), "w");
    cr_assert(file);
    fputs("a.jpg class000\n", file);
    for (int row = 1; row < ROWS; row++)
        fprintf(file, "a/long/way/down/%d/%05d.jpg class%03d\n", row % 7, row, row % CLASSES);
    fclose(file);
    pinfeed_source *source = pinfeed_source_open(test_path("set/list"), NULL, NULL);
    cr_assert(source);
    for (int row = 0; row < ROWS; row++)
        cr_assert_eq(pinfeed_source_sample_label(source, row), row % CLASSES);
    cr_expect_lt(source->resident_bytes, ROWS * (strlen("00000.jpg") + 17) + 32 * PF_KIB);
    pinfeed_source_close(source);
}
