#include "tests/lib/source/trees.h"

#include <limits.h>
#include <unistd.h>

#include "lib/source/runs.h"

const char *make_tree(const char *root, const char *const *names)
{
    for (; *names; names++) {
        int length = (int)strcspn(*names, ">");
        const char *path = test_path("%s/%.*s", root, length, *names);
        if ((*names)[length])
            cr_assert_eq(symlink(*names + length + 1, path), 0);
        else if ((*names)[length - 1] != '/')
            test_write(path, "", 0);
    }
    return test_path("%s", root);
}

pinfeed_source *open_tree(const char *path, const char *index)
{
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .index_file = index,
                                      .allow_empty_classes = true};
    pinfeed_source *source = pinfeed_source_folder(path, &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

void assert_samples(const pinfeed_source *source, const char *const *paths)
{
    int64_t index = 0;
    for (; paths[index]; index++) {
        char path[PATH_MAX];
        cr_assert_lt(index, source->count, "no %s", paths[index]);
        pf_source_name(source, index, path, sizeof path);
        char *relative = path;
        cr_assert_str_eq(relative, paths[index], "%s for %s", relative, paths[index]);

        int64_t label = -1;
        const pf_column columns[] = {{0}, {(uint8_t *)&label, sizeof label, PINFEED_I64}};
        cr_assert(pf_source_fill(source, &(pf_run){columns, .count = 1, &index}, NULL));
        cr_assert_eq(pinfeed_source_sample_label(source, index), label);
        if (strchr(relative, '/'))
            cr_assert_str_eq(pinfeed_source_class_name(source, label), strsep(&relative, "/"));
        else
            cr_assert_eq(label, -1);
    }
    cr_assert_eq(pinfeed_source_count(source), index);
}

void assert_not_opened(const char *path, const pinfeed_source_options *options,
                       pinfeed_status status, const char *cause)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_folder(path, options, &err));
    cr_assert_eq(err.status, status, "%s", err.message);
    assert_mentions(err.message, path);
    assert_mentions(err.message, cause);
    cr_assert_null(pinfeed_source_folder(path, options, NULL));
}

void let_times_settle(void)
{
    usleep(150 * 1000);
}
