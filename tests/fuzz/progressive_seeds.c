#include "tests/fuzz/fuzz.h"
#include "tests/support/progressive.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    for (int seed = 0; seed < 200; seed++)
        fuzz_write_seed(argv[1], seed, test_draw_progressive(seed, seed % 4 ? 30 : 90));
    return 0;
}
