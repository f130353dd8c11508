#include "tests/fuzz/fuzz.h"
#include "tests/support/tiff_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
#ifdef HAVE_LIBTIFF
    for (int i = 0; i < 100; i++)
        fuzz_write_seed(argv[1], i,
                        i % 2 ? test_make_tiff(i, NULL)
                              : test_make_banded_tiff(test_draw_banded_kind(i)));
#endif
    return 0;
}
