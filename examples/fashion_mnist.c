/* Trains a linear classifier on Fashion-MNIST, straight from its gzipped IDX files.
 *
 *     fashion_mnist [FOLDER]
 *
 * The default FOLDER is where Debian's dataset-fashion-mnist puts them. MNIST itself works too.
 *
 *     cc -O2 fashion_mnist.c $(pkg-config --cflags --libs pinfeed) -lm
 */
#include <math.h>
#include <stdio.h>

#include <pinfeed.h>

enum { PIXELS = 28 * 28, CLASSES = 10, EPOCHS = 3 };

typedef struct model {
    float weights[CLASSES][PIXELS], biases[CLASSES];
} model;

/* Returns the likeliest class, and takes a step of gradient descent if `rate` is not 0. */
static int64_t classify(model *net, const float *image, int64_t label, float rate)
{
    float scores[CLASSES], total = 0;
    int best = 0;
    for (int c = 0; c < CLASSES; c++) {
        scores[c] = net->biases[c];
        for (int i = 0; i < PIXELS; i++)
            scores[c] += net->weights[c][i] * image[i];
        best = scores[c] > scores[best] ? c : best;
    }
    for (int c = 0; c < CLASSES; c++)
        total += expf(scores[c] - scores[best]);
    for (int c = 0; rate != 0 && c < CLASSES; c++) {
        float step = rate * ((float)(c == label) - expf(scores[c] - scores[best]) / total);
        net->biases[c] += step;
        for (int i = 0; i < PIXELS; i++)
            net->weights[c][i] += step * image[i];
    }
    return best;
}

/* `part` is "train" or "t10k". */
static pinfeed_loader *open_part(const char *folder, const char *part, bool shuffle,
                                 pinfeed_error *err)
{
    char images[4096], labels[4096];
    snprintf(images, sizeof images, "%s/%s-images-idx3-ubyte.gz", folder, part);
    snprintf(labels, sizeof labels, "%s/%s-labels-idx1-ubyte.gz", folder, part);
    pinfeed_source_options options = {.size = sizeof options, .labels = labels};
    pinfeed_source *source = pinfeed_source_open(images, &options, err);
    if (!source)
        return NULL;
    pinfeed_config config = {
        .size = sizeof config,
        .batch_size = 256,
        .shuffle = shuffle,
        .transform = "CenterCrop(28), ToTensor(), Normalize([0.286], [0.353])",
    };
    pinfeed_loader *loader = pinfeed_open(source, &config, err);
    pinfeed_source_close(source);
    return loader;
}

static bool run_epoch(pinfeed_loader *loader, model *net, float rate, double *accuracy,
                      pinfeed_error *err)
{
    int64_t right = 0;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, err)) == PINFEED_OK) {
        const pinfeed_tensor *x = pinfeed_field(batch, "x");
        const float *images = x->data;
        const int64_t *labels = pinfeed_field(batch, "y")->data;
        for (int64_t row = 0; row < x->shape[0]; row++)
            right += classify(net, images + row * x->strides[0], labels[row], rate) == labels[row];
        pinfeed_release(batch, NULL);
    }
    *accuracy = 100.0 * (double)right / (double)pinfeed_describe(loader)->samples_per_epoch;
    return status == PINFEED_END;
}

int main(int argc, char **argv)
{
    static model net;
    const char *folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
    pinfeed_error err;
    pinfeed_loader *train = open_part(folder, "train", true, &err);
    pinfeed_loader *test = train ? open_part(folder, "t10k", false, &err) : NULL;
    bool ok = test != NULL;
    for (int epoch = 1; ok && epoch <= EPOCHS; epoch++) {
        double trained, tested;
        ok = run_epoch(train, &net, 0.002F / (float)(epoch * epoch), &trained, &err) &&
             run_epoch(test, &net, 0, &tested, &err);
        if (ok)
            printf("epoch %d: training accuracy %.1f%%, test accuracy %.1f%%\n", epoch, trained,
                   tested);
    }
    if (!ok)
        fprintf(stderr, "fashion_mnist: %s\n", err.message);
    pinfeed_close(train);
    pinfeed_close(test);
    return !ok;
}
