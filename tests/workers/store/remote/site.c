#include "tests/workers/store/remote/site.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/array_files.h"
#include "tests/support/photos.h"
#include "tests/support/tar_files.h"

test_server *server;
pinfeed_error failure;

static char names[PHOTOS][64]; /* within `site` */

const char *save_text(const char *name, const char *text)
{
    const char *path = test_path("%s", name);
    test_write(path, text, strlen(text));
    return path;
}

const char *save_manifest(const char *name, const char *before, const char *after)
{
    const char *path = test_path("%s", name);
    FILE *file = fopen(path, "w");
    fputs("path,label\n", file);
    for (int i = 0; i < PHOTOS; i++)
        fprintf(file, "%s%s%s,%d\n", before, names[i], after, i * CLASSES / PHOTOS);
    fclose(file);
    return path;
}

static void make_forms(void)
{
    pinfeed_source *folder = must_open_folder(test_folder("site/photos", PHOTOS, CLASSES, 30, 50));
    test_tar tars[CLASSES] = {0};
    test_zip_member members[PHOTOS + 1] = {0};
    for (int i = 0; i < PHOTOS; i++) {
        char path[PATH_MAX], member[32];
        pinfeed_source_sample_path(folder, i, path, sizeof path);
        snprintf(names[i], sizeof *names, "%.63s", strstr(path, "site/photos/") + strlen("site/"));
        members[i] = (test_zip_member){names[i], test_read(path)};
        int label = i * CLASSES / PHOTOS;
        snprintf(member, sizeof member, "%03d%s", i, strrchr(path, '.'));
        test_tar_add(&tars[label], '0', member, members[i].contents.data, members[i].contents.size);
        snprintf(member, sizeof member, "%03d.cls", i);
        test_tar_add(&tars[label], '0', member, &"012"[label], 1);
    }
    pinfeed_source_close(folder);
    for (int i = 0; i < CLASSES; i++) {
        char name[48];
        snprintf(name, sizeof name, "site/shards/part-%d.tar", i);
        test_tar_save(&tars[i], name);
    }
    test_blob zip = test_zip(members, true, false);
    test_write(test_path("site/photos.zip"), zip.data, zip.size);
    free(zip.data);
    save_manifest("site/list.csv", "", "");
}

void site_start(void)
{
    make_forms();
    server = test_server_start(test_path("site"));
    test_isolate_network(server);
    unsetenv("PINFEED_RETRY_SECONDS");
}

void site_stop(void)
{
    test_server_stop(server);
}

pinfeed_source *must_open_path(const char *path, const pinfeed_source_options *options)
{
    pinfeed_source *source = pinfeed_source_open(path, options, &failure);
    cr_assert(source, "%s", failure.message);
    return source;
}

uint64_t digest_of(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_loader *loader = must_open(source, config);
    uint64_t digest = digest_epoch(loader);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return digest;
}

uint64_t digest_of_folder(const pinfeed_config *config)
{
    return digest_of(must_open_folder(test_path("site/photos")), config);
}

pinfeed_status read_on(pinfeed_loader *loader)
{
    for (pinfeed_batch *batch; pinfeed_next(loader, NULL, &batch, &failure) == PINFEED_OK;)
        pinfeed_release(batch, NULL);
    return failure.status;
}

void expect_failure(const char *path, const pinfeed_source_options *options,
                    const pinfeed_config *config, const char *words)
{
    pinfeed_source *source = pinfeed_source_open(path, options, &failure);
    pinfeed_loader *loader = source ? pinfeed_open(source, config, &failure) : NULL;
    if (loader)
        read_on(loader);
    cr_expect(failure.status < 0 && strstr(failure.message, words), "%s: no \"%s\" in: %s", path,
              words, failure.message);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
