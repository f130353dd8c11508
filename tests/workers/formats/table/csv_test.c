#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/formats/table/csv.h"
#include "workers/formats/table/csv_cell.h"

typedef struct outcome {
    char text[1200]; /* the rows, as "1 2|3 4", or the error */
    pf_warnings warnings;
} outcome;

static outcome read_bytes(const void *text, size_t size, const char *column)
{
    outcome result = {""};
    pf_storage file = {.size = size, .data = text};
    pf_array_view view;
    pinfeed_error err;
    if (pf_csv_read(&file, column, &view, &result.warnings, &err)) {
        size_t width = view.ndim == 2 ? (size_t)view.shape[1] : 1;
        char *end = result.text;
        for (size_t n = 0; n < file.size / sizeof(double); n++)
            end += sprintf(end, "%s%.10g",
                           n == 0      ? ""
                           : n % width ? " "
                                       : "|",
                           ((const double *)file.data)[n]);
    } else {
        snprintf(result.text, sizeof result.text, "%s", err.message);
    }
    pf_storage_close(&file);
    return result;
}

static outcome read_text(const char *text)
{
    return read_bytes(text, strlen(text), NULL);
}

Test(csv, as_people_save_it)
{
    static const char *const files[] = {
        "1234.5,-2\n0.25,4\n",
        "a,b\r\n1234.5,-2\r\n0.25,4",
        "a,b\r1234.5,-2\r0.25,4\r",
        "\357\273\2771234.5,-2\n0.25,4\n\x1a",
        "a\tb\n1234.5\t-2\n0.25\t4\n",
        "# a b\n 1.2345e+03  -2.0\n 2.5e-01\t4\n",
        "a;b\n1234,5;-2\n0,25;4\n",
        "sep=;\n1.234,5;-2\n,25;+4\n",
        "Sales, 2024\n\nday;a;b\n31.01.2024;1 234,5;\342\210\2222\n01.02.2024;0,25;4\n",
        "Report,,\nYear,2024,\n,,\ndate,a,b\n1/31/24 10:00,1234.5,-2\n,,\n\n2/1/24,0.25,4\n,,\n",
        "\"a, \"\"x\"\"\",\"b\nc\"\n\"1,234.5\",\"-2\"\n\"0.25\", 4 \n",
        "a,b,\n1234.5,-2,\n0.25,4,\n",
        ",a,b\n,1234.5,-2\n,0.25,4\n",
        ",a,b\n0,1234.5,-2\n1,0.25,4\n",
        ",0,1\n0,1234.5,-2\n1,0.25,4\n",
        "0,1\n1234.5,-2.0\n0.25,4.0\n",
        "date,0,1\n2024-01,1234.5,-2\n2024-02,0.25,4\n",
        ",773869,767541\n2012-03-01 00:00,1234.5,-2\n2012-03-01 00:05,0.25,4\n",
        "time,450,550\n2024-01-01,1234.5,-2\n2024-01-02,0.25,4\n",
        ",450,550\n0,1234.5,-2\n1,0.25,4\n",
        ",450,550\nPeru,1234.5,-2\nChad,0.25,4\n",
        "\"a\" \"b\"\n\"17\" 1234.5 -2\n\"3\" 0.25 4\n",
        "a,b\n0,1234.5,-2\n1,0.25,4\n",
        "land,2019,2020\nPeru,1234.5,-2\nChad,0.25,4\n",
        "date,a,b\n,kW,-\n5 Jan 2024,1234.5,-2\n6 Jan 2024,0.25,4\n",
        "Date,a,b\n45292,1234.5,-2\n45293,0.25,4\n",
        "a,size,b\n1234.5,\"five,-2\n0.25,big,4\nSource: ours\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        cr_expect_str_eq(read_text(files[n]).text, "1234.5 -2|0.25 4", "%s\ngave %s", files[n],
                         read_text(files[n]).text);
}

Test(csv, utf16)
{
    static const char little[] = "\xff\xfe\xe9\0\t\0b\0\n\0"
                                 "1\0\t\0"
                                 "2\0\n\0";
    static const char big[] = "\0"
                              "1\0,\0"
                              "2";
    cr_expect_str_eq(read_bytes(little, sizeof little - 1, "\xc3\xa9").text, "1");
    cr_expect_str_eq(read_bytes(big, sizeof big - 1, NULL).text, "1 2");
}

