#include <string.h>

#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static const char *const tables[] = {
        "Title\n\ndate,a,c,\r\n2024-01-31,\"1,234.5\",NA,\r\n,,,\r\n1/2/24,-1e-3,true,\r\nEnd",
        "\xef\xbb\xbfsep=;\n;0;1\n0;1.234,5;inf\n1;,5;\n",
        "# comment\n 1.5\t2\n3 4\n",
        "land|2019|2020\nPeru|1 000|#N/A\nChad|2|3\n",
        "day,a,kind\n\"Jan 5, 2024 1:00 PM\",.,#owl\n2024-01-04T10:00:00.5+01:00,'1',a\n",
        "{\"a\": 1, \"b\": NaN, \"date\": \"2024Q1\"}\n{\"date\": \"2023Q4\", \"a\": \"x\"}",
    };
    for (int n = 0; n < 6; n++)
        fuzz_write_seed(argv[1], n, test_blob_copy(tables[n], strlen(tables[n])));
    fuzz_write_seed(argv[1], 6,
                    test_blob_copy("\xff\xfe"
                                   "1\0\t\0"
                                   "2\0",
                                   8));
    return 0;
}
