/* Several threads open, use, cancel, rewind, resume and close loaders at random, on shared pools
 * and their own, and check every batch. The sources are callbacks and photos, composed or not, and
 * the photos may be mixed, have masks or be decoded on a GPU. It has a plain main so that it runs
 * under ThreadSanitizer.
 *
 * Usage: stress [SECONDS [SEED]] */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/loading.h"
#include "tests/support/masks.h"
#include "tests/support/photos.h"
#include "tests/support/wire.h"
#include "workers/base/clock.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#ifdef HAVE_CUDA
#include "tests/double/double.h"
#endif

#define MIXING_RECIPE                                                                              \
    TRAINING_RECIPE ", RandomChoice([MixUp(num_classes=4), CutMix(num_classes=4)])"

enum { USERS = 2, PHOTOS = 12, EPOCHS = 4, MOST_PARTS = 2, MOST_RANKS = 4 };
enum { NO_IMAGE = PHOTOS, WRONG_MASK, ALL_PHOTOS }; /* the bad ones follow the good */

typedef enum subject { NUMBERS, PLAIN_PHOTOS, MIXED_PHOTOS, MASKED_PHOTOS, SUBJECTS } subject;

typedef struct place {
    int64_t epoch, position;
} place;

typedef struct user {
    pthread_t thread;
    pf_random random;
    const char *device;
    pinfeed_pool *pool;
    subject subject;
    pinfeed_source *source; /* NULL if it is `photos` */
    pinfeed_loader *loader;
    bool skips; /* its order is the source's, and it ends on a good sample */
    int world;
    int64_t count; /* of the source */
    int64_t end;   /* no position that is the rank's to deliver is this high */
    place next, saved;
    pinfeed_state state; /* of `saved` */
    uint64_t photo_digests[EPOCHS][PHOTOS + MOST_RANKS];
} user;

static pinfeed_source *photos;
static pinfeed_source *joined, *joined_with_masks; /* ALL_PHOTOS, from two folders */
static atomic_long batches_checked;

/* liburing maps its queues with bare system calls, so ThreadSanitizer takes a new ring at an old
 * one's address for the same memory. A ring is only ever used by one thread. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:workers/store/uring.c";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void check(bool ok, const char *what)
{
    if (ok)
        return;
    fprintf(stderr, "stress: %s\n", what);
    abort();
}

static int64_t below(user *self, int64_t bound)
{
    return (int64_t)pf_random_below(&self->random, (uint64_t)bound);
}

/* The folders have the classes 0 and 1, and 1 to 3, so joining them renumbers the second's. */
static void write_photo(int index)
{
    int folder = index >= PHOTOS / 2, label = index * 4 / ALL_PHOTOS;
    int width = 40 + 13 * index, height = 200 - 9 * index;
    bool is_png = index % 5 == 4;
    test_blob file = (is_png ? test_png : test_jpeg)(width, height, (uint64_t)index);
    if (index % 5 == 1) /* for a GPU to doubt */
        test_damage_scan(file, (uint64_t)index);
    test_write(test_path("images%d/%d/%02d.%s", folder, label, index, is_png ? "png" : "jpg"),
               file.data, index == NO_IMAGE ? file.size / 2 : file.size);
    free(file.data);
    test_write_mask(test_path("masks%d/%d/%02d.pgm", folder, label, index),
                    width + (index == WRONG_MASK), height, index % 3 ? 5 : 1000, (uint64_t)index);
}

static pinfeed_source *join_folders(bool with_masks)
{
    pinfeed_error err;
    pinfeed_source *folders[2];
    for (int i = 0; i < 2; i++) {
        pinfeed_source_options options = {sizeof options,
                                          .masks = with_masks ? test_path("masks%d", i) : NULL};
        folders[i] = pinfeed_source_folder(test_path("images%d", i), &options, &err);
        check(folders[i], err.message);
    }
    pinfeed_source *both = pinfeed_source_concat(folders, 2, &err);
    check(both, err.message);
    pinfeed_source_close(folders[0]);
    pinfeed_source_close(folders[1]);
    return both;
}

/* As with numbers, the bad samples are the second of every four, and the last one is good. */
static pinfeed_source *choose_photos(user *self, bool some_bad)
{
    bool masked = self->subject == MASKED_PHOTOS;
    int64_t indices[PHOTOS + 1], count = 1 + 4 * below(self, PHOTOS / 4 + 1);
    for (int64_t i = 0; i < count; i++)
        indices[i] =
            some_bad && i % 4 == 1 ? NO_IMAGE + below(self, masked ? 2 : 1) : below(self, PHOTOS);
    pinfeed_error err;
    pinfeed_source *chosen =
        pinfeed_source_subset(masked ? joined_with_masks : joined, indices, count, &err);
    check(chosen, err.message);
    return chosen;
}

