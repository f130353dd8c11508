/* Shards, a tree and long names, in each format; and two patterns. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/tar_files.h"
#include "workers/base/size.h"

#define LONG "a-name-that-is-long-enough-to-need-a-prefix-or-a-header-of-its-own"

int main(int argc, char **argv)
{
    static const char *const archives[][7] = {
        {"a.jpg=A", "a.cls=1", "a.m.png", "b.x.jpg>a.jpg", "b.y.cls>a.cls"},
        {"p/k.a.jpg", "p/k.b.png", "p/k.json={}", "q/k.a.jpg", "q/k.class=2", "q/k.cls2=3"},
        {"./t/", "./t/b/2.jpg", "./t/a/x/1.png", "./t/c/", "./t/l@b", "./t/3.jpg"},
        {LONG "/" LONG ".jpg", "b/c.jpg>" LONG "/" LONG ".jpg"},
    };
    if (argc != 2)
        return 2;
    int number = 0;
    for (test_tar tar = {0}; tar.format < TEST_TAR_FORMATS; tar.format++) {
        for (size_t i = 0; i < PF_COUNT(archives); i++) {
            test_tar_add_all(&tar, archives[i]);
            fuzz_write_seed(argv[1], number++, test_tar_finish(&tar));
        }
    }
    fuzz_write_seed(argv[1], number++, test_blob_copy("{08..11}x", 9));
    fuzz_write_seed(argv[1], number, test_blob_copy("{a,{b,}}", 8));
    return 0;
}
