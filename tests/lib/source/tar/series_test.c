#include <stdio.h>
#include <unistd.h>

#include "lib/source/tar/braces.h"
#include "tests/lib/source/tar/tars.h"
#include "workers/base/size.h"

/* A folder of shards with one image each. */
static int64_t make_shards(const char *folder, const char *pattern)
{
    pf_names names = {0};
    cr_assert(pf_braces_expand(pattern, &names, NULL));
    for (size_t i = 0; i < names.count; i++) {
        char name[64];
        sprintf(name, "%s/%s", folder, pf_names_at(&names, i));
        make_tar(name, NAMES("a.jpg"));
    }
    int64_t count = (int64_t)names.count;
    pf_names_free(&names);
    cr_assert_eq(chdir(test_path(".")), 0);
    return count;
}

static void expect_count(const char *path, const pinfeed_source_options *options, int64_t count)
{
    pinfeed_source *source = open_tars(path, options);
    cr_expect_eq(source->count, count, "%s has %d", path, (int)source->count);
    cr_expect_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

Test(series, several_splits_or_a_gap_are_an_error_that_says_what_to_open)
{
    static const struct {
        const char *shards, *cause, *remedy;
        int64_t count;
    } cases[] = {
        {"{train-{00..02},val-00}.tar", "train-00.tar and val-00.tar", "a/train-*.tar", 3},
        {"in1k-{test-0,train-{0,1}}.tar", "different parts", "b/in1k-train-*.tar", 2},
        {"{test,val}.tar", "different parts", "c/val.tar", 1},
        {"{s-{0,1},val-0}.tar", "different parts", "d/s-*.tar", 2},
        {"{images,masks}-{0,1}.tar", "different parts", "e/images-*.tar", 2},
        {"s-{8,9,11}.tar", "from 8 to 11, but 10 is missing", "f/s-{8..9}.tar", 2},
        {"{a-0,b-{000,001,003}}.tar", "but 2 is missing", "g/b-{000..001}.tar", 2},
        {"v2-{019,021}-of-030.tar", "but 20 is missing", "h/v2-{019..019}-of-030.tar", 1},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const char folder[] = {(char)('a' + i), '\0'};
        int64_t all = make_shards(folder, cases[i].shards);
        assert_refused(folder, NULL, cases[i].cause);
        assert_refused(folder, NULL, cases[i].remedy);
        expect_count(cases[i].remedy, NULL, cases[i].count);
        expect_count(folder, OPTIONS(.classes = "own"), all);
    }
    assert_refused("a/*.tar", NULL, "different parts");
    assert_refused("f/s-*.tar", NULL, "10 is missing");
    expect_count("a/{train-00,val-00}.tar", NULL, 2);
    assert_refused("a/test-*.tar", NULL, "no tar has such a name");
    assert_refused("*/train-00.tar", NULL, "* stands only in a file's name");

    make_shards("last", "s-{0,1}-of-3.tar");
    assert_refused("last", NULL, "only 2 of the 3 shards");
    expect_count("last/s-{0,1}-of-3.tar", NULL, 2);
}

Test(series, other_folders_of_shards_are_one_set)
{
    static const char *const cases[] = {
        "s-{1..11}.tar",  "w{0,1}-{0..2}.tar", "s-{0,500,1000}.tar",  "{cats,dogs}.tar",
        "val-{0..2}.tar", "s-{0..2}-of-3.tar", "{extra,train}-0.tar",
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const char folder[] = {(char)('a' + i), '\0'};
        expect_count(folder, NULL, make_shards(folder, cases[i]));
    }
}
