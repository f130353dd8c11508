#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    static const char little[] = "Exif\0\0II*\0\10\0\0\0\2\0"
                                 "\0\1\3\0\1\0\0\0\100\0\0\0"
                                 "\22\1\3\0\1\0\0\0\6\0\0\0";
    static const char big[] = "MM\0*\0\0\0\10\0\1"
                              "\1\22\0\4\0\0\0\1\0\0\0\3";
    if (argc != 2)
        return 2;
    fuzz_write_seed(argv[1], 0, test_blob_copy(little, sizeof little - 1));
    fuzz_write_seed(argv[1], 1, test_blob_copy(big, sizeof big - 1));
    return 0;
}
