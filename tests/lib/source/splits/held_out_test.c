#include <stdlib.h>

#include "lib/source/source.h"
#include "tests/lib/source/array/arrays.h"

#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

static pinfeed_error err;

static void save_tables(void)
{
    saved_text("train.csv", "a,kind\n1.5,cat\n2.5,dog\n3.5,fox\n");
    saved_text("val.csv", "a,kind\n7.5,fox\n9.5,dog\n");
    saved_text("all.csv", "a,kind,split\n1.5,cat,train\n2.5,dog,train\n3.5,fox,train\n"
                          "7.5,fox,val\n9.5,dog,val\n");
}

TestSuite(held_out, .init = save_tables);

static void expect_labels(const char *name, const pinfeed_source_options *options, int64_t fox,
                          int64_t dog)
{
    pinfeed_array *array = pinfeed_array_open_with(test_path("%s", name), options, &err);
    cr_assert(array, "%s", err.message);
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x", array},
        {sizeof *fields, "y", array, PINFEED_LABEL},
    };
    pinfeed_source *source = pinfeed_source_arrays(fields, 2, NULL, &err);
    cr_assert(source, "%s", err.message);
    cr_expect_eq(pinfeed_source_sample_label(source, 0), fox, "%s", name);
    cr_expect_eq(pinfeed_source_sample_label(source, 1), dog, "%s", name);
    cr_expect_str_eq(pinfeed_source_class_name(source, fox), "fox");
    pinfeed_source_close(source);
    pinfeed_array_close(array);
}

Test(held_out, a_column_of_names_is_numbered_as_in_training)
{
    expect_labels("val.csv:kind", NULL, 2, 1);
    expect_labels("val.csv:kind:names", NULL, 2, 1);
    expect_labels("all.csv:kind", OPTIONS(.where = "split=val"), 2, 1);
    expect_labels("val.csv:kind", OPTIONS(.classes = "own"), 1, 0);
    expect_labels("val.csv:kind", OPTIONS(.classes = saved_text("a.txt", "fox\ndog\n")), 0, 1);

    saved_text("test.csv", "a,kind\n7.5,fox\n9.5,owl\n");
    cr_assert_null(pinfeed_array_open(test_path("test.csv:kind"), &err));
    expect_error(&err, PINFEED_ERROR_DATA, "test.csv", "\"owl\" is not in", NULL);
}

/* The offset that it fits, or -1 if it refuses to. */
static double fitted_offset(const char *name, const char *where, int64_t fit_end)
{
    pinfeed_array *array =
        pinfeed_array_open_with(test_path("%s", name), OPTIONS(.where = where), &err);
    cr_assert(array, "%s", err.message);
    pinfeed_scaling z_score = {sizeof z_score};
    pinfeed_array_field x = {sizeof x, "x", array, .scaling = &z_score};
    pinfeed_array_options options = {sizeof options, .fit_end = fit_end};
    pinfeed_source *source = pinfeed_source_arrays(&x, 1, &options, &err);
    if (!source)
        expect_error(&err, PINFEED_ERROR_USAGE, "training source's scaling", "fit_end", NULL);
    double offset = source ? pinfeed_source_scaling(source, "x")->offset[0] : -1;
    pinfeed_source_close(source);
    pinfeed_array_close(array);
    return offset;
}

Test(held_out, fits_no_statistics_of_its_own_unless_it_is_told_to)
{
    cr_expect_eq(fitted_offset("train.csv:a", NULL, 0), 2.5);
    cr_expect_eq(fitted_offset("val.csv:a", NULL, 0), -1);
    cr_expect_eq(fitted_offset("val.csv:a", NULL, 2), 8.5);
    cr_expect_eq(fitted_offset("all.csv:a", "split=train", 0), 2.5);
    cr_expect_eq(fitted_offset("all.csv:a", "split=val", 0), -1);
    cr_expect_eq(fitted_offset("all.csv:a", "split=val", 2), 8.5);

    cr_expect_float_eq(fitted_offset("all.csv:a", "split=val,train", 0), 4.9, 1e-9);
    saved_text("flags.csv", "a,site,is_test\n1.5,A,0\n2.5,A,1\n");
    cr_expect_eq(fitted_offset("flags.csv:a", "site=A,is_test=0", 0), 1.5);
    cr_expect_eq(fitted_offset("flags.csv:a", "site=A,is_test=1", 0), -1);

    saved_text("adult.data", "1.5\n");
    saved_text("adult.test", "2.5\n");
    cr_expect_eq(fitted_offset("adult.test", NULL, 0), -1);
    const test_zip_member members[] = {{"x_tr.npy", counting_npy("3,", 3)},
                                       {"x_te.npy", counting_npy("3,", 3)},
                                       {"std_dev.npy", counting_npy("3,", 3)},
                                       {0}};
    saved("m.npz", test_zip(members, false, false));
    cr_expect_eq(fitted_offset("m.npz:x_te", NULL, 0), -1);
    cr_expect_eq(fitted_offset("m.npz:std_dev", NULL, 0), 1);

    saved("test.npy", counting_npy("3,", 3));
    cr_expect_eq(fitted_offset("test.npy", NULL, 0), 1);
    saved("train.npy", counting_npy("5,", 5));
    cr_expect_eq(fitted_offset("test.npy", NULL, 0), -1);
}
