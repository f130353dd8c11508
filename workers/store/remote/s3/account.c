#include "workers/store/remote/s3/account.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/base/url.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define INTO(member) (member), sizeof(member)

enum { LONGEST_NAME = 256 };

typedef struct search {
    pf_account *account;
    const char *profile;
    bool has_profile, has_keys;
    char services[LONGEST_NAME]; /* the section that has the profile's endpoints */
    char s3_endpoint[sizeof((pf_account *)0)->endpoint];
    char provider[LONGEST_NAME]; /* a setting by which the AWS tools would fetch the keys */
    pinfeed_error *err;
} search;

/* One line of a file, trimmed. An indented one may belong to a `parent` that has no value. */
typedef struct setting {
    const char *section, *parent, *name, *value;
} setting;

typedef bool setting_fn(search *self, const setting *line);

/* The first value that is not empty counts. It may end up in a header. */
static bool take(search *self, const char *name, const char *value, char *out, size_t size)
{
    if (*out || !value)
        return true;
    value += strspn(value, BLANKS);
    size_t length = strlen(value);
    while (length > 0 && strchr(BLANKS, value[length - 1]))
        length--;
    if (length >= size || strcspn(value, "\r\n") < length)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "%s must be one line of fewer than %zu bytes; correct it", name, size);
    *(char *)mempcpy(out, value, length) = '\0';
    return true;
}

static bool take_variable(search *self, const char *name, char *out, size_t size)
{
    return take(self, name, getenv(name), out, size);
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* ---- The files ---- */

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

/* Without a comment after it, quotes, or the spaces that come along from a web page. */
static char *bare_value(char *text)
{
    for (char *at = text; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    for (char *at = text; *at && at[1]; at++) {
        if (strchr(BLANKS, *at) && strchr("#;", at[1]))
            at[1] = '\0';
    }
    text = trim(text);
    size_t length = strlen(text);
    bool is_quoted = length >= 2 && strchr("\"'", *text) && text[length - 1] == *text;
    text[length - is_quoted] = '\0';
    return text + is_quoted;
}

static bool read_lines(search *self, FILE *file, setting_fn *use)
{
    char section[LONGEST_NAME] = "", parent[LONGEST_NAME] = "", *text = NULL;
    size_t capacity = 0, parent_indent = 0;
    bool ok = true;
    char *rest = getdelim(&text, &capacity, '\0', file) > 0 ? text : NULL;
    for (char *line; ok && (line = strsep(&rest, "\r\n"));) {
        size_t indent = strspn(line, " \t");
        line = trim(strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? line + 3 : line);
        char *sign = line + strcspn(line, "=:");
        if (*line == '[') {
            *strchrnul(line, ']') = *parent = '\0';
            snprintf(section, sizeof section, "%s", trim(line + 1));
            ok = use(self, &(setting){section, "", "", ""});
        } else if (*sign && *line != '#' && *line != ';') {
            *sign = '\0';
            if (indent <= parent_indent)
                *parent = '\0';
            setting found = {section, parent, trim(line), bare_value(sign + 1)};
            ok = use(self, &found);
            if (!*found.value && !*parent) {
                snprintf(parent, sizeof parent, "%s", found.name);
                parent_indent = indent;
            }
        }
    }
    free(text);
    return ok;
}

static bool read_file(search *self, const char *variable, const char *usual, setting_fn *use)
{
    char path[PATH_MAX];
    const char *given = variable_or(variable, usual);
    bool is_at_home = strncmp(given, "~/", 2) == 0;
    snprintf(path, sizeof path, "%s%s", is_at_home ? variable_or("HOME", "") : "",
             given + is_at_home);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR ||
               pf_fail_errno(self->err, errno, "%s: cannot open", path);
    bool ok = read_lines(self, file, use) || pf_fail_in(self->err, "%s", path);
    fclose(file);
    return ok;
}

/* Whether the section is [kind name]; the name may be in quotes. */
static bool is_section(const char *section, const char *kind, const char *name)
{
    size_t length = strlen(kind);
    if (strncmp(section, kind, length) != 0 || !strchr(" \t", section[length]))
        return false;
    section += length + strspn(section + length, " \t\"'");
    return strcspn(section, "\"'") == strlen(name) && strncmp(section, name, strlen(name)) == 0;
}

static bool use_in_profile(search *self, const setting *line)
{
    static const char *const providers[] = {"role_arn", "credential_process", "sso_session",
                                            "sso_start_url", "login_session"};
    pf_account *account = self->account;
    const struct {
        const char *parent, *name;
        char *out;
        size_t size;
        bool is_key;
    } wanted[] = {
        {"", "aws_access_key_id", INTO(account->key_id), true},
        {"", "aws_secret_access_key", INTO(account->secret), true},
        {"", "aws_session_token", INTO(account->token), true},
        {"", "region", INTO(account->region)},
        {"", "endpoint_url", INTO(account->endpoint)},
        {"", "ca_bundle", INTO(account->ca_bundle)},
        {"", "services", INTO(self->services)},
        {"s3", "endpoint_url", INTO(self->s3_endpoint)},
        {"s3", "addressing_style", INTO(account->addressing)},
    };
    self->has_profile = true;
    for (size_t i = 0; i < PF_COUNT(providers); i++) {
        if (strcasecmp(line->name, providers[i]) == 0)
            return take(self, line->name, providers[i], INTO(self->provider));
    }
    for (size_t i = 0; i < PF_COUNT(wanted); i++) {
        if (strcmp(line->parent, wanted[i].parent) == 0 &&
            strcasecmp(line->name, wanted[i].name) == 0 && !(wanted[i].is_key && self->has_keys))
            return take(self, line->name, line->value, wanted[i].out, wanted[i].size);
    }
    return true;
}

static bool use_in_credentials(search *self, const setting *line)
{
    return strcmp(line->section, self->profile) != 0 || use_in_profile(self, line);
}

static bool use_in_config(search *self, const setting *line)
{
    bool is_ours = is_section(line->section, "profile", self->profile) ||
                   (strcmp(line->section, "default") == 0 && strcmp(self->profile, "default") == 0);
    return !is_ours || use_in_profile(self, line);
}

static bool use_in_services(search *self, const setting *line)
{
    bool is_wanted = is_section(line->section, "services", self->services) &&
                     strcmp(line->parent, "s3") == 0 && strcasecmp(line->name, "endpoint_url") == 0;
    return !is_wanted || take(self, line->name, line->value, INTO(self->s3_endpoint));
}

/* ---- The places, in their order ---- */

static bool read_variables(search *self)
{
    pf_account *account = self->account;
    return take_variable(self, "AWS_ACCESS_KEY_ID", INTO(account->key_id)) &&
           take_variable(self, "AWS_SECRET_ACCESS_KEY", INTO(account->secret)) &&
           (!*account->key_id || take_variable(self, "AWS_SESSION_TOKEN", INTO(account->token))) &&
           take_variable(self, "AWS_REGION", INTO(account->region)) &&
           take_variable(self, "AWS_DEFAULT_REGION", INTO(account->region)) &&
           take_variable(self, "AWS_ENDPOINT_URL_S3", INTO(self->s3_endpoint)) &&
           take_variable(self, "AWS_ENDPOINT_URL", INTO(self->s3_endpoint)) &&
           take_variable(self, "AWS_CA_BUNDLE", INTO(account->ca_bundle));
}

/* The three keys all come from one place. */
static bool read_profile(search *self, const char *variable, const char *usual, setting_fn *use)
{
    self->has_keys = *self->account->key_id || *self->account->secret;
    return read_file(self, variable, usual, use);
}

static bool check_keys(const search *self, bool are_from_variables)
{
    const pf_account *account = self->account;
    if (!self->has_profile && strcmp(self->profile, "default") != 0)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "AWS_PROFILE is \"%s\", which neither ~/.aws/credentials nor ~/.aws/config "
                       "has; correct or unset it",
                       self->profile);
    if (!*account->key_id != !*account->secret)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "only half of a key is set; give AWS_ACCESS_KEY_ID and "
                       "AWS_SECRET_ACCESS_KEY together, in the variables or in the profile");
    bool is_unusable = *account->key_id ? strcmp(self->provider, "role_arn") == 0 : *self->provider;
    if (is_unusable && !are_from_variables)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "the AWS profile \"%s\" gets its keys by %s, which pinfeed does not follow; "
                       "first run: eval \"$(aws configure export-credentials --format env)\"",
                       self->profile, self->provider);
    return true;
}

