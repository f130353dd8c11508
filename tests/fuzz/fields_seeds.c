#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/base/size.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char *const texts[] = {
        "1\n-2.5e3\nNA\ntrue",
        "[[1, 2], [3, 4]]\n[(5 6) (7 nan)]",
        "a|b\n\nc, d; e\r\n0 3",
        "['a', \"\\u00e9\\ud83d\\udc08\", 'it\\'s']\n{'b' 'c'}",
        "{\"a\": {\"b\": [1, 2.5], \"c\": NaN}, \"d\": \"\\u0000\\udc00\"}",
        "\xef\xbb\xbf{\"a.b\": \"caf\xc3\xa9\", \"a\": null}",
    };
    for (size_t n = 0; n < PF_COUNT(texts); n++)
        fuzz_write_seed(argv[1], (int)n, test_blob_copy(texts[n], strlen(texts[n])));
    return 0;
}
