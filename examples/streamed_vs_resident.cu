/* The same training twice: streamed through pinfeed, and with the whole dataset on the GPU. It
 * prints the device memory that the data takes and the time of a step. Both runs see the same
 * batches, so they end at the same loss.
 *
 *     streamed_vs_resident FOLDER [EPOCHS]
 *
 *     nvcc streamed_vs_resident.cu $(pkg-config --cflags --libs pinfeed)
 */
#include <algorithm>
#include <chrono>

#include <pinfeed.h>

#include "classifier.cuh"

static pinfeed_loader *open_loader(pinfeed_source *photos)
{
    pinfeed_config config = {sizeof config};
    config.batch_size = BATCH_SIZE;
    config.shuffle = true;
    config.transform = "Resize(32), CenterCrop(32), Normalize(imagenet)";
    config.device = "cuda";
    pinfeed_error err;
    pinfeed_loader *loader = pinfeed_open(photos, &config, &err);
    if (!loader)
        fail(err.message);
    return loader;
}

/* Calls use(images, labels) for each batch, always in the first epoch's order. */
template <typename Use> static void each_batch(pinfeed_loader *loader, cudaStream_t stream, Use use)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status = pinfeed_set_epoch(loader, 0, &err);
    while (status == PINFEED_OK &&
           (status = pinfeed_next(loader, stream, &batch, &err)) == PINFEED_OK) {
        use(pinfeed_field(batch, "image"), pinfeed_field(batch, "label"));
        pinfeed_release(batch, stream);
    }
    if (status != PINFEED_END)
        fail(err.message);
}

/* Trains a new model with train_epoch(model), and prints a line of the table. */
template <typename Epoch>
static void compare(const char *name, size_t data_bytes, pinfeed_source *photos, int epochs,
                    cudaStream_t stream, Epoch train_epoch)
{
    using clock = std::chrono::steady_clock;
    classifier model = classifier_create((int)pinfeed_source_class_count(photos), stream);
    train_epoch(model); /* not timed: it loads the kernels and warms the caches */
    score total = take_score(model, stream);

    clock::time_point start = clock::now();
    for (int epoch = 0; epoch < epochs; epoch++) {
        train_epoch(model);
        total = take_score(model, stream);
    }
    std::chrono::duration<double, std::milli> time = clock::now() - start;
    int64_t steps = (pinfeed_source_count(photos) + BATCH_SIZE - 1) / BATCH_SIZE * epochs;
    printf("%-9s %10.1f MiB %8.3f ms %8.3f\n", name, data_bytes / 1048576.0, time.count() / steps,
           total.loss / total.seen);
    classifier_destroy(model);
}

static void run_streamed(pinfeed_source *photos, int epochs, cudaStream_t stream)
{
    pinfeed_loader *loader = open_loader(photos);
    pinfeed_error err;
    pinfeed_stats stats = {sizeof stats};
    if (pinfeed_get_stats(loader, &stats, &err) != PINFEED_OK)
        fail(err.message);
    compare("streamed", stats.device_bytes, photos, epochs, stream, [&](classifier model) {
        each_batch(loader, stream, [&](const pinfeed_tensor *images, const pinfeed_tensor *labels) {
            train_step(model, images->data, labels->data, (int)images->shape[0], stream);
        });
    });
    pinfeed_close(loader);
}

static void upload(pinfeed_source *photos, float *all_images, int64_t *all_labels,
                   cudaStream_t stream)
{
    pinfeed_loader *loader = open_loader(photos);
    each_batch(loader, stream, [&](const pinfeed_tensor *images, const pinfeed_tensor *labels) {
        check(cudaMemcpyAsync(all_images, images->data, images->bytes, cudaMemcpyDefault, stream));
        check(cudaMemcpyAsync(all_labels, labels->data, labels->bytes, cudaMemcpyDefault, stream));
        all_images += images->shape[0] * INPUTS;
        all_labels += labels->shape[0];
    });
    pinfeed_close(loader);
}

static void run_resident(pinfeed_source *photos, int epochs, cudaStream_t stream)
{
    int64_t count = pinfeed_source_count(photos);
    size_t bytes = count * (INPUTS * sizeof(float) + sizeof(int64_t));
    float *images;
    if (cudaMalloc(&images, bytes) != cudaSuccess) {
        printf("%-9s %10.1f MiB, which does not fit\n", "resident", bytes / 1048576.0);
        return;
    }
    int64_t *labels = (int64_t *)(images + count * INPUTS);
    upload(photos, images, labels, stream);
    compare("resident", bytes, photos, epochs, stream, [&](classifier model) {
        for (int64_t at = 0; at < count; at += BATCH_SIZE)
            train_step(model, images + at * INPUTS, labels + at,
                       (int)std::min<int64_t>(count - at, BATCH_SIZE), stream);
    });
    check(cudaFree(images));
}

int main(int argc, char **argv)
{
    int epochs = argc > 2 ? atoi(argv[2]) : 10;
    if (argc < 2 || epochs < 1)
        fail("usage: streamed_vs_resident FOLDER [EPOCHS]");
    require_gpu();

    pinfeed_error err;
    pinfeed_source *photos = pinfeed_source_folder(argv[1], NULL, &err);
    if (!photos)
        fail(err.message);
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));

    printf("%-9s %14s %11s %8s\n", "", "device memory", "step", "loss");
    run_streamed(photos, epochs, stream);
    run_resident(photos, epochs, stream);

    pinfeed_source_close(photos);
    check(cudaStreamDestroy(stream));
}
