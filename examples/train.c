/* Trains a small image classifier on the CPU, from host batches.
 *
 *     train FOLDER [EPOCHS]
 *
 * FOLDER has a subfolder of images for each class, and every fifth image is held out. Or it has
 * train/ and val/, each with such subfolders.
 *
 *     cc -O2 train.c $(pkg-config --cflags --libs pinfeed) -lm
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <pinfeed.h>

#include "perceptron.h"

enum { HOLD_OUT_EVERY = 5 };

/* ---- The data ---- */

typedef enum share { ALL, KEPT, HELD_OUT } share;

typedef struct split {
    pinfeed_source *source;
    pinfeed_loader *loader;
    share share; /* of the source's images */
} split;

typedef struct score {
    double loss, accuracy;
} score;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "train: %s\n", message);
    exit(1);
}

static bool has_subfolder(const char *folder, const char *name)
{
    char path[4096];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static split open_split(const char *folder, bool training, pinfeed_pool *pool)
{
    split data = {.share = training ? KEPT : HELD_OUT};
    char path[4096];
    if (has_subfolder(folder, "train") && has_subfolder(folder, "val")) {
        snprintf(path, sizeof path, "%s/%s", folder, training ? "train" : "val");
        folder = path;
        data.share = ALL;
    }

    pinfeed_error err;
    data.source = pinfeed_source_folder(folder, NULL, &err);
    if (!data.source)
        fail(err.message);
    if (pinfeed_source_class_count(data.source) == 0)
        fail("the images have no labels; put each class in a subfolder of its own");
    pinfeed_config config = {
        .size = sizeof config,
        .batch_size = 64,
        .shuffle = training,
        .transform = training ? TRAIN_RECIPE : TEST_RECIPE,
        .pool = pool, /* so that the two loaders share threads and memory */
    };
    data.loader = pinfeed_open(data.source, &config, &err);
    if (!data.loader)
        fail(err.message);
    return data;
}

static bool have_same_classes(const pinfeed_source *a, const pinfeed_source *b)
{
    int64_t count = pinfeed_source_class_count(a);
    bool same = count == pinfeed_source_class_count(b);
    for (int64_t c = 0; same && c < count; c++)
        same = strcmp(pinfeed_source_class_name(a, c), pinfeed_source_class_name(b, c)) == 0;
    return same;
}

/* ---- The loop ---- */

/* With a rate of 0 it only scores. */
static score run_epoch(model *net, const split *data, float rate)
{
    double loss = 0, correct = 0, seen = 0;
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(data->loader, NULL, &batch, &err)) == PINFEED_OK) {
        const pinfeed_tensor *images = pinfeed_field(batch, "image");
        const int64_t *labels = pinfeed_field(batch, "label")->data;
        const int64_t *indices = pinfeed_field(batch, "index")->data;

        for (int64_t row = 0; row < images->shape[0]; row++) {
            share side = indices[row] % HOLD_OUT_EVERY == 0 ? HELD_OUT : KEPT;
            if (data->share != ALL && data->share != side)
                continue;
            const float *image = (const float *)images->data + row * images->strides[0];
            correct += predict(net, image) == labels[row];
            loss -= logf(fmaxf(net->outputs[labels[row]].probability, 1e-30F));
            seen++;
            if (rate > 0)
                learn(net, net, image, labels[row], rate);
        }
        pinfeed_release(batch, NULL);
    }
    if (status != PINFEED_END)
        fail(err.message);
    if (seen == 0)
        fail("there are too few images to hold some out");
    return (score){loss / seen, 100 * correct / seen};
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    long epochs = argc == 3 ? strtol(argv[2], &rest, 10) : 10;
    if (argc < 2 || argc > 3 || argv[1][0] == '-' || epochs < 1 || (rest && *rest)) {
        fputs("Usage: train FOLDER [EPOCHS]\n", stderr);
        return 2;
    }

    pinfeed_error err;
    pinfeed_pool *pool = pinfeed_pool_create(&err);
    if (!pool)
        fail(err.message);
    split train = open_split(argv[1], true, pool);
    split test = open_split(argv[1], false, pool);
    if (!have_same_classes(train.source, test.source))
        fail("train/ and val/ must have the same class folders");
    model *net = model_create(pinfeed_source_class_count(train.source));
    if (!net)
        fail("out of memory");

    for (long epoch = 0; epoch < epochs; epoch++) {
        float rate = 0.004F * (float)(epochs - epoch) / (float)epochs;
        score trained = run_epoch(net, &train, rate);
        score tested = run_epoch(net, &test, 0);
        printf("epoch %2ld   loss %.3f   accuracy %5.1f%%   held-out loss %.3f   "
               "held-out accuracy %5.1f%%\n",
               epoch + 1, trained.loss, trained.accuracy, tested.loss, tested.accuracy);
        fflush(stdout);
    }

    free(net);
    pinfeed_close(train.loader);
    pinfeed_close(test.loader);
    pinfeed_source_close(train.source);
    pinfeed_source_close(test.source);
    pinfeed_pool_close(pool);
    return 0;
}
