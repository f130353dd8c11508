#include "tests/fuzz/annotations.h"

int main(int argc, char **argv)
{
    static const char *const files[] = {
        "0 0.5 0.5 0.2 0.2\r\n# note\n1.0 0,5 0,5 0 1e-1 0.9\n",
        "2 0.5 0.5 0.2 0.2 0.4 0.4 2\n2, .1, .1, .9, .1, .9, .9, .1, .9 # a polygon",
        "path: x\nnames:\n  1: dog\n  0: 'cat'\nkpt_shape: [2, 3]\n",
        "names: &a [cat, \"dog\"]\nother: {names: *a}\n",
        NULL,
    };
    return fuzz_write_texts(argc, argv, files);
}
