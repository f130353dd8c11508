#include "tests/fuzz/fuzz.h"
#include "tests/support/image_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pf_random random = {0};
    for (int i = 0; i < 100; i++)
        fuzz_write_seed(argv[1], i, test_make_png(test_draw_png_kind(&random, 24), i, NULL));
    return 0;
}
