#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/base/size.h"

int main(int argc, char **argv)
{
    static const char *const seeds[] = {
        "HTTP/1.1 206 Yes\r\nContent-Range: bytes 0-9/10\r\nETag: W/\"a\"\r\n\n0123456789",
        "HTTP/1.1 200 Yes\r\nContent-Length: 20\r\nLast-Modified: a\r\n\n01234567890123456789",
        "HTTP/1.1 400 No\r\nx-amz-bucket-region: a\r\nRetry-After: 1\r\n\n<Code>Bad</Code>",
        ("<ListBucketResult><Contents><Key>a+%41</Key></Contents><IsTruncated>true</IsTruncated>"
         "<EncodingType>url</EncodingType><NextContinuationToken>t</NextContinuationToken>"
         "</ListBucketResult>"),
        "\"https://me:p/w@host:1/a b?q#f\": s3://k:s@b/c, http://[::1]?",
    };
    for (size_t i = 0; argc == 2 && i < PF_COUNT(seeds); i++)
        fuzz_write_seed(argv[1], (int)i, test_blob_copy(seeds[i], strlen(seeds[i])));
    return argc == 2 ? 0 : 2;
}
