/* The training of train_cuda.cu, for a program that makes its own copies. pinfeed hands out pinned
 * host memory, and each batch crosses to one of two device buffers while the other is in use.
 *
 *     manual_copy FOLDER [EPOCHS]
 *
 *     nvcc manual_copy.cu $(pkg-config --cflags --libs pinfeed)
 */
#include <pinfeed.h>

#include "classifier.cuh"

struct device_buffer {
    char *memory;
    cudaEvent_t copied, used;
};

static void copy_and_train(classifier model, pinfeed_batch *batch, const device_buffer &buffer,
                           cudaStream_t copy_stream, cudaStream_t compute_stream)
{
    /* All of a batch's fields lie in one range, so one copy moves them. */
    const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
    check(cudaStreamWaitEvent(copy_stream, buffer.used, 0));
    check(cudaMemcpyAsync(buffer.memory, info->base, info->bytes, cudaMemcpyHostToDevice,
                          copy_stream));
    check(cudaEventRecord(buffer.copied, copy_stream));

    check(cudaStreamWaitEvent(compute_stream, buffer.copied, 0));
    train_step(model, buffer.memory + pinfeed_field(batch, "image")->offset,
               buffer.memory + pinfeed_field(batch, "label")->offset, (int)info->count,
               compute_stream);
    check(cudaEventRecord(buffer.used, compute_stream));

    /* The copy is the pinned slot's last reader, so the batch is released on the copy's stream. */
    pinfeed_release(batch, copy_stream);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail("usage: manual_copy FOLDER [EPOCHS]");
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
    config.manual_copy = true;
    pinfeed_loader *loader = pinfeed_open(photos, &config, &err);
    if (!loader)
        fail(err.message);

    cudaStream_t copy_stream, compute_stream;
    check(cudaStreamCreateWithFlags(&copy_stream, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&compute_stream, cudaStreamNonBlocking));
    classifier model = classifier_create((int)pinfeed_source_class_count(photos), compute_stream);
    device_buffer buffers[2];
    for (device_buffer &buffer : buffers) {
        check(cudaMalloc(&buffer.memory, pinfeed_describe(loader)->batch_bytes));
        check(cudaEventCreateWithFlags(&buffer.copied, cudaEventDisableTiming));
        check(cudaEventCreateWithFlags(&buffer.used, cudaEventDisableTiming));
    }

    for (int epoch = 1, step = 0; epoch <= epochs; epoch++) {
        pinfeed_batch *batch;
        pinfeed_status status;
        while ((status = pinfeed_next(loader, copy_stream, &batch, &err)) == PINFEED_OK)
            copy_and_train(model, batch, buffers[step++ % 2], copy_stream, compute_stream);
        if (status != PINFEED_END)
            fail(err.message);
        print_score(epoch, take_score(model, compute_stream));
    }

    pinfeed_close(loader);
    pinfeed_source_close(photos);
    classifier_destroy(model);
    for (device_buffer &buffer : buffers) {
        check(cudaFree(buffer.memory));
        check(cudaEventDestroy(buffer.copied));
        check(cudaEventDestroy(buffer.used));
    }
    check(cudaStreamDestroy(copy_stream));
    check(cudaStreamDestroy(compute_stream));
}