/* What the same rank delivers when it is left in peace: on one thread, with no cache or GPU. */
static void learn_photos(user *self, pinfeed_source *source, pinfeed_config config)
{
    config.threads = config.slots = 1;
    config.seek_cache = PINFEED_OFF;
    config.micro_batch = config.cache = config.memory = config.device_slots = 0;
    config.manual_copy = false;
    config.pool = NULL;
    config.device = NULL;
    pinfeed_loader *loader = must_open(source, &config);
    for (int epoch = 0; epoch < EPOCHS;) {
        pinfeed_error err;
        pinfeed_batch *batch;
        pinfeed_status status = pinfeed_next(loader, NULL, &batch, &err);
        check(status >= PINFEED_OK, err.message);
        pinfeed_sample_info sample = {.size = sizeof sample};
        for (int64_t row = 0; batch && pinfeed_describe_sample(batch, row, &sample); row++)
            self->photo_digests[epoch][sample.position] = digest_row(batch, row);
        pinfeed_release(batch, NULL);
        epoch += status == PINFEED_END;
    }
    pinfeed_close(loader);
}

static bool fail_some(pinfeed_sample *sample)
{
    return sample->index % 4 != 1 || pinfeed_sample_fail(sample, "bad on purpose");
}

static pinfeed_source *make_source(user *self, bool some_bad)
{
    if (self->subject == NUMBERS)
        return numbered_source(1 + 4 * below(self, 10), 3 + below(self, 900),
                               some_bad ? fail_some : NULL);
    bool composed = some_bad || self->subject == MASKED_PHOTOS || below(self, 2);
    return composed ? choose_photos(self, some_bad) : NULL;
}

static void open_loader(user *self)
{
    self->subject = below(self, 2) ? (subject)below(self, SUBJECTS) : NUMBERS;
    bool mixes = self->subject == MIXED_PHOTOS;
    pinfeed_config config = *CONFIG(.batch_size = 1 + below(self, 9));
    if (self->subject != NUMBERS) {
        config.transform = mixes ? MIXING_RECIPE : TRAINING_RECIPE;
        config.host_convert = below(self, 2);
        config.decode = (const char *[]){"host", "device", "auto"}[below(self, 3)];
    }
    config.micro_batch = mixes ? 0 : below(self, 4);
    config.threads = 1 + (int)below(self, 4);
    config.pool = below(self, 4) ? self->pool : NULL;
    /* On a shared pool each user needs a slot for the batch that it is checking. */
    config.slots = config.device_slots = (config.pool ? USERS : 1) + (int)below(self, 3);
    config.device = self->device;
    config.manual_copy = below(self, 3) == 0;
    config.cache = below(self, 2) * (int64_t)PF_MIB;
    config.memory = config.pool ? 0 : below(self, 2) * 24 * (int64_t)PF_MIB;
    config.on_error = (pinfeed_on_error)below(self, 3);
    config.max_bad_share = 1;
    self->skips = config.on_error == PINFEED_SKIP;
    config.shuffle = !self->skips;
    self->source = make_source(self, config.on_error != PINFEED_FAIL);
    pinfeed_source *source = self->source ? self->source : photos;
    config.world = self->world = self->skips ? 1 : 1 + (int)below(self, MOST_RANKS);
    config.rank = (int)below(self, config.world);
    config.tail = (pinfeed_tail)below(self, 3);
    if (self->subject != NUMBERS)
        learn_photos(self, source, config);
    self->loader = must_open(source, &config);

    int64_t count = self->count = pinfeed_source_count(source);
    self->end = config.tail == PINFEED_TAIL_EXACT  ? count
                : config.tail == PINFEED_TAIL_DROP ? count - count % config.world
                                                   : pf_div_up(count, config.world) * config.world;
    self->next = self->saved = (place){0, config.rank};
    pinfeed_get_state(self->loader, &self->state);
}

static void check_part(user *self, const pinfeed_batch *part)
{
    const pinfeed_batch_info *info = pinfeed_describe_batch(part);
    check(info->epoch == self->next.epoch, "a batch of the wrong epoch");
    for (int64_t row = 0; row < info->count; row++, self->next.position += self->world) {
        pinfeed_sample_info sample = {.size = sizeof sample};
        pinfeed_describe_sample(part, row, &sample);
        self->next.position += self->skips && self->next.position % 4 == 1;
        check(sample.position == self->next.position, "a sample out of order");
        check(sample.position < self->end, "a late end");
        check(sample.padded == (sample.position >= self->count) &&
                  sample.padded == (row >= info->count - info->padded),
              "padding that is marked wrongly");
        if (self->subject != NUMBERS && info->epoch < EPOCHS)
            check(digest_row(part, row) == self->photo_digests[info->epoch][sample.position],
                  "a photo with the wrong bytes");
    }
    check(self->subject != NUMBERS || is_numbered_right(part), "a sample with the wrong bytes");
    batches_checked++;
}

