#include "tests/fuzz/fuzz.h"
#include "tests/support/array_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const char *data = "twenty-four bytes of data";
    fuzz_write_seed(argv[1], 0, test_idx(0x08, 3, (uint32_t[]){2, 3, 4}, data, 24));
    fuzz_write_seed(argv[1], 1, test_idx(0x0d, 2, (uint32_t[]){3, 2}, data, 24));
    fuzz_write_seed(argv[1], 2, test_gzip(test_idx(0x0b, 1, (uint32_t[]){12}, data, 24)));
    return 0;
}
