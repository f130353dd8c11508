#include "tools/values.h"

#include <criterion/criterion.h>

static void expect_value(value_reader *read, const char *text, int64_t expected)
{
    int64_t value = -1;
    cr_expect_null(read(text, &value), "refused \"%s\"", text);
    cr_expect_eq(value, expected, "wrong value for \"%s\"", text);
}

static void expect_refusals(value_reader *read, const char *const *texts)
{
    value_list room;
    for (; *texts; texts++)
        cr_expect_not_null(read(*texts, &room), "took \"%s\"", *texts);
}

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

Test(values, sizes_are_powers_of_1024)
{
    expect_value(read_size, "4096", 4096);
    expect_value(read_size, "3K", 3072);
    expect_value(read_size, "512m", 536870912);
    expect_value(read_size, "1.5G", 1610612736);
    expect_value(read_size, "2GB", 2147483648);
    expect_value(read_size, ".5MiB", 524288);
    expect_value(read_size, "1T", 1099511627776);
    expect_value(read_size, "9223372036854775807", INT64_MAX);
    expect_value(read_size_or_zero, "0", 0);
    expect_refusals(read_size, TEXTS("", "0", "0G", "K", "-1", "1X", "1KK", "1Gi", "1 G", "1e3",
                                     "0x10", "nan", "inf", "1.2.3", "8388608T", "1,5G"));
    expect_refusals(read_size_or_zero, TEXTS("0.5", "-0", "."));
}

Test(values, whole_numbers_keep_to_their_range)
{
    expect_value(read_count, "010", 10);
    expect_value(read_whole, "0", 0);
    expect_value(read_unsigned, "18446744073709551615", -1);
    expect_refusals(read_count, TEXTS("", "0", "-1", "1.0", "1K", "2x", "9223372036854775808"));
    expect_refusals(read_unsigned, TEXTS("", "-1", " -1", "18446744073709551616"));
    expect_refusals(read_small_count, TEXTS("0", "2147483648", "4294967297"));
}

Test(values, decimals_are_plain_and_finite)
{
    double value = 0;
    cr_expect_null(read_decimal("2.5", &value));
    cr_expect_eq(value, 2.5);
    expect_refusals(read_decimal, TEXTS("", "-1", "nan", "inf", "5ms", "99999999999"));
}

Test(values, lists)
{
    value_list list;
    cr_assert_null(read_size_list("4K, 1M,7", &list));
    cr_expect_eq(list.count, 3);
    cr_expect_arr_eq(list.items, ((int64_t[]){4096, 1048576, 7}), 3 * sizeof(int64_t));
    expect_refusals(read_count_list, TEXTS("", ",", "1,", ",1", "1,,2", "1,0"));

    char ones[2 * 65] = "";
    for (size_t i = 0; i + 1 < sizeof ones; i++)
        ones[i] = i % 2 ? ',' : '1';
    cr_expect_not_null(read_count_list(ones, &list));
    cr_expect_null(read_count_list(ones + 2, &list));
    cr_expect_eq(list.count, 64);
}
