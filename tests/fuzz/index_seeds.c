/* Writes one seed of each kind that index_fuzz.c takes, for the tree that it makes. */
#include <string.h>
#include <unistd.h>

#include "lib/index/writer.h"
#include "tests/support/files.h"
#include "workers/codec/extensions.h"

static const char names[] = "a\0001.jpg\0a/x\0002.jpg\0a/x-y\0003.jpg\0a/x/z\0004.jpg\0"
                            "b\0005.jpg\0\xc3\xa9.png";

static bool write_whole(const pf_listing *listing)
{
    pinfeed_index_summary summary;
    pf_index_samples samples = {.count = listing->files.count, .listing = listing};
    pf_index_writer *writer = pf_index_writer_open("whole", &samples, NULL);
    if (!writer)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < listing->files.count; i++)
        ok = pf_index_writer_add(writer, &(pf_index_entry){.table = (uint8_t *)names, i}, NULL);
    ok = ok && pf_index_writer_commit(writer, &summary, NULL);
    pf_index_writer_close(writer);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 2 || chdir(argv[1]) != 0)
        return 2;
    test_write("names", names, sizeof names);

    pf_listing listing = {0};
    bool ok = true;
    for (const char *name = names; ok && name < names + sizeof names; name += strlen(name) + 1)
        ok = pf_name_is_image(name) ? pf_listing_add_file(&listing, name, NULL)
                                    : pf_listing_add_folder(&listing, name, 0, NULL);
    ok = ok && write_whole(&listing);
    pf_listing_free(&listing);
    return !ok;
}
