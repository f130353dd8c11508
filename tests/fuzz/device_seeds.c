#include "tests/fuzz/fuzz.h"
#include "tests/support/baseline.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pf_random random = {0};
    for (int i = 0; i < 160; i++) {
        test_jpeg_kind kind = test_draw_ordinary(&random, i % 3 ? 48 : 110);
        kind.orientation = i % 9;
        fuzz_write_seed(argv[1], i, test_make_jpeg(kind, i));
    }
    return 0;
}
