#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/formats/table/cell.h"

Test(cell, kinds)
{
    static const char *const cells[PF_CELL_KINDS][16] = {
        [PF_CELL_EMPTY] = {""},
        [PF_CELL_MISSING] = {"NA", "#N/A", "nan", "?", "None"},
        [PF_CELL_SIGN] = {".", "-", "..", "%"},
        [PF_CELL_GARBLED] = {"12%", "$5", "5 €", "(2.25)", "2.25-", "77.0.2", "1 5 17", "5;1603",
                             "#DIV/0!", "１２"},
        [PF_CELL_NUMBER] = {"1", "-1e-3", ",5", "1.234,5", "1'000", "'-1'", "−2", "-Inf", "TRUE"},
        [PF_CELL_DATE] = {"2024-01-31", "31.01.24", "1/31/2024 9:05 PM", "Jan 5, 2024", "2024Q1",
                          "2024年1月5日", "10:30", "5. März 2024", "Mon Jan 5 10:00:00 2024"},
        [PF_CELL_IMAGE] = {"a.jpg", "2024-01-31.PNG", "a b.tiff"},
        [PF_CELL_WORD] = {"fox", "кот", "<=50K", ">5", "11th", "7th-8th", "31-40", "0x10", "e5",
                          "#owl", "Report 12 2024", "12 kg"},
    };
    for (int kind = 0; kind < PF_CELL_KINDS; kind++) {
        for (const char *const *text = cells[kind]; *text; text++)
            cr_expect_eq(pf_cell_kind_of(pf_cell_of(*text)), kind, "%s", *text);
    }
}

Test(cell, dates_rise_in_one_of_their_readings)
{
    static const char *const series[][4] = {
        {"2023-12-31", "2024-01-01", "2024-01-02", "2024-02-01"},
        {"31/12/99", "01/01/00", "13/01/00", "01/02/00"},
        {"12/31/2023 11:00 PM", "1/1/2024 12:30 AM", "1/1/2024 9:00 AM", "1/1/2024 12:00 PM"},
        {"Dec-23", "Jan-24", "Feb-24", "Jan-25"},
        {"30 juin 2024", "1 juillet 2024", "2 août 2024", "1 décembre 2024"},
        {"Q4 2023", "Q1 2024", "Q2 2024", "Q1 2025"},
        {"2024-10-27T02:30:00+02:00", "2024-10-27T02:00:00+01:00", "2024-10-27T02:00:00.25+01:00",
         "2024-10-27T02:00:00.5+01:00"},
    };
    for (size_t n = 0; n < PF_COUNT(series); n++) {
        double keys[4][PF_DATE_READINGS];
        for (int at = 0; at < 4; at++)
            cr_assert(pf_cell_date(pf_cell_of(series[n][at]), keys[at]), "%s", series[n][at]);
        bool rises = false;
        for (int way = 0; way < PF_DATE_READINGS; way++)
            rises |= keys[0][way] < keys[1][way] && keys[1][way] < keys[2][way] &&
                     keys[2][way] < keys[3][way];
        cr_expect(rises, "%s", series[n][0]);
    }
}

Test(cell, numbers_round_as_strtod_does_with_either_mark)
{
    pf_random random = {1};
    bool same = true;
    char text[1000];
    for (int n = 0; same && n < 30000; n++) {
        double value =
            ldexp(pf_random_unit(&random) - 0.5,
                  (int)pf_random_below(&random, n % 2 ? 80 : 2000) - (n % 2 ? 40 : 1050));
        snprintf(text, sizeof text, n % 4 == 1 ? "%.*f" : "%.*e",
                 (int)pf_random_below(&random, n % 100 ? 20 : 900), value);
        double expected = strtod(text, NULL);
        char mark = n % 3 ? '.' : ',', *point = strchr(text, '.');
        if (point)
            *point = mark;
        same = pf_cell_number(pf_cell_of(text), mark, &value) && value == expected;
    }
    cr_assert(same, "%s", text);
}

Test(cell, short_decimals_have_the_bits_that_strtod_gives)
{
    pf_random random = {2};
    bool same = true;
    char text[30];
    for (int n = 0; same && n < 200000; n++) {
        int digits = 1 + (int)pf_random_below(&random, 18);
        int point = (int)pf_random_below(&random, (uint32_t)digits + 2);
        char *out = stpcpy(text, n % 2 ? "-" : "");
        for (int at = 0; at <= digits; at++) {
            out = stpcpy(out, at == point ? "." : "");
            *out++ = (char)(at < digits ? '0' + pf_random_below(&random, 10) : 0);
        }
        double value, expected = strtod(text, NULL);
        same = pf_cell_number(pf_cell_of(text), '.', &value) && value == expected &&
               !signbit(value) == !signbit(expected);
    }
    cr_assert(same, "%s", text);
}