static bool settle_place(search *self)
{
    pf_account *account = self->account;
    if (!*account->region)
        strcpy(account->region, "us-east-1");
    if (account->region[strspn(account->region, "abcdefghijklmnopqrstuvwxyz0123456789-_"
                                                "ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "\"%s\" is no region; set AWS_REGION to one such as eu-west-1",
                       account->region);
    char *endpoint = account->endpoint;
    if (*self->s3_endpoint)
        memcpy(endpoint, self->s3_endpoint, sizeof self->s3_endpoint);
    pf_scheme scheme = pf_scheme_of(endpoint, strlen(endpoint));
    if (*endpoint && scheme != PF_HTTP && scheme != PF_HTTPS)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "S3's endpoint must start with http:// or https://; correct "
                       "AWS_ENDPOINT_URL, or endpoint_url in the profile");
    pf_url_strip(endpoint);
    for (char *end = strchr(endpoint, '\0'); *endpoint && end[-1] == '/' && end[-2] != '/';)
        *--end = '\0';
    return true;
}

bool pf_account_read(pf_account *account, pinfeed_error *err)
{
    memset(account, 0, sizeof *account);
    search self = {account,
                   variable_or("AWS_PROFILE", variable_or("AWS_DEFAULT_PROFILE", "default")),
                   .err = err};
    if (!read_variables(&self))
        return false;
    bool are_from_variables = *account->key_id;
    return read_profile(&self, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials",
                        use_in_credentials) &&
           read_profile(&self, "AWS_CONFIG_FILE", "~/.aws/config", use_in_config) &&
           (!*self.services ||
            read_file(&self, "AWS_CONFIG_FILE", "~/.aws/config", use_in_services)) &&
           check_keys(&self, are_from_variables) && settle_place(&self);
}
