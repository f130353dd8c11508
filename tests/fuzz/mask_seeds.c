#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/image_files.h"
#include "tests/support/raster_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char table[] = "0=0, 1 - 254 = -1\n#800000=2,#00Ff00=3, #ffffff=1, *=255";
    fuzz_write_seed(argv[1], 0, test_blob_copy(table, strlen(table)));
    pf_random random = {0};
    for (int i = 1; i < 120; i += 3) {
        fuzz_write_seed(argv[1], i, test_make_png(test_draw_png_kind(&random, 24), i, NULL));
        fuzz_write_seed(argv[1], i + 1, test_make_bmp(i, NULL));
        fuzz_write_seed(argv[1], i + 2, test_make_pnm(i, NULL));
    }
    return 0;
}
