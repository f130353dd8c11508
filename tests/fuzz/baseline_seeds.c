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
    return 0;
}
