/* A user's program, which is both C99 and C++: prints the sum of a folder's labels. */
#include <stdio.h>
#include <string.h>

#include <pinfeed.h>

int main(int argc, char **argv)
{
    pinfeed_config config;
    memset(&config, 0, sizeof config);
    config.size = sizeof config;
    config.transform = "CenterCrop(8)";

    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_folder(argv[argc - 1], NULL, &err);
    pinfeed_loader *loader = source ? pinfeed_open(source, &config, &err) : NULL;
    pinfeed_batch *batch;
    if (!loader || pinfeed_next(loader, NULL, &batch, &err) != PINFEED_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    const pinfeed_tensor *labels = pinfeed_field(batch, "label");
    long sum = 0;
    for (int64_t row = 0; row < labels->shape[0]; row++)
        sum += ((const int64_t *)labels->data)[row];
    printf("%ld\n", sum);

    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return 0;
}