Test(csv, keeps_every_row_of_data)
{
    static const char *const cases[][2] = {
        {"0,1,2\n3,4,5\n", "0 1 2|3 4 5"},    {"a,b,c\n,2,NA\n4,,6\n", "nan 2 nan|4 nan 6"},
        {"NaN,NaN\n1,2\n", "nan nan|1 2"},    {"day,a\n2024-01-01,\n2024-01-02,3\n", "nan|3"},
        {"a\n1\n\"\"\n3\n", "1|nan|3"},       {"a,b\nTRUE,-inf\nfalse,1e999\n", "1 -inf|0 inf"},
        {"1,234;5,678\n", "1.234 5.678"},     {"1.234,5.678\n", "1.234 5.678"},
        {"1.234;2\n5,5;3\n", "1234 2|5.5 3"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        cr_expect_str_eq(read_text(cases[n][0]).text, cases[n][1], "%s\ngave %s", cases[n][0],
                         read_text(cases[n][0]).text);
}

Test(csv, a_first_row_of_numbers_is_data_unless_it_looks_like_a_header)
{
    static const char *const cases[][2] = {
        {"0,1,2,3\n9,0,0,7\n", "9 0 0 7"},
        {"0,1,2,3\n4,5,6,7\n", "0 1 2 3|4 5 6 7"},
        {"\"Title\"\n\"1.5\",\"2\"\n", "1.5 2"},
        {",5\n0,6\n7,8\n", "nan 5|0 6|7 8"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        cr_expect_str_eq(read_text(cases[n][0]).text, cases[n][1], "%s\ngave %s", cases[n][0],
                         read_text(cases[n][0]).text);
}

Test(csv, a_header_that_is_one_cell_short_names_the_right_columns)
{
    static const char *const files[] = {
        "a b\nPeru 5 6\nChad 7 8\n",  "a,b\n2024-01-01,5,6\n2024-01-02,7,8\n",
        "a,b\n1,5,6\n2,7,8\n",        "land,a,b\nPeru,5,6,\nChad,7,8,\n",
        "step,a,b\n0,5,6,\n1,7,8,\n",
    };
    for (size_t n = 0; n < PF_COUNT(files); n++)
        cr_expect_str_eq(read_bytes(files[n], strlen(files[n]), "a").text, "5|7", "%s", files[n]);
}

Test(csv, errors_give_line_column_and_cause)
{
    static const char *const cases[][2] = {
        {"a,b\n1,2\n3,x\n5,6\n", "line 3, column 2: \"x\" is not a number"},
        {"1.2x,3\n4,5\n", "line 1, column 1: \"1.2x\" is not a number"},
        {"a\n#DIV/0!\n1\n", "line 2, column 1: \"#DIV/0!\" is not a number"},
        {"a,b\n1,12%\n2,15%\n", "line 2, column 2: \"12%\" is not a number"},
        {"\"a\r\nb\",c\r\n1,2\r\n\r\n3,4\r\n5\r\n",
         "line 6, column 2: the row ends after 1 of its 2 cells"},
        {"1,2\n3,4\n5,6,7\n", "line 3, column 3: \"7\" lies beyond the last column"},
        {"1.5;2\n3,5;4\n", "line 2, column 1: \"3,5\" has another decimal mark"},
        {"a\tb\n1,234\t5\n", "line 2, column 1: \"1,234\" could be thousands or decimals"},
        {"price\n1,5\n2,25\n", "line 2, column 1: is this one column with decimal commas"},
        {"day,a\n1/2/24,1\n1/3/24,2\nTotal,3\n", "line 4, column 1: \"Total\" is not a date"},
        {"1,2\nnote\n3,4\n", "line 2, column 1: \"note\" is text among the rows"},
        {"1,,\n,2,\n,,3\na,b,c\n4,5,6\n", "line 4, column 1: \"a\" is not a number"},
        {"a,b\n", "no number"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++)
        cr_expect(strstr(read_text(cases[n][0]).text, cases[n][1]), "%s\ngave %s", cases[n][0],
                  read_text(cases[n][0]).text);
    cr_expect_str_eq(read_bytes("a,b\n1,2\n", 8, "c").text, "no such column; it has \"a\", \"b\"");
}

Test(csv, says_what_it_left_out)
{
    cr_expect_eq(read_text("a,b\n1,2\n").warnings.count, 0);
    cr_expect(strstr(read_text("0,1,OT\n5,6,7\n8,9,1\n").warnings.text[0], "line 1 was taken for"));
    outcome result = read_text("Title\nday,a,b\n1/2/24,1,2\n,,\n1/3/24,3,4\nThe end\n");
    cr_assert_eq(result.warnings.count, 4);
    static const char *const words[] = {"\"day\"", "start at line 3", "empty cells", "from line 6"};
    for (int n = 0; n < 4; n++)
        cr_expect(strstr(result.warnings.text[n], words[n]), "%s", result.warnings.text[n]);
}

Test(csv, numbers_round_as_strtod_does)
{
    pf_random random = {1};
    bool same = true;
    char text[1000];
    for (int n = 0; same && n < 30000; n++) {
        double value =
            ldexp(pf_random_unit(&random) - 0.5,
                  (int)pf_random_below(&random, n % 2 ? 80 : 2000) - (n % 2 ? 40 : 1050));
        int digits = (int)pf_random_below(&random, n % 100 ? 20 : 900);
        int length = snprintf(text, sizeof text, n % 4 == 1 ? "%.*f" : "%.*e", digits, value);
        same = pf_csv_number((pf_csv_cell){text, (size_t)length}, '.', &value) &&
               value == strtod(text, NULL);
    }
    cr_assert(same, "%s", text);
}
