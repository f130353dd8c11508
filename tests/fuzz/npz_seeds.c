#include "tests/fuzz/fuzz.h"
#include "tests/support/array_files.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const char *header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }";
    for (int kind = 0; kind < 4; kind++) {
        test_zip_member members[] = {{"x.npy", test_npy(1, header, header, 16)},
                                     {"y.npy", test_npy(2, header, header, 16)},
                                     {0}};
        fuzz_write_seed(argv[1], kind, test_zip(members, kind & 1, kind & 2));
    }
    return 0;
}
