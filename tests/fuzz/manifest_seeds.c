#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/base/size.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char *const manifests[] = {
        "Title,\r\n,\r\npath,label\r\n\".\\a\\b.jpg\",\"c \"\"t\"\"\"\r\ncaf\xe9.png,dog\r\n",
        "\xef\xbb\xbfsep=;\npath;u;v\na.jpg;1.234,5;NA\nb.jpg;,5;2\n",
        "# comment\n1/a b.jpg 1\n10/c.jpg 10\n",
        "a.jpg 0.5 2\nb.jpg 1e3 -1\n",
        "image\tmask\na.jpg\tm/a.png\n",
        "id,label\nk1,007\nk2,true\n",
        "{\"path\": \"a\\u00e9\\ud83d\\udc08.jpg\", \"label\": 3, \"box\": [1, {\"a\": null}]}\n",
        "[{\"file\": \"a\\\\b.jpg\", \"class\": \"cat\"},\n{\"class\": 7, \"file\": \"c.png\"}]",
    };
    for (size_t n = 0; n < PF_COUNT(manifests); n++)
        fuzz_write_seed(argv[1], (int)n, test_blob_copy(manifests[n], strlen(manifests[n])));
    static const char wide[] = "\xff\xfe"
                               "a\0.\0j\0p\0g\0\t\0x\0";
    fuzz_write_seed(argv[1], PF_COUNT(manifests), test_blob_copy(wide, sizeof wide - 1));
    return 0;
}
