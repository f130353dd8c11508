#include "tests/support/files.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workers/base/image.h"

typedef struct kept_string {
    struct kept_string *next;
    char text[];
} kept_string;

static kept_string *kept_strings;
static char root[PATH_MAX];
static pid_t owner;

static _Noreturn void give_up(const char *what)
{
    perror(what);
    abort();
}

static char *join(const char *folder, const char *name)
{
    size_t size = strlen(folder) + strlen(name) + sizeof "/";
    kept_string *kept = malloc(sizeof *kept + size);
    if (!kept)
        give_up("malloc");
    snprintf(kept->text, size, "%s/%s", folder, name);
    kept->next = kept_strings;
    kept_strings = kept;
    return kept->text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_root(void)
{
    if (getpid() == owner)
        nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_path(const char *format, ...)
{
    if (!owner) {
        const char *temporary = getenv("TMPDIR");
        snprintf(root, sizeof root, "%s/pinfeed-test-XXXXXX", temporary ? temporary : "/tmp");
        if (!mkdtemp(root))
            give_up(root);
        owner = getpid();
        atexit(remove_root);
    }
    char name[PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);

    char *path = join(root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return path;
}

void test_write(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        give_up(path);
}

static test_blob new_blob(size_t size)
{
    test_blob blob = {calloc(size + PF_PADDING, 1), size};
    if (!blob.data)
        give_up("calloc");
    return blob;
}

test_blob test_read(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        give_up(path);
    test_blob blob = new_blob((size_t)status.st_size);
    if (fread(blob.data, 1, blob.size, file) != blob.size)
        give_up(path);
    fclose(file);
    return blob;
}

test_blob test_blob_copy(const void *data, size_t size)
{
    test_blob blob = new_blob(size);
    memcpy(blob.data, data, size);
    return blob;
}

const char *test_data(const char *relative)
{
    const char *folder = getenv("PINFEED_TEST_DATA");
    return folder && *folder ? join(folder, relative) : NULL;
}
