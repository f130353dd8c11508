#include "tests/fuzz/fuzz.h"
#include "tests/support/baseline.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pf_random random = {0};
    for (int i = 0; i < 120; i++)
        fuzz_write_seed(argv[1], i,
                        test_make_jpeg(test_draw_ordinary(&random, i % 4 ? 40 : 100), i));
    /* Enough MCUs for the scouts to make a second trip. */
    fuzz_write_seed(
        argv[1], 120,
        test_make_jpeg((test_jpeg_kind){560, 500, TEST_GREY, .quality = 1, .optimised = true}, 0));
    return 0;
}
