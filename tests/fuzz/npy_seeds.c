#include "tests/fuzz/fuzz.h"
#include "tests/support/array_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char *const headers[] = {
        "{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }",
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 2), }",
        "{'shape': (2L, 4L, 3L), 'descr': '|u1', 'fortran_order': False}",
    };
    for (int n = 0; n < 3; n++)
        fuzz_write_seed(argv[1], n, test_npy(n + 1, headers[n], headers[0], 24));
    return 0;
}
