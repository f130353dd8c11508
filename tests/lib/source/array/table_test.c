#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/lib/source/array/arrays.h"
#include "workers/base/random.h"

#define WITH(...) ((pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})
#define PLAIN WITH(NULL)
#define YES PINFEED_HEADER_YES
#define NO PINFEED_HEADER_NO

static pinfeed_error err;

typedef struct outcome {
    char text[4000];
} outcome;

/* A field's samples, as "1 2|3 4", or else the error. Closes the source. */
static outcome values_of(pinfeed_source *source, const char *name)
{
    outcome result = {""};
    char *end = result.text;
    pinfeed_config config = {sizeof config, .batch_size = 1, .device = "cpu", .threads = 1};
    pinfeed_loader *loader = source ? pinfeed_open(source, &config, &err) : NULL;
    pinfeed_status status = err.status;
    for (pinfeed_batch *batch; loader && !(status = pinfeed_next(loader, NULL, &batch, &err));) {
        const pinfeed_tensor *field = pinfeed_field(batch, name);
        for (size_t n = 0; n < field->bytes / pinfeed_dtype_size(field->dtype); n++)
            end += sprintf(end, "%s%g",
                           end == result.text ? ""
                           : n                ? " "
                                              : "|",
                           field->dtype == PINFEED_I64 ? (double)((int64_t *)field->data)[n]
                                                       : ((float *)field->data)[n]);
        pinfeed_release(batch, NULL);
    }
    if (status != PINFEED_END)
        snprintf(result.text, sizeof result.text, "%s", err.message);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return result;
}

static pinfeed_source *open_text(const char *text, const char *columns,
                                 pinfeed_source_options options)
{
    saved_text("t.csv", text);
    return pinfeed_source_open(test_path("t.csv%s", columns), &options, &err);
}

static void expect_field(const char *text, const char *columns, pinfeed_source_options options,
                         const char *field, const char *values)
{
    outcome got = values_of(open_text(text, columns, options), field);
    cr_expect_str_eq(got.text, values, "%s\ngave %s", text, got.text);
}

static void expect(const char *text, pinfeed_source_options options, const char *values)
{
    expect_field(text, "", options, "x", values);
}

static void expect_refusal(const char *text, pinfeed_source_options options, const char *cause)
{
    outcome got = values_of(open_text(text, "", options), "x");
    cr_expect(strstr(got.text, cause), "%s\ngave %s", text, got.text);
}

static const char *column(const char *name)
{
    return test_path("t.csv:%s", name);
}

