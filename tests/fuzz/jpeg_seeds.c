#include "tests/fuzz/fuzz.h"
#include "tests/support/image_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pf_random random = {0};
    for (int i = 0; i < 100; i++)
        fuzz_write_seed(argv[1], i, test_make_jpeg(test_draw_jpeg_kind(&random, 64), i));
    return 0;
}
