/* Each allocation, read and thread start of a whole job fails in turn. The job must then give the
 * right bytes or an error that says why, and leave nothing behind. AddressSanitizer finds leaks. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/source/source.h"
#include "tests/faults/inject.h"
#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/masks.h"
#include "tests/support/photos.h"
#include "tests/support/tar_files.h"
#include "tests/support/web_server.h"
#include "workers/base/random.h"

TestSuite(injected, .timeout = 300);

typedef bool job(uint64_t *digest, pinfeed_error *err);

static const char *folder, *index_file, *manifest, *masked, *other_folder, *table, *tar;

static bool drain(pinfeed_source *source, const pinfeed_config *config, uint64_t *digest,
                  pinfeed_error *err)
{
    pinfeed_loader *loader = source ? pinfeed_open(source, config, err) : NULL;
    pinfeed_source_close(source);
    if (!loader)
        return false;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, err)) == PINFEED_OK) {
        for (int64_t row = 0; row < pinfeed_describe_batch(batch)->count; row++)
            *digest = pf_subkey(*digest, digest_row(batch, row));
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    return status == PINFEED_END;
}

/* The second loader makes the pool grow. */
static bool load_photos(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_config config =
        *CONFIG(.batch_size = 2, .threads = 1, .slots = 2, .cache = 1 << 20, .memory = 16 << 20);
    config.pool = pinfeed_pool_create(err);
    bool ok = config.pool && drain(pinfeed_source_folder(folder, NULL, err), &config, digest, err);
    config.batch_size = config.threads = 3;
    ok = ok && drain(pinfeed_source_folder(folder, NULL, err), &config, digest, err);
    pinfeed_pool_close(config.pool);
    return ok;
}

static bool load_buckets(uint64_t *digest, pinfeed_error *err)
{
    return drain(pinfeed_source_folder(folder, NULL, err),
                 CONFIG(.buckets = "4x8,8x8", .threads = 1, .slots = 1, .memory = 16 << 20), digest,
                 err);
}

static bool index_photos(uint64_t *digest, pinfeed_error *err)
{
    unlink(index_file);
    pinfeed_source *source = pinfeed_source_folder(folder, NULL, err);
    pinfeed_index_options writing = {sizeof writing, .threads = 2};
    bool ok = source && pinfeed_index_write(source, index_file, &writing, NULL, err) == PINFEED_OK;
    pinfeed_source_close(source);
    pinfeed_source_options reading = {sizeof reading, .index_file = index_file};
    return ok && drain(pinfeed_source_folder(folder, &reading, err),
                       CONFIG(.transform = TRAINING_RECIPE, .threads = 1, .slots = 1, .io = "pread",
                              .memory = 16 << 20),
                       digest, err);
}

static bool leave_alone(void *user, const pinfeed_canvas *canvas)
{
    (void)user, (void)canvas;
    return true;
}

/* It has more steps than a recipe first makes room for. */
static bool mix_photos(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_custom_transform own = {sizeof own, "Own", leave_alone};
    return drain(pinfeed_source_folder(folder, NULL, err),
                 CONFIG(.transform = "RandomChoice([Own, Pad(1)]), RandomApply([Own]), "
                                     "CenterCrop(9), RandomChoice([MixUp(), CutMix()])",
                        .custom_transforms = &own, .custom_transform_count = 1, .threads = 1,
                        .slots = 1, .memory = 16 << 20),
                 digest, err);
}

static bool load_masks(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_source_options options = {sizeof options, .masks = masked, .mask_suffix = "_mask",
                                      .mask_map = "0=1, *=0"};
    return drain(pinfeed_source_folder(masked, &options, err),
                 CONFIG(.threads = 1, .slots = 1, .cache = 1 << 20, .memory = 16 << 20), digest,
                 err);
}

/* COCO, a table, Pascal VOC with a training split beside it, and YOLO. */
static bool open_annotations(uint64_t *digest, pinfeed_error *err)
{
    static const char *const paths[] = {"c.json", "t.csv", "val", "labels"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        pinfeed_source_options options = {sizeof options, .boxes = paths[i]};
        pinfeed_source *source = pinfeed_source_folder("images", &options, err);
        if (!source)
            return false;
        *digest = pf_subkey(*digest, pf_source_meaning(source) + (uint64_t)source->class_count);
        pinfeed_source_close(source);
    }
    return true;
}

static bool load_fields(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_source_options options = {
        sizeof options,
        .fields = (const char *[]){"words", "label=words", "tags=words:tags", "n=.json.a.b"},
        .field_count = 4, .pairs = (const char *[]){"to=again"}, .pair_count = 1};
    return drain(pinfeed_source_open(manifest, &options, err),
                 CONFIG(.transform = TRAINING_RECIPE, .threads = 1, .slots = 1, .memory = 16 << 20),
                 digest, err);
}

static bool load_table(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_source_options options = {sizeof options, .window = 2};
    return drain(pinfeed_source_open(table, &options, err), CONFIG(.threads = 1, .slots = 2),
                 digest, err);
}

