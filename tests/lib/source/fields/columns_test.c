/* Fields from a manifest's columns, and from the caller's. */
#include <limits.h>
#include <stdio.h>

#include "tests/lib/source/fields/showing.h"

TestSuite(columns, .timeout = 300);

static const char *column_of(const char *first, const char *second)
{
    char text[200];
    snprintf(text, sizeof text, "path,v\na.pgm,%s\nb.pgm,%s\n", first, second);
    return write_manifest("v.csv", text);
}

Test(columns, are_read_as_their_cells_or_their_type_say)
{
    static const char *const cases[][4] = {
        {"v", "3", "-4", "i64 3|-4"},
        {"v", "9007199254740993", "1", "i64 9007199254740993|1"},
        {"v", "True", "false", "i64 1|0"},
        {"v", "1.5", "2", "f32 1.5|2"},
        {"v", "\"1,5\"", "\"2,25\"", "f32 1.5|2.25"},
        {"v", "\"1,200,000\"", "7", "i64 1200000|7"},
        {"v", "1e3", "2e-1", "f32 1000|0.2"},
        {"v:i64", "3.0", "4", "i64 3|4"},
        {"v:f64", "0.123456789012", "NA", "f64 0.123456789012|nan"},
        {"v:f32", "", "2", "f32 nan|2"},
        {"v", "\"[1, 2.5]\"", "[3. 4.]", "f32[2] 1 2.5|3 4"},
        {"v", "1 2", "\"(3, 4)\"", "i64[2] 1 2|3 4"},
        {"v", "[[1 2] [3 4]]", "[[5 6] [7 8]]", "i64[2][2] 1 2 3 4|5 6 7 8"},
        {"v", "007", "12", "text 007|12"},
        {"v", "a cat", "2019", "text a cat|2019"},
        {"v", "\"say \"\"hi\"\",\r\nthen\"", "", "text say \"hi\",\nthen|"},
        {"v:text", "1.50", "NA", "text 1.50|NA"},
        {"v:names", "dog", "cat", "i64 1|0"},
        {"v:names", "dog", "", "i64 0|-1"},
        {"v:tags", "haze primary", "primary water", "f32[3] 1 1 0|0 1 1"},
        {"v:tags", "\"red car, road\"", "red car", "f32[2] 1 1|1 0"},
        {"v:tags", "b|a", "", "f32[2] 1 1|0 0"},
        {"v:tags", "\"solo, ;d\"", "\":|, solo\"", "f32[3] 0 1 1|1 0 1"},
        {"v:tags", "\"a, b|c\"", "c|d", "f32[3] 1 1 0|0 1 1"},
        {"v:tags", "\"['a, b', \"\"it's\"\"]\"", "[]", "f32[2] 1 1|0 0"},
        {"v:tags", "['b' 'c d']", "['a']", "f32[3] 0 1 1|1 0 0"},
        {"v:tags", "\"[\"\"\\u00e9\\ud83d\\udc08\"\"]\"", "é🐈", "f32[1] 1|1"},
        {"v:tags", "0 3", "2", "f32[4] 1 0 0 1|0 0 1 0"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pinfeed_source *source =
            open_with(column_of(cases[i][1], cases[i][2]), WITH(FIELDS(cases[i][0])));
        expect_field(source, "v", cases[i][3]);
        pinfeed_source_close(source);
    }
}

Test(columns, that_leave_a_doubt_are_refused_with_the_sample)
{
    static const char *const cases[][4] = {
        {"v", "1", "", "b.pgm: \"\" lacks a value"},
        {"v:i64", "1", "1.5", "\"1.5\" is no whole number"},
        {"v:f32", "1", "1e300", "end the field with :f64"},
        {"v:f32", "1", "12%", "is not a number"},
        {"v", "[1 2]", "[1 2 3]", "another count of numbers"},
        {"v:f32", "[[1 2] [3]]", "1", "is not a number"},
        {"v:points", "1 2 3", "1 2 3", "an x and a y"},
        {"v:names", "", "", "no sample has a value"},
        {"v:txet", "a", "b", "\"txet\" is no type"},
        {"v:text=list", "a", "b", "only names and tags"},
        {"w", "a", "b", "there is no column \"w\""},
        {"image=v", "a", "b", "a field `image` already"},
        {"../v=v", "a", "b", "give a name"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(column_of(cases[i][1], cases[i][2]), WITH(FIELDS(cases[i][0])),
                       LIST(cases[i][3]));
    expect_refusal(write_manifest("m.csv", "path,v\na.pgm,1\nb.pgm,2\nc.pgm,n.a.\n"),
                   WITH(FIELDS("v")), LIST("m.csv", "c.pgm", "as most others are"));
}

Test(columns, leave_the_label_to_be_found_among_the_rest)
{
    const char *path =
        write_manifest("m.jsonl", "{\"file_name\": \"a.pgm\", \"text\": \"1\\u0000\", "
                                  "\"label\": \"x\", \"u\": 1, \"w\": 2.5}\n"
                                  "{\"file_name\": \"b.pgm\", \"text\": \"12\", "
                                  "\"label\": \"y\", \"u\": 3, \"w\": 4}\n");
    pinfeed_source *source = open_with(path, WITH(FIELDS("caption=text", "both=u,w", "file_name")));
    expect_field(source, "caption", "text 1\xef\xbf\xbd|12");
    expect_field(source, "both", "f32[2] 1 2.5|3 4");
    expect_field(source, "file_name", "text a.pgm|b.pgm");
    expect_field(source, "label", "i64 0|1");
    pinfeed_source_close(source);
}

Test(columns, follow_their_samples_through_concatenation_subsets_and_replacement)
{
    const pinfeed_source_options *options = WITH(FIELDS("t", "n=t:names", "g:tags", "label=t"));
    pinfeed_source *parts[] = {
        open_with(write_manifest("1.csv", "path,t,g\na.pgm,owl,p q\nb.pgm,cat,q\n"), options),
        open_with(write_manifest("2.csv", "path,t,g\nc.pgm,a long dog,a q\nz.pgm,bad,a\n"),
                  options),
    };
    pinfeed_source *whole = pinfeed_source_concat(parts, 2, NULL);
    pinfeed_source *some = pinfeed_source_subset(whole, (int64_t[]){2, 0, 1}, 3, NULL);
    expect_field(some, "t", "text a long dog|owl|cat");
    expect_field(some, "n", "i64 0|3|2");
    expect_field(some, "label", "i64 0|3|2");
    expect_field(some, "g", "f32[3] 1 0 1|0 1 1|0 0 1");
    cr_expect_str_eq(pinfeed_source_field_class(some, "g", 1), "p");
    cr_expect_str_eq(pinfeed_source_field_class(some, "label", 3), "owl");
    cr_expect_null(pinfeed_source_field_class(some, "g", 3));
    cr_expect_eq(pinfeed_source_sample_label(some, 1), 3);

    pinfeed_loader *loader = must_open(whole, CONFIG(.on_error = PINFEED_REPLACE));
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *text = pinfeed_field(batch, "t");
    int64_t stand_in = ((const int64_t *)pinfeed_field(batch, "index")->data)[3];
    cr_assert_lt(stand_in, 3);
    cr_expect_str_eq((const char *)text->data + 3 * text->strides[0],
                     LIST("owl", "cat", "a long dog")[stand_in]);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    for (pinfeed_source **at = (pinfeed_source *[]){some, whole, parts[0], parts[1], NULL}; *at;
         at++)
        pinfeed_source_close(*at);
}

Test(columns, number_classes_alike_in_every_split)
{
    const char *all = write_manifest("all.csv", "path,split,g\na.pgm,train,a b\nb.pgm,val,c\n");
    pinfeed_source *source = open_with(all, WITH(FIELDS("g:tags"), .where = "split=val"));
    expect_field(source, "g", "f32[3] 0 0 1");
    pinfeed_source_close(source);

    write_manifest("train.csv", "path,g\nelsewhere/1.pgm,a b\nelsewhere/2.pgm,c\n");
    source = open_with(write_manifest("val.csv", "path,g\na.pgm,c\n"), WITH(FIELDS("g:tags")));
    expect_field(source, "g", "f32[3] 0 0 1");
    pinfeed_source_close(source);

    const char *val = write_manifest("val.csv", "path,g\na.pgm,d\n");
    expect_refusal(val, WITH(FIELDS("g:tags")), LIST("\"d\", which the training split lacks"));
    char listed[500];
    snprintf(listed, sizeof listed, "g:tags=%s", write_manifest("tags.txt", "d\na\n"));
    source = open_with(val, WITH(FIELDS(listed)));
    expect_field(source, "g", "f32[2] 1 0");
    pinfeed_source_close(source);
    source = open_with(val, WITH(FIELDS("g:tags"), .classes = "own"));
    expect_field(source, "g", "f32[1] 1");
    pinfeed_source_close(source);
}

static bool opens_with_a_flip(const char *path, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = open_with(path, options);
    pinfeed_loader *loader =
        pinfeed_open(source, CONFIG(.transform = "RandomHorizontalFlip()"), &err);
    if (!loader)
        expect_error(&err, PINFEED_ERROR_USAGE, "is named like coordinates");
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return loader != NULL;
}

Test(columns, named_like_coordinates_must_be_declared_under_a_recipe_that_moves_pixels)
{
    const char *path =
        write_manifest("m.csv", "path,x,y,nose_x,xmin,tax,eyeX,SEX\na.pgm,1,2,3,4,5,6,0\n");
    for (const char *const *at = LIST("x,y", "x,y:f32", "nose_x", "xmin,y", "eyeX"); *at; at++)
        cr_expect(!opens_with_a_flip(path, WITH(.label_columns = *at)), "%s", *at);
    for (const char *const *at = LIST("x,y:numbers", "x,y:f32:numbers", "y", "tax", "SEX"); *at;
         at++)
        cr_expect(opens_with_a_flip(path, WITH(.label_columns = *at)), "%s", *at);
    cr_expect(!opens_with_a_flip(path, WITH(FIELDS("eye=x,y"))));
    cr_expect(opens_with_a_flip(path, WITH(FIELDS("eye=x,y:numbers"))));

    pinfeed_source *source = open_with(path, WITH(.label_columns = "x,y"));
    expect_field(source, "label", "f32[2] 1 2");
    pinfeed_source_close(source);
}

Test(columns, whose_names_belie_their_order_are_no_coordinates)
{
    const char *path = write_manifest(
        "m.csv",
        "path,XMin,XMax,YMin,YMax,w,h,a_x,a_y,a_v,b_x,b_y,b_v\na.pgm,1,5,2,6,4,4,1,2,2,3,4,2\n");
    expect_refusal(path, WITH(.label_columns = "2-5:boxes"), LIST("\"XMax\" is named like an x"));
    expect_refusal(path, WITH(FIELDS("v=8-13:points")), LIST("`v`", "\"b_x\" is named like an x"));
    expect_refusal(path, WITH(FIELDS("v=XMin,YMin,w,h:boxes")), LIST("\"w\" is named like a size"));
    pinfeed_source *source = open_with(path, WITH(.label_columns = "XMin,YMin,XMax,YMax:boxes"));
    cr_expect_eq(pinfeed_source_count(source), 1);
    pinfeed_source_close(source);

    path = write_manifest(
        "m.csv", "path,left,right,top,bottom,cx,cy,xmin_x,ymin_x\na.pgm,1,5,2,6,3,4,1,2\n");
    expect_refusal(path, WITH(.label_columns = "2-5:boxes"), LIST("\"right\" is named like an x"));
    expect_refusal(path, WITH(.label_columns = "6-9:boxes"), LIST("\"cx\"", "or a centre"));
    pinfeed_source_close(
        open_with(path, WITH(.label_columns = "xmin_x,ymin_x,right,bottom:boxes")));
}

Test(columns, of_tags_are_not_split_within_a_known_name)
{
    write_files("set", LIST("tags.txt=red car\ntench, Tinca\n"));
    char field[PATH_MAX];
    snprintf(field, sizeof field, "v:tags=%s", test_path("set/tags.txt"));
    pinfeed_source *source =
        open_with(column_of("\"tench, Tinca\"", "red car"), WITH(FIELDS(field)));
    expect_field(source, "v", "f32[2] 0 1|1 0");
    pinfeed_source_close(source);
}

static pinfeed_source *joined(pinfeed_source *source, pinfeed_column column)
{
    pinfeed_error err;
    column.size = sizeof column;
    pinfeed_source *whole = pinfeed_source_join(source, &column, &err);
    cr_assert(whole, "%s", err.message);
    pinfeed_source_close(source);
    return whole;
}

Test(columns, of_the_callers_go_with_images_in_its_memory)
{
    const char *path = test_path("set/a.pgm");
    write_files("set", LIST("a.pgm"));
    pinfeed_image_list list = {sizeof list, 2, (const char *[]){NULL, path},
                               .data = (const void *[]){"P5 1 1 255\nB", NULL},
                               .sizes = (int64_t[]){strlen(PIXEL), 0}};
    pinfeed_array *array =
        pinfeed_array_wrap((double[]){1, 2, 3, 4}, PINFEED_F64, 2, (int64_t[]){2, 2}, NULL, NULL);
    pinfeed_source *source = pinfeed_source_images(&list, NULL);
    source = joined(source, (pinfeed_column){.name = "v", .array = array});
    source =
        joined(source, (pinfeed_column){.name = "t", .texts = (const char *[]){NULL, "\xff!"}});
    source = joined(source, (pinfeed_column){.name = "label",
                                             .texts = LIST("a", "b"),
                                             .class_count = 2,
                                             .class_names = LIST("b", "a")});
    expect_field(source, "image", "u8[3][1][1] 66 66 66|65 65 65");
    expect_field(source, "v", "f32[2] 1 2|3 4");
    expect_field(source, "t", "text |\xef\xbf\xbd!");
    expect_field(source, "label", "i64 1|0");

    pinfeed_error err;
    pinfeed_source *one = pinfeed_source_subset(source, &(int64_t){0}, 1, NULL);
    cr_expect_null(pinfeed_source_join(
        one, &(pinfeed_column){sizeof(pinfeed_column), "w", .array = array}, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "`w`: it has 2 values, but there are 1 samples");
    cr_expect_null(pinfeed_source_join(one, &(pinfeed_column){sizeof(pinfeed_column), "w"}, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "set one of");
    pinfeed_array_close(array);
    pinfeed_source_close(one);
    pinfeed_source_close(source);
}