static void *cancel(void *loader)
{
    must_get_stats(loader);
    pinfeed_cancel(loader);
    return NULL;
}

static void start_epoch(user *self, int64_t epoch)
{
    self->next = (place){epoch, pinfeed_describe(self->loader)->rank};
}

static void perhaps_jump(user *self)
{
    int64_t choice = below(self, 24);
    if (choice < 2) {
        start_epoch(self, below(self, EPOCHS));
        pinfeed_set_epoch(self->loader, self->next.epoch, NULL);
    } else if (choice < 4) {
        check(pinfeed_set_state(self->loader, &self->state, NULL) == PINFEED_OK, "a refused state");
        self->next = self->saved;
    } else if (choice < 8) {
        pinfeed_get_state(self->loader, &self->state);
        self->saved = self->next;
    }
}

/* Leaves the batch's parts, if one came, to the caller. */
static void take_batch(user *self, pinfeed_batch **parts)
{
    pthread_t canceller;
    bool cancels = below(self, 20) == 0;
    if (cancels)
        pthread_create(&canceller, NULL, cancel, self->loader);
    pinfeed_set_timeout(self->loader, below(self, 4) ? PINFEED_OFF : below(self, 2));
    pinfeed_error err;
    pinfeed_status status = pinfeed_next_parts(self->loader, NULL, parts, &err);
    check(status >= PINFEED_OK, err.message);
    if (cancels)
        pthread_join(canceller, NULL);
    if (status == PINFEED_END) {
        check(self->next.position >= self->end, "an early end");
        start_epoch(self, self->next.epoch + 1);
    }
}

static void release_parts(user *self, pinfeed_batch **parts)
{
    for (int i = 0; i < MOST_PARTS && parts[i]; i++) {
        check_part(self, parts[i]);
        check(pinfeed_release(parts[i], NULL) == PINFEED_OK, "a failed release");
        parts[i] = NULL;
    }
}

static void *use_loaders(void *argument)
{
    user *self = argument;
    for (int life = 0; life < 4; life++) {
        open_loader(self);
        pinfeed_batch *parts[MOST_PARTS] = {0};
        for (int64_t steps = below(self, 60); steps > 0; steps--) {
            release_parts(self, parts);
            perhaps_jump(self);
            take_batch(self, parts);
        }
        pinfeed_close(self->loader);
        release_parts(self, parts);
        pinfeed_source_close(self->source);
    }
    return NULL;
}

static void run_round(uint64_t seed)
{
#ifdef HAVE_CUDA
    static const char *const devices[] = {"cpu", "cuda:1", "cuda:0,1"};
    double_reset(&(double_settings){.devices = 2, .schedule = SCHEDULE_RANDOM, .seed = seed});
#else
    static const char *const devices[] = {"cpu"};
#endif
    pinfeed_pool *pool = pinfeed_pool_create(NULL);
    user users[USERS];
    for (int i = 0; i < USERS; i++) {
        users[i] = (user){.random = {pf_subkey(seed, (uint64_t)i)},
                          .device = devices[seed % PF_COUNT(devices)],
                          .pool = pool};
        pthread_create(&users[i].thread, NULL, use_loaders, &users[i]);
    }
    for (int i = 0; i < USERS; i++)
        pthread_join(users[i].thread, NULL);
    pinfeed_pool_close(pool);
#ifdef HAVE_CUDA
    double_check_leaks();
#endif
}

int main(int argc, char **argv)
{
    int64_t seconds = argc > 1 ? strtoll(argv[1], NULL, 10) : 5;
    uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    photos = must_open_folder(test_folder("photos", PHOTOS, 2, 40, 200));
    for (int i = 0; i < ALL_PHOTOS; i++)
        write_photo(i);
    joined = join_folders(false);
    joined_with_masks = join_folders(true);
    int64_t end = pf_now() + seconds * PF_NS_PER_SECOND;
    uint64_t seed = first;
    while (pf_now() < end || seed < first + 3) {
        alarm(120); /* a hang fails */
        run_round(seed++);
    }
    pinfeed_source_close(photos);
    pinfeed_source_close(joined);
    pinfeed_source_close(joined_with_masks);
    printf("%lu rounds, %ld batches checked\n", seed - first, (long)batches_checked);
    return 0;
}
