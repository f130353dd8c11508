#include "tests/lib/source/tar/tars.h"

#include <limits.h>
#include <stdio.h>

test_tar_format tar_format;

const char *make_tar(const char *name, const char *const *members)
{
    test_tar tar = {tar_format};
    test_tar_add_all(&tar, members);
    return test_tar_save(&tar, name);
}

pinfeed_source *open_tars(const char *path, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

void assert_holds(pinfeed_source *source, const char *expected)
{
    static char text[16 << 10];
    char *end = text;
    for (int64_t i = 0; i < source->count; i++) {
        end += source->ops->name(source, i, end, PATH_MAX);
        *end++ = '=';
        size_t size = 100;
        cr_assert_eq(pinfeed_source_read_file(source, i, end, &size, NULL), PINFEED_OK);
        end += size;
        end += sprintf(end, ":%d ", (int)pinfeed_source_sample_label(source, i));
    }
    end[-1] = '\0';
    cr_assert_str_eq(text, expected, "got %s", text);
    pinfeed_source_close(source);
}

void assert_gives(const char *const *members, const char *expected)
{
    assert_holds(open_tars(make_tar("a.tar", members), NULL), expected);
}

void assert_refused(const char *path, const pinfeed_source_options *options, const char *cause)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(path, options, &err), "not refused: %s", cause);
    assert_mentions(err.message, cause);
    assert_mentions(err.message, ".tar");
    cr_assert_null(pinfeed_source_open(path, options, NULL));
}

void assert_members_refused(const char *const *members, const char *cause)
{
    assert_refused(make_tar("a.tar", members), NULL, cause);
}
