#include "tests/fuzz/fuzz.h"
#include "tests/support/array_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const char text[] = "one and one and one";
    for (int kind = 0; kind < 4; kind++) {
        test_zip_member members[] = {{"top/a/", test_blob_copy(text, 0)},
                                     {"top/a/1", test_blob_copy(text, sizeof text)},
                                     {"top\\\x82/../2", test_blob_copy(text, 3)},
                                     {0}};
        fuzz_write_seed(argv[1], kind, test_zip(members, kind & 1, kind & 2));
    }
    return 0;
}
