#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/figures.h"
#include "tools/json.h"
#include "tools/text.h"
#include "workers/base/utf8.h"

static char written[1024];

static FILE *start_writing(void)
{
    FILE *file = fmemopen(written, sizeof written, "w");
    cr_assert_not_null(file);
    return file;
}

static void expect_written(FILE *file, const char *expected)
{
    fclose(file);
    cr_expect_str_eq(written, expected);
}

Test(writers, any_bytes_stay_text)
{
    static const struct {
        const char *text, *on_terminal, *in_json;
    } cases[] = {
        {"é 花 🌼", "é 花 🌼", "\"é 花 🌼\""},
        {"\"\\", "\"\\", "\"\\\"\\\\\""},
        {"a\nb\x1b[2J\x7f", "a\\x0ab\\x1b[2J\\x7f", "\"a\\u000ab\\u001b[2J\\u007f\""},
        {"\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\""},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\"\\u2028\""},
        {"\xf3\xa0\x81\x81", "\\xf3\\xa0\\x81\\x81", "\"\\udb40\\udc41\""},
        {"\u0645\u200c\u062e", "\u0645\u200c\u062e", "\"\u0645\u200c\u062e\""},
        {"caf\xe9", "caf\\xe9", "\"caf\\udce9\""},
        {"\xe8\x8a", "\\xe8\\x8a", "\"\\udce8\\udc8a\""},
        {"\xc0\xaf\xff", "\\xc0\\xaf\\xff", "\"\\udcc0\\udcaf\\udcff\""},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\udced\\udca0\\udc80\""},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\"\\udcf4\\udc90\\udc80\\udc80\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        FILE *file = start_writing();
        print_text(file, cases[i].text);
        expect_written(file, cases[i].on_terminal);

        json out = {.file = start_writing()};
        json_string(&out, NULL, cases[i].text);
        expect_written(out.file, cases[i].in_json);
    }
}

Test(writers, the_command_and_the_library_escape_the_same)
{
    static const uint32_t directions[] = {0x061c, 0x200e, 0x200f, 0x202a, 0x202b, 0x202c,
                                          0x202d, 0x202e, 0x2066, 0x2067, 0x2068, 0x2069};
    for (size_t i = 0; i < sizeof directions / sizeof directions[0]; i++)
        cr_expect(is_control(directions[i]), "U+%04X", directions[i]);
    uint32_t code = 0;
    while (code <= 0x10ffff && is_control(code) == pf_is_control(code))
        code++;
    cr_expect_eq(code, 0x110000, "they differ on U+%04X", code);
}

Test(writers, json_nests_and_keeps_numbers_exact)
{
    json out = {.file = start_writing()};
    json_object(&out, NULL);
    json_array(&out, "none");
    json_end(&out);
    json_array(&out, "numbers");
    const double numbers[] = {224, 0.1, 0.1 + 0.2, -0.0, 1e15, NAN, INFINITY};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        json_number(&out, NULL, numbers[i]);
    json_end(&out);
    json_unsigned(&out, "most", UINT64_MAX);
    json_end(&out);
    json_object(&out, NULL);
    json_string(&out, "path", NULL);
    json_end(&out);
    expect_written(out.file, "{\"none\": [], \"numbers\": [224, 0.1, 0.30000000000000004, 0, "
                             "1000000000000000, null, null], \"most\": 18446744073709551615}\n"
                             "{\"path\": null}\n");
}

Test(writers, figures)
{
    cr_expect_str_eq(format_bytes(1023).text, "1023 B");
    cr_expect_str_eq(format_bytes(1536).text, "1.50 KiB");
    cr_expect_str_eq(format_bytes(0x1p30 * 123.4).text, "123 GiB");
    cr_expect_str_eq(format_count(999).text, "999");
    cr_expect_str_eq(format_count(-123456).text, "-123,456");
    cr_expect_str_eq(format_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    cr_expect_str_eq(format_number(9.996).text, "10.0");
    cr_expect_str_eq(format_number(999.6).text, "1,000");
    cr_expect_str_eq(format_seconds(0.0125).text, "12.5 ms");
    cr_expect_str_eq(format_seconds(0.9999).text, "1.00 s");
}