static bool load_manifest(uint64_t *digest, pinfeed_error *err)
{
    return drain(pinfeed_source_open(manifest, NULL, err),
                 CONFIG(.threads = 1, .slots = 1, .io = "pread", .memory = 16 << 20), digest, err);
}

static bool index_tar(uint64_t *digest, pinfeed_error *err)
{
    unlink(index_file);
    pinfeed_source *source = pinfeed_source_open(tar, NULL, err);
    bool ok = source && pinfeed_index_write(source, index_file, NULL, NULL, err) == PINFEED_OK;
    pinfeed_source_close(source);
    pinfeed_source_options reading = {sizeof reading, .index_file = index_file};
    return ok &&
           drain(pinfeed_source_open(tar, &reading, err),
                 CONFIG(.threads = 1, .slots = 1, .io = "pread", .memory = 16 << 20), digest, err);
}

static bool load_composed(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_source *parts[] = {pinfeed_source_folder(folder, NULL, err), NULL};
    parts[1] = parts[0] ? pinfeed_source_folder(other_folder, NULL, err) : NULL;
    pinfeed_source *both = parts[1] ? pinfeed_source_concat(parts, 2, err) : NULL;
    pinfeed_split_options half = {sizeof half, .end = 0.5, .stratify = true};
    pinfeed_source *share = both ? pinfeed_source_split(both, &half, err) : NULL;
    pinfeed_source *some = share ? pinfeed_source_subset(share, (int64_t[]){3, 0}, 2, err) : NULL;
    pinfeed_source_close(share);
    pinfeed_source_close(both);
    pinfeed_source_close(parts[1]);
    pinfeed_source_close(parts[0]);
    return drain(some, CONFIG(.balance = true, .threads = 1, .slots = 1, .memory = 16 << 20),
                 digest, err);
}

typedef struct findings {
    uint64_t digest;
    pinfeed_error problem;
} findings;

static bool note_file(void *user, const pinfeed_file_report *report)
{
    findings *found = user;
    found->digest = pf_subkey(found->digest, report->checksum + report->sums[0]);
    if (report->cause) {
        found->problem.status = report->status;
        snprintf(found->problem.message, sizeof found->problem.message, "%s", report->cause);
    }
    return true;
}

