/* Learns to give each pixel a class, on the CPU, from images and their masks.
 *
 *     segment IMAGES MASKS [MASK_MAP]
 *
 * A fifth of the images is held out. The masks' values are the classes, and 255 is left out of
 * training and scores; MASK_MAP renumbers them, as "0=0, 255=1" does for black and white masks.
 *
 *     cc -O2 segment.c $(pkg-config --cflags --libs pinfeed) -lm
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <pinfeed.h>

/* The masks are cropped, flipped and padded with their images. Their padding is IGNORED. */
#define TRAIN_RECIPE                                                                               \
    "RandomResizedCrop(32, scale=(0.5, 1.0)), RandomCrop(32, padding=2), "                         \
    "RandomHorizontalFlip(), Normalize(imagenet)"
#define TEST_RECIPE "Resize((32, 32)), Normalize(imagenet)"

enum { SIDE = 32, CHANNELS = 3, EPOCHS = 3, IGNORED = 255 };
enum { FEATURES = 3 * 3 * CHANNELS + 1 }; /* a pixel, its neighbours, and a constant */

/* ---- The model: softmax regression, trained by stochastic gradient descent ---- */

typedef struct model {
    int class_count; /* grows as the masks show new classes */
    float weights[IGNORED][FEATURES];
    float probabilities[IGNORED];
} model;

static int within(int position)
{
    return position < 0 ? 0 : position < SIDE ? position : SIDE - 1;
}

static void gather(const float *image, int x, int y, float *features)
{
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            for (int c = 0; c < CHANNELS; c++)
                *features++ = image[(within(row) * SIDE + within(column)) * CHANNELS + c];
    *features = 1;
}

/* Sets each class's probability, and returns the likeliest. */
static int predict(model *net, const float *features)
{
    float *p = net->probabilities;
    int best = 0;
    for (int c = 0; c < net->class_count; c++) {
        p[c] = 0;
        for (int f = 0; f < FEATURES; f++)
            p[c] += net->weights[c][f] * features[f];
        best = p[c] > p[best] ? c : best;
    }
    float top = p[best], sum = 0;
    for (int c = 0; c < net->class_count; c++)
        sum += p[c] = expf(p[c] - top);
    for (int c = 0; c < net->class_count; c++)
        p[c] /= sum;
    return best;
}

/* One step down the gradient of the cross-entropy, for the pixel that was just predicted. */
static void learn(model *net, const float *features, int truth, float rate)
{
    for (int c = 0; c < net->class_count; c++) {
        float step = rate * ((float)(c == truth) - net->probabilities[c]);
        for (int f = 0; f < FEATURES; f++)
            net->weights[c][f] += step * features[f];
    }
}

/* ---- Scores ---- */

typedef struct score {
    double pixels, right, loss;
    double in_both[IGNORED], in_either[IGNORED]; /* of the truth and the guess, for each class */
} score;

static void count(score *total, int truth, int guess, float probability)
{
    total->pixels++;
    total->right += guess == truth;
    total->loss -= logf(fmaxf(probability, 1e-30F));
    total->in_both[truth] += guess == truth;
    total->in_either[truth]++;
    total->in_either[guess] += guess != truth;
}

/* Intersection over union, averaged over the classes that occur. */
static double mean_iou(const score *total)
{
    double sum = 0, classes = 0;
    for (int c = 0; c < IGNORED; c++) {
        if (total->in_either[c] > 0) {
            sum += total->in_both[c] / total->in_either[c];
            classes++;
        }
    }
    return sum / classes;
}

/* ---- The loop ---- */

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "segment: %s\n", message);
    exit(1);
}

static void run_image(model *net, const float *image, const uint8_t *mask, float rate, score *total)
{
    for (int at = 0; at < SIDE * SIDE; at++) {
        int truth = mask[at];
        if (truth == IGNORED)
            continue;
        if (truth >= net->class_count)
            net->class_count = truth + 1;
        float features[FEATURES];
        gather(image, at % SIDE, at / SIDE, features);
        int guess = predict(net, features);
        count(total, truth, guess, net->probabilities[truth]);
        if (rate > 0)
            learn(net, features, truth, rate);
    }
}

/* With a rate of 0 it only scores. */
static score run_epoch(model *net, pinfeed_loader *loader, float rate)
{
    score total = {0};
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, &err)) == PINFEED_OK) {
        const pinfeed_tensor *images = pinfeed_field(batch, "image"); /* [N, H, W, 3] */
        const pinfeed_tensor *masks = pinfeed_field(batch, "mask");   /* [N, H, W] */
        for (int64_t row = 0; row < images->shape[0]; row++)
            run_image(net, (const float *)images->data + row * images->strides[0],
                      (const uint8_t *)masks->data + row * masks->strides[0], rate, &total);
        pinfeed_release(batch, NULL);
    }
    if (status != PINFEED_END)
        fail(err.message);
    if (total.pixels == 0)
        fail("every pixel of the masks is 255, which is ignored; give a MASK_MAP");
    return total;
}

static pinfeed_loader *open_loader(pinfeed_source *all, bool training)
{
    pinfeed_split_options share = {sizeof share, training ? 0 : 0.8, training ? 0.8 : 1};
    pinfeed_config config = {
        .size = sizeof config,
        .shuffle = training,
        .transform = training ? TRAIN_RECIPE : TEST_RECIPE,
        .layout = PINFEED_NHWC,
        .mask_dtype = PINFEED_U8,
    };
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_split(all, &share, &err);
    pinfeed_loader *loader = source ? pinfeed_open(source, &config, &err) : NULL;
    if (!loader)
        fail(err.message);
    pinfeed_source_close(source);
    return loader;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4 || argv[1][0] == '-') {
        fputs("Usage: segment IMAGES MASKS [MASK_MAP]\n", stderr);
        return 2;
    }
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .masks = argv[2], .mask_map = argv[3]};
    pinfeed_source *source = pinfeed_source_open(argv[1], &options, &err);
    if (!source)
        fail(err.message);
    for (int i = 0; pinfeed_source_warning(source, i); i++)
        fprintf(stderr, "segment: warning: %s\n", pinfeed_source_warning(source, i));
    pinfeed_loader *train = open_loader(source, true);
    pinfeed_loader *test = open_loader(source, false);

    static model net;
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        score trained = run_epoch(&net, train, 0.001F / (float)(1 << 2 * epoch));
        score tested = run_epoch(&net, test, 0);
        printf("epoch %d   loss %.3f   held-out pixel accuracy %5.1f%%   mean IoU %5.1f%%\n",
               epoch + 1, trained.loss / trained.pixels, 100 * tested.right / tested.pixels,
               100 * mean_iou(&tested));
        fflush(stdout);
    }
    if (net.class_count < 2)
        fail("the masks have only one class; for black and white ones, give \"0=0, 255=1\"");

    pinfeed_close(train);
    pinfeed_close(test);
    pinfeed_source_close(source);
    return 0;
}
