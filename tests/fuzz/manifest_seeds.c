#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/base/size.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char *const manifests[] = {
        "Title,\r\n,\r\npath,label\r\n\".\\a\\b.jpg\",\"c \"\"t\"\"\"\r\ncafé.png,dog\r\n",
        "\xef\xbb\xbfsep=;\npath;u;v\na.jpg;1.234,5;NA\nb.jpg;,5;2\n",
        "# comment\n1/a b.jpg 1\n10/c.jpg 10\n",
        "a.jpg 0.5 2\nb.jpg 1e3 -1\n",
        "2\nRound Red\n/a/b.jpg -1  1\n/c.jpg  1 -1\n",
        "#notes here\n1 x/a.jpg train\n2 y/b.jpg test\n",
        "// note\n{\"path\": \"\\udce9.jpg\", \"w\": -Infinity, \"label\": NaN,},\n",
        "image\tmask\na.jpg\tm/a.png\n",
        "id,label\nk1,007\nk2,true\n",
        "{\"path\": \"a\\u00e9\\ud83d\\udc08.jpg\", \"label\": 3, \"box\": [1, {\"a\": null}]}\n",
        "[{\"file\": \"a\\\\b.jpg\", \"class\": \"cat\"},\n{\"class\": 7, \"file\": \"c.png\"}]",
    };
    for (size_t n = 0; n < PF_COUNT(manifests); n++)
        fuzz_write_seed(argv[1], (int)n, test_blob_copy(manifests[n], strlen(manifests[n])));
    return 0;
}