Test(table, as_people_save_it)
{
    static const char *const files[] = {
        "1234.5,-2\n0.25,4\n",
        "a,b\r\n1234.5,-2\r\n0.25,4",
        "a,b\r1234.5,-2\r0.25,4\r",
        "\357\273\2771234.5,-2\n0.25,4\n\x1a",
        "a\tb\n1234.5\t-2\n0.25\t4\n",
        "# a b\n 1.2345e+03  -2.0\n 2.5e-01\t4\n",
        "#seed 42\n#made by hand\n1234.5 -2\n#halfway\n# 7 8\n0.25 4\n",
        "a;b\n1234,5;-2\n0,25;4\n",
        "sep=;\n1.234,5;-2\n,25;+4\n",
        "Sales, 2024\n\nday;a;b\n31.01.2024;1 234,5;\342\210\2222\n01.02.2024;0,25;4\n",
        "Report,,\nYear,2024,\n,,\ndate,a,b\n1/31/24 10:00,1234.5,-2\n,,\n\n2/1/24,0.25,4\n,,\n",
        "\"a, \"\"x\"\"\",\"b\nc\"\n\"1,234.5\",\"-2\"\n\"0.25\", 4 \n",
        "a,b,\n1234.5,-2,\n0.25,4,\n",
        ",a,b\n,1234.5,-2\n,0.25,4\n",
        ",a,b\n0,1234.5,-2\n1,0.25,4\n",
        ",0,1\n0,1234.5,-2\n1,0.25,4\n",
        "date,0,1\n2024-01,1234.5,-2\n2024-02,0.25,4\n",
        ",773869,767541\n2012-03-01 00:00,1234.5,-2\n2012-03-01 00:05,0.25,4\n",
        "time,450,550\n2024-01-01,1234.5,-2\n2024-01-02,0.25,4\n",
        ",450,550\n0,1234.5,-2\n1,0.25,4\n",
        ",450,550\nPeru,1234.5,-2\nChad,0.25,4\n",
        "\"a\" \"b\"\n\"17\" 1234.5 -2\n\"3\" 0.25 4\n",
        "a,b\n0,1234.5,-2\n1,0.25,4\n",
        "land,2019,2020\nPeru,1234.5,-2\nChad,0.25,4\n",
        "date,a,b\n,kW,-\n5 Jan 2024,1234.5,-2\n6 Jan 2024,0.25,4\n",
        "land,a,b\n,kg,kg\nPeru,1234.5,-2\nChad,0.25,4\n",
        "a,b\nkW,m\n1234.5,-2\n0.25,4\n",
        "Date,a,b\n45292,1234.5,-2\n45293,0.25,4\n",
        "a,size,b\n1234.5,\"five,-2\n0.25,big,4\nSource: ours\n",
        "land,a,b\nPeru,1234.5,-2\nChad,0.25,4\n,,\nLast updated: May,,\n",
        "Date;Time;a;b;;\n10/03/2004;18.00.00;1234,5;-2;;\n10/03/2004;19.00.00;0,25;4;;\n;;;;;\n",
        "a,b\n1234.5,-2\na,b\n0.25,4\n",
        "5 Jan 2024\t1234.5\t-2\n6 Jan 2024\t0.25\t4\n",
        "|1x3 Cross validator\n1234.5, ?, 11th, -2, <=50K.\n0.25, Private, 7th-8th, 4, >50K.\n\n",
        "1234.5,'-2'\n0.25,'4'\n",
        ("\"Source\",\"Us\",\n\n\"Updated\",\"2024-06-28\",\n\n\"Land\",\"Code\",\"1960\",\"1961\","
         "\n"
         "\"Peru\",\"PER\",\"1234.5\",\"-2\",\n\"Chad\",\"TCD\",\"0.25\",\"4\",\n"),
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        expect(files[n], PLAIN, "1234.5 -2|0.25 4");
}

Test(table, keeps_every_row_of_data)
{
    static const char *const cases[][2] = {
        {"0,1,2\n3,4,5\n", "0 1 2|3 4 5"},
        {"0,1,2,3\n4,5,6,7\n", "0 1 2 3|4 5 6 7"},
        {"0,1,2,3\n9,0,0,7\n", "9 0 0 7"},
        {"\"Title\"\n\"1.5\",\"2\"\n", "1.5 2"},
        {",5\n0,6\n7,8\n", "nan 5|0 6|7 8"},
        {"a,b,c\n,2,NA\n4,,6\n", "nan 2 nan|4 nan 6"},
        {"NaN,NaN\n1,2\n", "nan nan|1 2"},
        {"#N/A,3\n1,2\n", "nan 3|1 2"},
        {"day,a\n2024-01-01,\n2024-01-02,3\n", "nan|3"},
        {"tag,a\nfox,\nowl,3\n", "nan|3"},
        {"a\n1\n\"\"\n3\n", "1|nan|3"},
        {"a,b\nTRUE,-inf\nfalse,1e999\n", "1 -inf|0 inf"},
        {"1,234;5,678\n", "1.234 5.678"},
        {"1.234,5.678\n", "1.234 5.678"},
        {"1.234;2\n5,5;3\n", "1234 2|5.5 3"},
        {"tag,a\n#fox,1\n#2,2\n#,3\n# a note\nelk,4\n", "1|2|3|4"},
        {"kind,a\ntotal,1\npartial,2\ntotal,3\n", "1|2|3"},
        {"#fox,1\nelk,4\n", "1|4"},
        {"Title\nprice\n1\n", "1"},
        {"Sales, all sites\ntown,price\nOslo,1\n", "1"},
        {"#note\n7,fox\n", "7"},
        {"#,name,a\n7,fox,1\n", "7 1"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        expect(cases[n][0], PLAIN, cases[n][1]);
}

Test(table, a_header_that_is_one_cell_short_names_the_right_columns)
{
    static const char *const files[] = {
        "a b\nPeru 5 6\nChad 7 8\n",  "a,b\n2024-01-01,5,6\n2024-01-02,7,8\n",
        "a,b\n1,5,6\n2,7,8\n",        "land,a,b\nPeru,5,6,\nChad,7,8,\n",
        "step,a,b\n0,5,6,\n1,7,8,\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        expect_field(files[n], ":a", PLAIN, "x", "5|7");
}

Test(table, what_is_in_doubt_is_refused_with_an_option_that_reads_it)
{
    const struct {
        const char *text, *cause;
        pinfeed_source_options remedy;
        const char *values;
    } cases[] = {
        {"town,1990,2005\nOslo,1.5,2\n", "line 1, which starts with \"town\", could be a header",
         WITH(.header = YES), "1.5 2"},
        {"Oslo,1990,2005\nLima,1.5,2\n", "set header", WITH(.header = NO), "1990 2005|1.5 2"},
        {"0,1\n0.5,1.5\n", "set header", WITH(.header = YES), "0.5 1.5"},
        {"ND,2\n3,4\n", "set header", WITH(.missing = "ND"), "nan 2|3 4"},
        {"fox,\nowl,2\n", "set header", WITH(.header = NO), "nan|2"},
        {"Pets,\nowl,2\n", "set skip_rows", WITH(.skip_rows = 1), "2"},
        {"3 2\n1 2 3\n4 5 6\n", "set skip_rows", WITH(.skip_rows = 1), "1 2 3|4 5 6"},
        {"DATE,r\n2020-01-01,.\n2020-01-02,.\n2020-01-03,5\n",
         "line 2, column 2: \".\" is not a number; write it plainly, or set missing",
         WITH(.missing = "."), "nan|nan|5"},
        {"name,v,w\nAl,ND,ND\nBo,ND,ND\nCy,3,1\nDi,4,1\nEd,5,1\n", "line 2, column 2",
         WITH(.missing = "ND"), "nan nan|nan nan|3 1|4 1|5 1"},
        {"name,v,w\n\nAl,ND,BDL\n\nCy,3,1\n", "line 3, column 2", WITH(.missing = "ND,BDL"),
         "nan nan|3 1"},
        {"name,v,w\nAl,low,low\nBo,low,low\nCy,3,1\n", "line 2, column 2", WITH(.missing = "low"),
         "nan nan|nan nan|3 1"},
        {"land,2019,2020\nA,2001,2005\nB,1999,2010\n", "set header", WITH(.header = YES),
         "2001 2005|1999 2010"},
        {"land,1990,2000,2010\nA,2001,2005,1900\n", "set header", WITH(.header = YES),
         "2001 2005 1900"},
        {"r\nND\n5\n", "set missing", WITH(.missing = "ND"), "nan|5"},
        {"town,r\nOslo,low\nLima,5\n", "set missing", WITH(.missing = "low"), "nan|5"},
        {"r\n.\n5\n", "set missing", WITH(.missing = "."), "nan|5"},
        {"a,b\nND,ND\n5,-\n7,8\n", "line 2, column 1", WITH(.missing = "ND,-"),
         "nan nan|5 nan|7 8"},
        {"a\tb\n1,234\t5\n",
         "line 2, column 1: \"1,234\" could be thousands or decimals; set decimal",
         WITH(.decimal = "."), "1234 5"},
        {"price\n1,5\n2,25\n", "line 2: is this one column", WITH(.decimal = ","), "1.5|2.25"},
        {"Title\n7,5\n2,25\n", "set delimiter", WITH(.delimiter = ","), "7 5|2 25"},
        {"a:b\n1:2.5\n", "no column holds numbers", WITH(.delimiter = ":"), "1 2.5"},
        {"t,b\n1,2\n\xb0,3\n", "line 3 is not UTF-8 text; set encoding",
         WITH(.encoding = "cp1252", .missing = "°"), "1 2|nan 3"},
        {"a,b\n1,2\n3,4e39\n", "line 3, column 2: 4e+39 is too large for f32",
         WITH(.missing = "4.0e39"), "1 2|3 nan"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        expect_refusal(cases[n].text, PLAIN, cases[n].cause);
        expect(cases[n].text, cases[n].remedy, cases[n].values);
    }
}

Test(table, a_row_of_numbers_that_starts_with_a_hash_is_never_dropped)
{
    static const char *const cases[][2] = {
        {"a,b\n1,2\n#%s3,4\n5,6\n", "1 2|5 6"},
        {"a b\n1 2\n#%s3 4\n5 6\n", "1 2|5 6"},
        {"#%s3,4\n1,2\n5,6\n", "1 2|5 6"},
        {"a\n#%s3\n1\n5\n", "1|5"},
        {"d,a\n2024-01-01,1\n#%s2024-01-02,3\n2024-01-03,5\n", "1|5"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        char text[100];
        const char *gap = strstr(cases[n][0], "%s");
        int before = (int)(gap - cases[n][0]);
        snprintf(text, sizeof text, "%.*s%s", before, cases[n][0], gap + 2);
        expect_refusal(text, PLAIN, "a comment or a row; put a blank after the #");
        snprintf(text, sizeof text, "%.*s %s", before, cases[n][0], gap + 2);
        expect(text, PLAIN, cases[n][1]);
    }
    expect("1,2\n#a,b\n5,6\n", PLAIN, "1 2|5 6");
}

Test(table, the_last_comment_is_the_header_if_that_is_asked_for)
{
    const char *text = "# from us\n#  year month value\n#\n 1958 3 315.5\n 1958 4 317.5\n";
    expect_field(text, ":value", PLAIN, "x", "315.5|317.5");
    expect_field(text, ":month-value", WITH(.header = YES), "x", "3 315.5|4 317.5");
    expect("# a,b\n1,2\n3,4\n", WITH(.header = YES, .where = "a=1"), "1 2");
    expect("# date sold\n1 2\n3 4\n", PLAIN, "1 2|3 4");
    expect("# our data\n450 550\n1.5 2.5\n", WITH(.header = YES), "1.5 2.5");
}

Test(table, a_lone_column_of_text_does_not_make_its_header_a_class)
{
    const char *path = saved_text("y.csv", "species\nant\nbee\n");
    expect_refusal("1\n3\n5\n", WITH(.labels = path), "as FILE:species, and for a class as FILE:1");
    expect_refusal("a\n1\n3\n", WITH(.labels = path), "as FILE:species");
    expect_field("a\n1\n3\n", "", WITH(.labels = test_path("y.csv:species")), "y", "0|1");
    expect_field("1\n3\n5\n", "", WITH(.labels = test_path("y.csv:1")), "y", "2|0|1");
    expect_field("1\n3\n5\n", "", WITH(.labels = saved_text("y.csv", "bee\nant\nbee\n")), "y",
                 "1|0|1");
}

Test(table, an_empty_first_column_is_a_margin_unless_it_is_asked_for)
{
    static const char *const files[] = {",6\n,118\n", "My data\n;6\n;118\n",
                                        "Report 2024\n\n,6\n,118\n"};
    for (size_t n = 0; n < PF_COUNT(files); n++) {
        expect(files[n], PLAIN, "6|118");
        expect_field(files[n], ":1-2", PLAIN, "x", "nan 6|nan 118");
    }
    pinfeed_source *source = open_text(files[0], "", PLAIN);
    cr_expect(strstr(pinfeed_source_warning(source, 0), "FILE:1-2 gives NaN"));
    pinfeed_source_close(source);
    expect("a,b\n,6\n,118\n", PLAIN, "nan 6|nan 118");
    expect_refusal("1\n3\n5\n", WITH(.labels = saved_text("y.csv", ",species\n,ant\n,bee\n")),
                   "for a class as FILE:2");
}

Test(table, titles_and_margins_leave_the_numbers_as_they_are)
{
    static const char *const files[] = {
        "Title,,\n,,\nOslo,1.5,2\nLima,3,4\n",
        "ACME Ltd,,\nQuarterly figures,,\n,,\nOslo,1.5,2\nLima,3,4\n",
        "Title,,\n,1.5,2\n,3,4\n",
        ",Title,\n,Exported 2024-03-01,\n,1.5,2\n,3,4\n,,\n,Source: ours,\n",
        ",,Title,,\n,,,a,b\n,,0,1.5,2\n,,1,3,4\n",
        "March 2024,,\n,1.5,2\n,3,4\n",
        "March 2024\t\t\n1/1/2024\t1.5\t2\n1/2/2024\t3\t4\n",
        "Station,Oslo\nOperator,Ann\n\nOslo,1.5,2\nLima,3,4\n",
        "Station,Oslo,,\nOperator,Ann,,\n,Oslo,1.5,2\n,Lima,3,4\n",
        "Report,,\nYear,2024,\n,,\ntown,a,b\nOslo,1.5,2\nLima,3,4\n",
        ",Report,\n,Year,2024\n,,\n,1.5,2\n,3,4\n",
        "Report 2024\n1.5 2\n3 4\n",
        "Experiment 3\n\n1.5 2\n3 4\n",
        "Readings of 3 sensors in hall B\n  1.5  2\n  3    4\n",
        "Report 2024\n\nOslo 1.5 2\nLima 3 4\n",
        "March 2024\nday a b\n2024-03-01 1.5 2\n2024-03-02 3 4\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        expect(files[n], PLAIN, "1.5 2|3 4");
    expect("Sales, all sites\nOslo;0,5\nLima;1,5\n", PLAIN, "0.5|1.5");
    expect(",Title\n,price\n,5\n,6\n", PLAIN, "5|6");
    expect("Monthly sales report\nname town v\nAl Oslo 5\n", PLAIN, "5");
}

Test(table, a_row_with_one_flaw_is_not_taken_for_a_title)
{
    static const char *const files[] = {
        "Bern,,\nOslo,1.5,2\n",
        "New York 5 6\nOslo 1.5 2\nLima 3 4\n",
        "Bern 5\nOslo 1.5 2\nLima 3 4\n",
        "low 5\n1.5 2\n3 4\n",
        "ND,5\n\n1.5,2\n3,4\n",
        "1O.5,5\n\n1.5,2\n3,4\n",
        "Run 3\n\nOslo 1.5\nLima 2.5\n",
        "Oslo,\n\nLima,1\nOslo,2\n",
        "Bern,\n\nLima,1\nRome,\nOslo,2\n",
        ",9\nOslo,8\n,7\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        expect_refusal(files[n], PLAIN, "for a title set skip_rows to 1");
    expect("Bern,5,\n\nOslo,1.5,2\nLima,3,4\n", PLAIN, "5 nan|1.5 2|3 4");
    expect("town,a\nBern,\n\nOslo,1\nLima,2\n", PLAIN, "nan|1|2");
    expect("Jan 5 2024,\nJan 6 2024,1\n", PLAIN, "nan|1");
    expect("a,b,2019\n\n1,2,3\n4,5,6\n", WITH(.header = YES), "1 2 3|4 5 6");
    expect_refusal("Run 3\ntown v\nOslo 1.5\nLima 2\n", PLAIN, "set skip_rows");
}

Test(table, utf16_needs_its_encoding)
{
    static const char *const files[] = {"\xff\xfe"
                                        "1\0\t\0"
                                        "2\0",
                                        "\0"
                                        "1\0,\0"
                                        "2\0\n"};
    for (int n = 0; n < 2; n++) {
        const char *path = saved("wide.csv", test_blob_copy(files[n], 8));
        cr_assert_null(pinfeed_source_open(path, NULL, &err));
        expect_error(&err, PINFEED_ERROR_DATA, "line 1 ", "set encoding", NULL);
        outcome got = values_of(
            pinfeed_source_open(path, &WITH(.encoding = n ? "utf-16be" : "utf-16"), &err), "x");
        cr_expect_str_eq(got.text, "1 2");
    }
}

Test(table, errors_give_line_column_and_cause)
{
    static const char *const cases[][2] = {
        {"a,b\n1,2\n3,x\n5,6\n", "line 3, column 2: \"x\" is not a number"},
        {"a\n#DIV/0!\n1\n", "line 2, column 1: \"#DIV/0!\" is not a number"},
        {"a,b\n1,12%\n2,15%\n", "line 2, column 2: \"12%\" is not a number"},
        {"\"a\r\nb\",c\r\n1,2\r\n\r\n3,4\r\n5\r\n",
         "line 6, column 1: \"5\" ends the row after 1 of its 2"},
        {"1,2\n3,4\n5,6,7\n", "line 3, column 3: \"7\" lies beyond the last column"},
        {"1.5;2\n3,5;4\n", "line 2, column 1: \"3,5\" has another decimal mark"},
        {"day,a\n1/2/24,1\n1/3/24,2\nTotal,3\n", "line 4, column 1: \"Total\" is not a date"},
        {"town,a\nOslo,1\nLima,2\nTotal,3\nSource: ours\n", "the last row is a total; remove it"},
        {"1,2\nnote\n3,4\n", "line 2, column 1: \"note\" is text among the rows"},
        {"1,,\n,2,\n,,3\na,b,c\n4,5,6\n", "line 4, column 1: \"a\" is not a number"},
        {"tag,a\nfox,1\n# owl,2\n", "line 3, column 1: \"# owl\" may start a comment or a row"},
        {"a,b\n", "no column holds numbers"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        expect_refusal(cases[n][0], PLAIN, cases[n][1]);
    expect_refusal("1\n", WITH(.encoding = "klingon"), "\"klingon\" is unknown");
    expect_refusal("1\n", WITH(.delimiter = ";;"), "delimiter: give one character");
    expect_refusal("1\n", WITH(.decimal = "'"), "decimal: give a point or a comma");
    expect_refusal("1\n", WITH(.where = "train"), "where: give a column and a value");
    expect_refusal("1\n", WITH(.skip_rows = 5), "no rows");
    cr_assert_null(
        pinfeed_source_open(saved("x.npy", counting_npy("2,", 2)), &WITH(.where = "1=0"), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "`where` is for a table", NULL);
}

Test(table, says_what_it_left_out)
{
    pinfeed_source *source =
        open_text("Title\nday,a,b\n1/2/24,1,2\n,,\n1/3/24,3,4\nThe end\n", "", PLAIN);
    static const char *const words[] = {"start at line 3", "from line 6", "from line 4", "\"day\""};
    for (int n = 0; n < 4; n++)
        cr_expect(strstr(pinfeed_source_warning(source, n), words[n]), "%s",
                  pinfeed_source_warning(source, n));
    pinfeed_source_close(source);
    source = open_text("a,b\n1,2\n", "", PLAIN);
    cr_expect_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

Test(table, columns_by_name_or_number)
{
    const char *text = "Qty,\"net, €\",1990,1991,part\n3,9.5,1,2,77\n4,7.25,5,6,7.0.2\n";
    expect_refusal(text, WITH(.header = YES), "name the other columns as FILE:a,b");
    static const char *const cases[][2] = {
        {":qty", "3|4"},
        {":net, €", "9.5|7.25"},
        {":\"net, €\",QTY", "9.5 3|7.25 4"},
        {":1-2,4", "3 9.5 2|4 7.25 6"},
        {":1990-1991", "1 2|5 6"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        expect_field(text, cases[n][0], WITH(.header = YES), "x", cases[n][1]);
    cr_assert_null(open_text("a,b\n1,2\n", ":c", PLAIN));
    expect_error(&err, PINFEED_ERROR_USAGE, "no column \"c\"; there is \"a\", \"b\"", NULL);
}

Test(table, a_column_that_another_field_takes_is_not_in_x_unless_named_for_both)
{
    const char *text = "u,label,v\n1,7,2\n3,8,4\n5,9,6\n";
    expect_field(text, "", WITH(.labels = column("label")), "x", "1 2|3 4|5 6");
    expect_field(text, "", WITH(.labels = test_path("./t.csv:2")), "x", "1 2|3 4|5 6");
    expect_field(text, "", WITH(.labels = column("label")), "y", "7|8|9");
    expect_field(text, "", WITH(.targets = column("u,v")), "x", "7|8|9");
    expect_field(text, ":u,label", WITH(.labels = column("label")), "x", "1 7|3 8|5 9");
    expect_field(text, "", WITH(.targets = column("v"), .window = 2), "x", "1 7 3 8");
    expect_field(text, ":1-3", WITH(.targets = column("v"), .window = 2), "x", "1 7 2 3 8 4");
    expect("v\n1\n2\n3\n", WITH(.targets = column("v"), .window = 2), "1 2");
    expect_refusal("v\n1\n", WITH(.labels = column("v")), "name it for both");
}

Test(table, names_are_classes)
{
    const char *text = "len,kind,part\n5,owl,b\n4,fox,a\n6,elk,a\n7,owl,a\n";
    pinfeed_source *source = open_text(text, "", WITH(.labels = column("kind")));
    cr_assert(source, "%s", err.message);
    cr_expect_eq(pinfeed_source_class_count(source), 3);
    cr_expect_str_eq(pinfeed_source_class_name(source, 1), "fox");
    outcome got = values_of(source, "y");
    cr_expect_str_eq(got.text, "2|1|0|2");
    expect_field(text, "", WITH(.labels = column("kind"), .where = "part=b"), "y", "2");
    expect_field("1\n2\n", "",
                 WITH(.labels = saved_text("y.csv", "id,kind\n1,big owl\n2,big fox\n")), "y",
                 "1|0");
    expect_field("1\n2\n", "", WITH(.labels = saved_text("y.csv", "label\nbig owl\nfox\n")), "y",
                 "0|1");
    text = "len,kind\n5,owl\n4,None\n";
    expect_refusal(text, WITH(.labels = column("kind")), "give it as FILE:COLUMN:names");
    expect_field(text, "", WITH(.labels = column("kind:names")), "y", "1|0");
}

Test(table, where_keeps_the_rows_that_match)
{
    const char *text = "part,a\ntrain,1\ntest,2\nval,3\ntrain,4\n";
    expect(text, WITH(.where = "Part=train"), "1|4");
    expect(text, WITH(.where = "1 = val, test"), "2|3");
    expect_refusal(text, WITH(.where = "part=dev"), "no row has part=dev");
    expect_refusal(text, WITH(.where = "part=train,valid"), "no row has part=valid");
    expect(text, WITH(.where = "part=train,val,a=2,3,4"), "3|4");
    expect_refusal(text, WITH(.where = "part=train,a=2"), "no row meets all");
    text = "a,pay,town\n1,<=9,\"Rome, GA\"\n2,>9,Rome\n3,=9,Oslo\n";
    expect_field(text, ":a", WITH(.where = "pay=>9,<=9"), "x", "1|2");
    expect_field(text, ":a", WITH(.where = "town=\"Rome, GA\""), "x", "1");
    expect("a,town\n1,\"Rome, GA\"\n2,Oslo\n", WITH(.where = "town=Rome, GA"), "1");
}

Test(table, windows_over_falling_dates_need_an_order)
{
    static const char *const dates[][3] = {
        {"2024-01-02", "2023-12-29", "2023-12-01"},
        {"01/02/2024", "12/29/2023", "12/01/2023"},
        {"02.01.24", "29.12.23", "01.12.23"},
        {"\"Jan 2, 2024\"", "\"Dec 29, 2023\"", "\"Dec 1, 2023\""},
        {"20240102", "20231229", "20231201"},
        {"2024-01-02 1:00 PM", "2024-01-02 11:00 AM", "2024-01-02 12:05 AM"},
        {"2024-01-02 9:00", "2024-01-02 9:00", "2024-01-01 9:00"},
        {"20240105T120000", "20240105T115959", "20240104T230000"},
        {"20240105 1200", "20240105 0930", "20231231 2300"},
    };
    for (size_t n = 0; n < PF_COUNT(dates); n++) {
        char text[200];
        snprintf(text, sizeof text, "Date,a\n%s,3\n%s,2\n%s,1\n", dates[n][0], dates[n][1],
                 dates[n][2]);
        expect_refusal(text, WITH(.window = 2),
                       "from newest to oldest, so windows would predict the past; set row_order");
        expect(text, PLAIN, "3|2|1");
        expect(text, WITH(.window = 2, .row_order = PINFEED_ROW_ORDER_DATE), "1 2");
        expect(text, WITH(.window = 2, .row_order = PINFEED_ROW_ORDER_FILE), "3 2");
        snprintf(text, sizeof text, "Date,a\n%s,1\n%s,2\n%s,3\n", dates[n][2], dates[n][1],
                 dates[n][0]);
        expect(text, WITH(.window = 2), "1 2");
    }
    expect_refusal("year,a\n2024,3\n2023,2\n", WITH(.window = 1), "set row_order");
}

Test(table, days_in_digits_order_the_rows_under_any_name)
{
    const char *text = "ds,v\n20240102,3\n20231229,2\n20231201,1\n";
    expect_refusal(text, WITH(.window = 1), "the dates in column 1 run from newest to oldest");
    expect_field(text, ":v", WITH(.row_order = PINFEED_ROW_ORDER_DATE), "x", "1|2|3");
    expect_refusal("2.5,20240102\n1.5,20240101\n", WITH(.window = 1), "column 2 run from newest");
    expect_field("sold,v\n20250102,3\n20231329,2\n20231301,1\n", ":v", WITH(.window = 2), "x",
                 "3 2");
}

Test(table, a_date_may_be_spread_over_columns)
{
    static const char *const files[] = {
        "Date,Time,v\n2024-01-02,09:00,3\n2024-01-02,10:00,4\n2024-01-01,09:00,1\n2024-01-01,10:00,"
        "2\n",
        "At,On,v\n12:00,2024-01-02,4\n11:00,2024-01-02,3\n10:00,2024-01-02,2\n13:00,2024-01-01,1\n",
        "Date;Time;v\n13/03/2004;19.00.00;4\n13/03/2004;18.00.00;3\n13/03/2004;09.00.00;2\n13/03/"
        "2004;08.00.00;1\n",
        "Year,Month,v\n2024,1,3\n2024,2,4\n2023,1,1\n2023,2,2\n",
        "Year,Month,v\n2024,10,4\n2024,3,3\n2024,2,2\n2024,1,1\n",
        "Year,Month,v\n2023,Dec,2\n2023,Feb,1\n2024,Apr,4\n2024,Jan,3\n",
        "Quarter,Year,v\nQ1,2024,3\nQ2,2024,4\nQ3,2023,1\nQ4,2023,2\n",
        "year,day,month,hour,v\n2024,1,2,1,4\n2024,1,2,0,3\n2024,31,1,23,2\n2024,30,1,23,1\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++) {
        outcome got = values_of(open_text(files[n], ":v", WITH(.window = 1)), "x");
        cr_expect(strstr(got.text, "set row_order"), "%s\ngave %s", files[n], got.text);
        expect_field(files[n], ":v", WITH(.row_order = PINFEED_ROW_ORDER_DATE), "x", "1|2|3|4");
    }
    expect_field("Year,Month,v\n2023,11,1\n2023,12,2\n2024,1,3\n", ":v", WITH(.window = 2), "x",
                 "1 2");
    expect_refusal("Year,Moon,v\n2024,1,2\n2024,2,3\n2023,1,1\n",
                   WITH(.row_order = PINFEED_ROW_ORDER_DATE), "rows 1 and 2 have one date");
    expect_field("Year,Moon,v\n2023,1,1\n2024,1,2\n2024,2,3\n", ":v",
                 WITH(.row_order = PINFEED_ROW_ORDER_DATE), "x", "1|2|3");
}

Test(table, rows_are_ordered_by_date_only_where_that_is_sure)
{
    pinfeed_source_options by_date = WITH(.row_order = PINFEED_ROW_ORDER_DATE);
    expect("d,a\n13/01/2024,2\n01/02/2024,3\n05/01/2024,1\n", by_date, "1|2|3");
    expect_refusal("d,a\n10/03/2021,1\n05/04/2021,2\n", by_date,
                   "the day could come first or the month");
    expect_refusal("d,a\n10/03/2021,1\n05/04/2021,2\n", WITH(.window = 1), "may run from newest");
    expect_refusal("d,a\n2021-01-02,1\n,2\n2021-01-01,3\n", by_date, "line 3, column 1");
    expect_refusal("1\n2\n", by_date, "no column holds dates");
    const char *text = "d,a,kind\n2021-01-02,2,owl\n2021-01-01,1,fox\n";
    by_date.labels = column("kind");
    expect_field(text, "", by_date, "y", "0|1");
    by_date.labels = saved("y.npy", counting_npy("2,", 2));
    expect_refusal(text, by_date, "another field has no dates");
}

Test(table, windows_never_close_up_an_empty_row)
{
    expect_refusal("a,b\n1,2\n,\n3,4\n", WITH(.window = 1), "line 3 is an empty row");
    expect_refusal("a\n1\n2\n\n3\n", WITH(.window = 1), "line 4 is an empty row");
    expect("a,b\n1,2\n,\n3,4\n", PLAIN, "1 2|3 4");
    expect("a,b\n1,2\nNaN,NaN\n3,4\n", WITH(.window = 2), "1 2 nan nan");
    expect("a,b\n,\n1,2\n\n3,4\n,\n", WITH(.window = 1), "1 2");
    expect("a\r\r\n\r\r\n1\r\r\n2\r\r\n\r\r\n", WITH(.window = 1), "1");
}

static outcome concatenated(const char *text, const char *columns)
{
    pinfeed_source *parts[] = {
        pinfeed_source_open(saved_text("first.csv", "a,b\n1,2\n"), NULL, NULL),
        open_text(text, columns, PLAIN)};
    outcome got = values_of(pinfeed_source_concat(parts, 2, &err), "x");
    pinfeed_source_close(parts[0]);
    pinfeed_source_close(parts[1]);
    return got;
}

Test(table, concatenated_tables_must_name_their_columns_alike)
{
    outcome got = concatenated("b,a\n4,3\n", "");
    cr_expect(strstr(got.text, "\"b\" where the first has \"a\"") && strstr(got.text, "FILE:a,b"),
              "%s", got.text);
    static const char *const cases[][2] = {
        {"b,a\n4,3\n", ":a,b"}, {"A,note,B\n3,x,4\n", ""}, {"3,4\n", ""}};
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        got = concatenated(cases[n][0], cases[n][1]);
        cr_expect_str_eq(got.text, "1 2|3 4");
    }
    got = concatenated("a,b\n3,1e300\n", "");
    cr_expect(strstr(got.text, "too large for f32"), "%s", got.text);
}

Test(table, f64_holds_what_f32_cannot)
{
    pinfeed_source *source = open_text("1e300\n", "", PLAIN);
    cr_assert_null(pinfeed_open(
        source, &(pinfeed_config){sizeof(pinfeed_config), .batch_size = 1, .device = "cpu"}, &err));
    expect_error(&err, PINFEED_ERROR_DATA, "t.csv: line 1, column 1: 1e+300 is too large", NULL);
    test_blob x = delivered(source, (pinfeed_config){.dtype = PINFEED_F64}, "x");
    cr_expect_eq(*(double *)x.data, 1e300);
    free(x.data);
    pinfeed_source_close(source);
}

Test(table, nor_does_any_other_array_become_infinite_unasked)
{
    for (int place = 0; place <= 19; place++) { /* in a vector, after the last, and nowhere */
        test_blob file = counting_npy("1,19", 19);
        double values[20] = {[1] = INFINITY, NAN, FLT_MAX, 1e-300};
        values[place] = -1e39;
        memcpy(file.data + file.size - 19 * sizeof *values, values, 19 * sizeof *values);
        const char *path = saved("x.npy", file);
        outcome got = values_of(pinfeed_source_open(path, NULL, &err), "x");
        cr_expect(strstr(got.text, place < 19 ? "x.npy: a value is too large for f32"
                                              : "0 inf nan 3.40282e+38 0"),
                  "%s", got.text);

        pinfeed_source *source = pinfeed_source_open(path, NULL, &err);
        test_blob x = delivered(source, (pinfeed_config){.dtype = PINFEED_F64}, "x");
        cr_expect_arr_eq(x.data, values, 19 * sizeof *values);
        free(x.data);
        pinfeed_source_close(source);
    }
}

Test(table, limits)
{
    size_t size = 16 * PF_MIB + 100;
    char *text = calloc(size + 1, 1);
    memcpy(memset(text, '1', size), "1\n", 2);
    expect_refusal(text, PLAIN, "line 2 is longer than the limit of 16 MiB");
    for (size_t at = 1; at < 2000003; at += 2)
        text[at] = ',';
    text[2000003] = '\0';
    expect_refusal(text, PLAIN, "more columns than the limit of 1000000");
    for (size_t at = 1; at < 2000003; at += 2)
        text[at] = '\n';
    expect_refusal(text, WITH(.memory = 6 * PF_MIB), "memory");
    free(text);
}

Test(table, any_mix_of_forms_gives_the_same_numbers)
{
    static const char *const delimiters[] = {",", ";", "\t", "|", ", ", "   "};
    static const char *const line_ends[] = {"\n", "\r\n", "\r", "\n\n"};
    static const char *const tops[] = {"", "\xef\xbb\xbf", "# made 2024-01-01\n",
                                       "Our readings\n\n"};
    pf_random random = {15};
    for (int round = 0; round < 300; round++) {
        size_t form = pf_random_below(&random, PF_COUNT(delimiters));
        const char *line_end = line_ends[pf_random_below(&random, PF_COUNT(line_ends))];
        const char *quote = pf_random_below(&random, 3) ? "" : "\"";
        char mark = form > 0 && form < 4 && pf_random_below(&random, 2) ? ',' : '.';
        int width = 3 + (int)pf_random_below(&random, 4),
            rows = 2 + (int)pf_random_below(&random, 5);
        char text[2000], values[1000], *out = stpcpy(text, tops[round % 4]), *expected = values;
        for (int row = -(int)pf_random_below(&random, 2); row < rows; row++) {
            for (int at = 0; at < width; at++) {
                int tenths = (int)pf_random_below(&random, 30000);
                out += row < 0 ? sprintf(out, "%sc%d%s", quote, at, quote)
                               : sprintf(out, "%s%d%c%d%s", quote, tenths / 10, mark, tenths % 10,
                                         quote);
                out = stpcpy(out, at + 1 < width ? delimiters[form] : line_end);
                if (row >= 0)
                    expected += sprintf(expected, "%s%g", at ? " " : row ? "|" : "", tenths / 10.0);
            }
        }
        expect(text, PLAIN, values);
    }
}