/* A failed read is a finding about its file. A want of memory is none. */
static bool check_photos(uint64_t *digest, pinfeed_error *err)
{
    findings found = {0};
    pinfeed_check_options options = {sizeof options, note_file, &found, .threads = 2};
    pinfeed_source *source = pinfeed_source_folder(folder, NULL, err);
    bool ok = source && pinfeed_check(source, &options, err) == PINFEED_OK;
    pinfeed_source_close(source);
    *digest = found.digest;
    if (found.problem.status == PINFEED_OK)
        return ok;
    cr_assert(strstr(found.problem.message, "Input/output error"), "%s", found.problem.message);
    *err = found.problem;
    return false;
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *listing = opendir(path);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static void sweep(job *run, fault_kind kind, const char *words)
{
    uint64_t expected = 0;
    pinfeed_error err;
    cr_assert(run(&expected, &err), "%s", err.message);
    int descriptors = count_entries("/proc/self/fd");
    int files = count_entries(test_path("."));
    int failures = 0;
    int number = 0;
    for (bool struck = true; struck;) {
        uint64_t digest = 0;
        err = (pinfeed_error){0};
        fault_arm(kind, ++number);
        bool ok = run(&digest, &err);
        struck = fault_disarm();
        failures += !ok;
        if (ok)
            cr_assert_eq(digest, expected, "call %d", number);
        else
            cr_assert(words && err.status < 0 && strstr(err.message, words), "call %d: %s", number,
                      err.message);
        cr_assert_eq(count_entries("/proc/self/fd"), descriptors, "call %d", number);
        cr_assert_leq(count_entries(test_path(".")), files, "call %d", number);
    }
    cr_expect(number > 1 && (failures > 0) == (words != NULL), "%d calls", number);
}

static void sweep_all(job *run)
{
    static const char rows[] = "day,a,b\n2020-01-01,1,2\n2020-01-02,3,4\n2020-01-03,5,6\n";
    folder = test_folder("photos", 5, 2, 90, 90);
    index_file = test_path("index");
    table = test_path("table.csv");
    test_write(table, rows, strlen(rows));
    sweep(run, FAULT_ALLOCATION, "memory");
    sweep(run, FAULT_READ, "Input/output error");
    sweep(run, FAULT_SHORT_READ, NULL);
    sweep(run, FAULT_THREAD, "cannot start a thread");
}

Test(injected, into_loaders_on_a_pool)
{
    sweep_all(load_photos);
}

Test(injected, into_buckets)
{
    sweep_all(load_buckets);
}

Test(injected, into_writing_and_using_an_index)
{
    sweep_all(index_photos);
}

Test(injected, into_a_recipe_of_groups_that_mixes)
{
    sweep_all(mix_photos);
}

Test(injected, into_masks_beside_their_images)
{
    masked = test_path("masked");
    test_write_mask(test_path("masked/a.pgm"), 20, 20, 256, 0);
    test_write_mask(test_path("masked/a_mask.pgm"), 20, 20, 2, 0);
    sweep_all(load_masks);
}

Test(injected, into_annotations)
{
#define XML(name)                                                                                  \
    "<annotation><object><name>" name "</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax>"  \
    "<ymax>5</ymax></bndbox></object></annotation>"
    static const char *const files[][2] = {
        {"images/a.jpg", ""},
        {"images/b.jpg", ""},
        {"c.json", "{\"images\": [{\"id\": 1, \"file_name\": \"x/a.jpg\"}], \"annotations\": [{"
                   "\"image_id\": 1, \"category_id\": 1, \"bbox\": [1, 1, 5, 5], \"keypoints\": "
                   "[2, 2, 2]}], \"categories\": [{\"id\": 1, \"name\": \"cat\"}]}"},
        {"t.csv", "a.jpg,1,1,5,5,cat\nb.jpg,5,5,1,1,dog\n"},
        {"train/a.xml", XML("ant")},
        {"train/b.xml", XML("cat")},
        {"val/a.xml", XML("cat")},
        {"labels/a.txt", "1 0.5 0.5 0.2 0.2\n"},
        {"data.yaml", "names: {1: dog, 0: cat}"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        test_write(test_path("%s", files[i][0]), files[i][1], strlen(files[i][1]));
    cr_assert_eq(chdir(test_path(".")), 0);
    sweep(open_annotations, FAULT_ALLOCATION, "memory");
    sweep(open_annotations, FAULT_READ, "Input/output error");
}

Test(injected, into_a_tar_and_its_index)
{
    test_tar tree = {TEST_PAX};
    test_blob photo = test_jpeg(40, 40, 1);
    test_tar_add(&tree, '0', "top/a/1.jpg", photo.data, photo.size);
    test_tar_add_all(&tree, (const char *[]){"top/b/", "top/b/2.jpg>top/a/1.jpg", NULL});
    free(photo.data);
    tar = test_tar_save(&tree, "tree.tar");
    sweep_all(index_tar);
}

#ifdef HAVE_LIBCURL
static char site[sizeof((test_server *)0)->url];

static bool load_remote(uint64_t *digest, pinfeed_error *err)
{
    pinfeed_config *config = CONFIG(.threads = 1, .slots = 1, .memory = 24 << 20);
    pinfeed_source_options cached = {sizeof cached, .disk_cache = index_file};
    char url[64];
    snprintf(url, sizeof url, "%s/list.csv", site);
    return drain(pinfeed_source_open(url, &cached, err), config, digest, err) &&
           drain(pinfeed_source_open("s3://bucket/a.tar", NULL, err), config, digest, err);
}

/* The server has a process of its own, where no fault strikes it, and ends with this one. */
Test(injected, into_remote_sources)
{
    test_tar shard = {0};
    test_blob photo = test_jpeg(40, 40, 1);
    test_tar_add(&shard, '0', "a.jpg", photo.data, photo.size);
    test_tar_save(&shard, "bucket/a.tar");
    test_write(test_path("a.jpg"), photo.data, photo.size);
    test_write(test_path("list.csv"), "a.jpg\n", strlen("a.jpg\n"));
    free(photo.data);
    index_file = test_path("cache");

    int ends[2], life[2];
    cr_assert(pipe(ends) == 0 && pipe(life) == 0);
    if (fork() == 0) {
        close(life[1]);
        _exit(write(ends[1], test_server_start(test_path("."))->url, sizeof site) < 0 ||
              read(life[0], site, 1) < 0);
    }
    test_server address;
    cr_assert_eq(read(ends[0], address.url, sizeof site), sizeof site);
    memcpy(site, address.url, sizeof site);
    test_isolate_network(&address);
    sweep(load_remote, FAULT_ALLOCATION, "memory");
}
#endif

Test(injected, into_composed_sources)
{
    other_folder = test_folder("other", 3, 3, 90, 90);
    sweep_all(load_composed);
}

Test(injected, into_a_check)
{
    sweep_all(check_photos);
}

Test(injected, into_an_array_file)
{
    sweep_all(load_table);
}

Test(injected, into_a_manifest)
{
    static const char rows[] = "class000/000000.jpg,dog\nclass000/000001.jpg,cat\n";
    manifest = test_path("photos/list.csv");
    test_write(manifest, rows, strlen(rows));
    sweep_all(load_manifest);
}

Test(injected, into_fields_and_pairs)
{
    static const char rows[] = "path,again,words\nclass000/000000.jpg,class000/000000.jpg,a dog\n";
    static const char sidecar[] = "{\"a\": {\"b\": [1, 2]}}";
    manifest = test_path("photos/list.csv");
    test_write(manifest, rows, strlen(rows));
    test_write(test_path("photos/class000/000000.json"), sidecar, strlen(sidecar));
    sweep_all(load_fields);
}
