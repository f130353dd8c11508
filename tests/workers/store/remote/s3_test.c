/* S3's settings, URLs, signatures and listings. Only the last test makes requests; tests/remote has
 * a real server. */
#include "workers/store/remote/s3/s3.h"

#include <stdlib.h>

#include "tests/workers/store/remote/site.h"
#include "workers/base/size.h"
#include "workers/store/remote/s3/page.h"
#include "workers/store/remote/sha256.h"

static pf_account account;
static char url[PF_URL_SIZE];

static void forget_settings(void)
{
    test_isolate_network(NULL);
    unsetenv("AWS_ENDPOINT_URL");
}

TestSuite(s3, .init = forget_settings, .timeout = 300);

static const char *url_of(const char *path)
{
    cr_assert(pf_account_read(&account, &failure) &&
                  pf_s3_object_url(&account, path, url, &failure),
              "%s", failure.message);
    return url;
}

Test(s3, digests_are_those_of_the_standards)
{
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    cr_expect_str_eq(pf_sha256_in_hex(pf_sha256_of(two_blocks, strlen(two_blocks))).text,
                     "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    uint8_t key[131];
    memset(key, 0xaa, sizeof key);
    const char *text = "Test Using Larger Than Block-Size Key - Hash Key First";
    cr_expect_str_eq(pf_sha256_in_hex(pf_hmac_sha256(key, sizeof key, text)).text,
                     "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

/* The example of a listing in Amazon's description of the signature, with its made-up keys. */
Test(s3, the_signature_is_amazons)
{
    account = (pf_account){"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                           .region = "us-east-1"};
    pf_s3_headers headers;
    pf_s3_sign(&account, "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J", 1369353600,
               &headers);
    cr_expect(strstr(headers.authorization,
                     "=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

Test(s3, a_key_has_its_url)
{
    cr_expect_str_eq(url_of("s3://data/a b+\xc3\xa9?.jpg"),
                     "https://data.s3.us-east-1.amazonaws.com/a%20b%2B%C3%A9%3F.jpg");
    setenv("AWS_DEFAULT_REGION", "cn-north-1", true);
    cr_expect_str_eq(url_of("s3://my.data/a"), "https://s3.cn-north-1.amazonaws.com.cn/my.data/a");
    setenv("AWS_ENDPOINT_URL", "http://store:9000/", true);
    cr_expect_str_eq(url_of("s3://data/a/../../../b/./c"), "http://store:9000/data/b/c");
    cr_assert(pf_s3_listing_url(&account, "s3://data/a b", "x+/=", 5, url, &failure));
    cr_expect_str_eq(url, "http://store:9000/data?continuation-token=x%2B%2F%3D&delimiter=%2F&"
                          "encoding-type=url&list-type=2&max-keys=5&prefix=a%20b%2F");
    const char *bad[] = {"s3://", "s3://../a", "s3://host:1/a", "s3://key:secret@data/a",
                         "s3://a?/b"};
    for (size_t i = 0; i < PF_COUNT(bad); i++)
        cr_expect_not(pf_s3_object_url(&account, bad[i], url, &failure), "%s", bad[i]);
}

static void save_profiles(void)
{
    setenv("HOME", test_path("home"), true);
    unsetenv("AWS_SHARED_CREDENTIALS_FILE");
    unsetenv("AWS_CONFIG_FILE");
    save_text("home/.aws/credentials",
              "\xef\xbb\xbf[default]\r\naws_access_key_id=usual\r\n"
              "# aws_secret_access_key = old\r\n"
              "AWS_SECRET_ACCESS_KEY = a/b+c= \r\n"
              "[lab]\n  aws_access_key_id = lab\n  aws_secret_access_key: x");
    save_text("home/.aws/config", "[services own]\ns3 =\n  endpoint_url = http://own\n"
                                  "sqs =\n  endpoint_url = http://wrong\n"
                                  "[default]\nregion = eu-west-1\naws_session_token = stale\n"
                                  "[profile lab]\ns3 =\n  addressing_style = virtual\n"
                                  "services = own\nendpoint_url = http://general\n"
                                  "[profile sso]\nsso_session = work\n");
}

Test(s3, variables_come_before_the_profile)
{
    save_profiles();
    cr_expect_str_eq(url_of("s3://data/a"), "https://data.s3.eu-west-1.amazonaws.com/a");
    cr_expect(!strcmp(account.key_id, "usual") && !strcmp(account.secret, "a/b+c=") &&
              !*account.token);
    setenv("AWS_PROFILE", "lab", true);
    cr_expect_str_eq(url_of("s3://data/a"), "http://data.own/a");
    cr_expect(!strcmp(account.key_id, "lab") && !strcmp(account.secret, "x"));
    setenv("AWS_ACCESS_KEY_ID", "mine\n", true);
    setenv("AWS_SECRET_ACCESS_KEY", "y", true);
    setenv("AWS_ENDPOINT_URL", "http://any", true);
    setenv("AWS_ENDPOINT_URL_S3", "http://mine", true);
    cr_expect_str_eq(url_of("s3://data/a"), "http://data.mine/a");
    cr_expect(!strcmp(account.key_id, "mine") && !strcmp(account.secret, "y"));
}

Test(s3, a_profile_is_read_as_people_type_it)
{
    const char *text = "[default]\raws_access_key_id = key  # mine\r"
                       "aws_secret_access_key =\xc2\xa0s#1\rregion = \"eu-west-1\"\r";
    setenv("AWS_SHARED_CREDENTIALS_FILE", save_text("typed", text), true);
    cr_assert(pf_account_read(&account, &failure), "%s", failure.message);
    cr_expect_str_eq(account.key_id, "key");
    cr_expect_str_eq(account.secret, "s#1");
    cr_expect_str_eq(account.region, "eu-west-1");
}

Test(s3, a_wrong_setting_is_named)
{
    static const char *const cases[][3] = {
        {"AWS_PROFILE", "lap", "AWS_PROFILE is \"lap\""},
        {"AWS_PROFILE", "sso", "export-credentials"},
        {"AWS_ACCESS_KEY_ID", "alone", "half of a key"},
        {"AWS_ACCESS_KEY_ID", "a\r\nHeader: b", "one line"},
        {"AWS_REGION", "example.org/", "is no region"},
        {"AWS_ENDPOINT_URL", "store:9000", "must start with http"},
    };
    save_profiles();
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        setenv(cases[i][0], cases[i][1], true);
        cr_expect_not(pf_account_read(&account, &failure));
        expect_error(&failure, PINFEED_ERROR_USAGE, cases[i][2]);
        unsetenv(cases[i][0]);
    }
    setenv("AWS_PROFILE", "sso", true);
    setenv("AWS_ACCESS_KEY_ID", "exported", true);
    setenv("AWS_SECRET_ACCESS_KEY", "too", true);
    cr_expect(pf_account_read(&account, &failure), "%s", failure.message);
}

static bool parses(const char *xml, const char *first, const char *token)
{
    pf_page page = {0};
    bool ok = pf_page_parse(&page, xml, strlen(xml), &failure);
    cr_expect(!ok || (page.keys.count == 2 && strcmp(pf_names_at(&page.keys, 0), first) == 0 &&
                      strcmp(page.token, token) == 0),
              "%s", xml);
    pf_names_free(&page.keys);
    return ok;
}

Test(s3, a_page_is_decoded_only_if_it_says_so)
{
#define PAGE(rest)                                                                                 \
    "<ListBucketResult><Prefix>p/</Prefix><Contents><Key>p/a+%2B&amp;</Key></Contents>"            \
    "<CommonPrefixes><Prefix>p/d/</Prefix></CommonPrefixes>" rest "</ListBucketResult>"
    cr_expect(parses(PAGE(""), "p/a+%2B&", ""));
    cr_expect(parses(PAGE("<EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
                          "<NextContinuationToken>t+%41</NextContinuationToken>"),
                     "p/a +&", "t+%41"));
    cr_expect_not(parses(PAGE("<IsTruncated>true</IsTruncated>"), "", ""), "keys would be lost");
    cr_expect_not(parses("<ListBucketResult><Contents><Key>a", "", ""));
    cr_expect_not(parses("<html></html>", "", ""));
    cr_expect_not(parses("<!DOCTYPE a [<!ENTITY b 'c'>]>" PAGE(""), "", ""));
    expect_error(&failure, PINFEED_ERROR_DATA, "AWS_ENDPOINT_URL");
}

static const char *name_the_region(test_server *self, const char *request)
{
    (void)self;
    return strstr(request, "/eu-west-3/s3/")
               ? NULL
               : "HTTP/1.1 301 No\r\nx-amz-bucket-region: eu-west-3\r\nContent-Length: 0\r\n\r\n";
}

Test(s3, a_bucket_elsewhere_tells_its_region, .init = site_start, .fini = site_stop)
{
    server->hook = name_the_region;
    setenv("AWS_ACCESS_KEY_ID", "key", true);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", true);
    expect_failure("s3://shards/part-0.tar", NULL, SHUFFLED(), "set AWS_REGION to eu-west-3");
    setenv("AWS_REGION", "eu-west-3", true);
    pinfeed_source_close(must_open_path("s3://shards/part-0.tar", NULL));
}
