/* Trains a small image classifier on the GPU, from batches that pinfeed puts there.
 *
 *     train_cuda FOLDER [EPOCHS]
 *
 * FOLDER has a subfolder of images for each class.
 *
 *     nvcc train_cuda.cu $(pkg-config --cflags --libs pinfeed)
 */
#include <pinfeed.h>

#include "classifier.cuh"

int main(int argc, char **argv)
{
    if (argc < 2)
        fail("usage: train_cuda FOLDER [EPOCHS]");
    int epochs = argc > 2 ? atoi(argv[2]) : 10;
    require_gpu();

    pinfeed_error err;
    pinfeed_source *photos = pinfeed_source_folder(argv[1], NULL, &err);
    if (!photos)
        fail(err.message);
    pinfeed_config config = {sizeof config};
    config.batch_size = BATCH_SIZE;
    config.shuffle = true;
    config.transform = "RandomResizedCrop(32, scale=(0.8, 1.0)), Normalize(imagenet)";
    config.device = "cuda";
    pinfeed_loader *loader = pinfeed_open(photos, &config, &err);
    if (!loader)
        fail(err.message);

    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    classifier model = classifier_create((int)pinfeed_source_class_count(photos), stream);

    for (int epoch = 1; epoch <= epochs; epoch++) {
        /* Nothing in this loop waits for the GPU. pinfeed_next makes the stream wait for the copy,
         * and pinfeed_release lets the slot be reused once the stream is through with it. */
        pinfeed_batch *batch;
        pinfeed_status status;
        while ((status = pinfeed_next(loader, stream, &batch, &err)) == PINFEED_OK) {
            const pinfeed_tensor *images = pinfeed_field(batch, "image");
            const pinfeed_tensor *labels = pinfeed_field(batch, "label");
            train_step(model, images->data, labels->data, (int)images->shape[0], stream);
            pinfeed_release(batch, stream);
        }
        if (status != PINFEED_END)
            fail(err.message);
        print_score(epoch, take_score(model, stream));
    }

    pinfeed_close(loader);
    pinfeed_source_close(photos);
    classifier_destroy(model);
    check(cudaStreamDestroy(stream));
}
