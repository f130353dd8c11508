#include "tests/fuzz/fuzz.h"
#include "tests/support/raster_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
#ifdef HAVE_LIBAVIF
    for (int i = 0; i < 100; i++)
        fuzz_write_seed(argv[1], i, test_make_avif(i, NULL));
#endif
    return 0;
}
