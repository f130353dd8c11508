/* Trains a small convolutional network with libtorch, on a GPU if there is one.
 *
 *     train_cnn FOLDER [EPOCHS]
 *
 * FOLDER has a subfolder of images for each class, and a fifth of each is held out.
 */
#include <cstdio>
#include <cstdlib>

#include <pinfeed_torch.hpp>
#include <torch/torch.h>

namespace nn = torch::nn;

constexpr auto train_recipe = "RandomResizedCrop(48, scale=(0.7, 1)), RandomHorizontalFlip(), "
                              "ToTensor(), Normalize(imagenet)";
constexpr auto test_recipe = "Resize(48), CenterCrop(48), ToTensor(), Normalize(imagenet)";

static nn::Sequential make_network(int64_t classes)
{
    nn::Sequential network;
    int64_t channels = 3;
    for (int64_t width : {16, 32, 64, 64}) {
        network->push_back(
            nn::Conv2d(nn::Conv2dOptions(channels, width, 3).padding(1).bias(false)));
        network->push_back(nn::BatchNorm2d(width));
        network->push_back(nn::ReLU());
        network->push_back(nn::MaxPool2d(2));
        channels = width;
    }
    network->push_back(nn::AdaptiveAvgPool2d(1));
    network->push_back(nn::Flatten());
    network->push_back(nn::Linear(channels, classes));
    return network;
}

static pinfeed::Source share_of(const pinfeed::Source &whole, double begin, double end)
{
    pinfeed_split_options share = {
        .size = sizeof share, .begin = begin, .end = end, .stratify = true};
    return pinfeed::make_source(pinfeed_source_split, whole.get(), &share);
}

/* Gives the share of right answers. With no optimizer it only scores. */
static double run_epoch(nn::Sequential &network, pinfeed::TorchLoader &loader,
                        torch::optim::Optimizer *optimizer)
{
    torch::AutoGradMode gradients(optimizer != nullptr);
    network->train(optimizer != nullptr);
    std::vector<torch::Tensor> hits; /* read at the end, so that no step waits for the GPU */
    for (const pinfeed::Batch &batch : loader) {
        torch::Tensor scores = network->forward(batch["image"]);
        hits.push_back(scores.argmax(1) == batch["label"]);
        if (optimizer) {
            optimizer->zero_grad();
            nn::functional::cross_entropy(scores, batch["label"]).backward();
            optimizer->step();
        }
    }
    return torch::cat(hits).to(torch::kFloat).mean().item<double>();
}

static void train(const char *folder, int epochs)
{
    const char *device = torch::cuda::is_available() ? "cuda:0" : "cpu";
    pinfeed::Source images = pinfeed::make_source(pinfeed_source_open, folder, nullptr);
    pinfeed::TorchLoader training(
        share_of(images, 0, 0.8),
        {.batch_size = 32, .shuffle = true, .transform = train_recipe, .device = device});
    pinfeed::TorchLoader held_out(share_of(images, 0.8, 1),
                                  {.batch_size = 64, .transform = test_recipe, .device = device});

    torch::manual_seed(0);
    nn::Sequential network = make_network(pinfeed_source_class_count(images.get()));
    network->to(torch::Device(device));
    torch::optim::AdamW optimizer(network->parameters());
    for (int epoch = 0; epoch < epochs; epoch++) {
        optimizer.param_groups()[0].options().set_lr(0.003 * (epochs - epoch) / epochs);
        double trained = run_epoch(network, training, &optimizer);
        double tested = run_epoch(network, held_out, nullptr);
        std::printf("epoch %2d   accuracy %5.1f%%   held-out accuracy %5.1f%%\n", epoch + 1,
                    100 * trained, 100 * tested);
        std::fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    int epochs = argc == 3 ? std::atoi(argv[2]) : 10;
    if (argc < 2 || argc > 3 || argv[1][0] == '-' || epochs < 1) {
        std::fputs("Usage: train_cnn FOLDER [EPOCHS]\n", stderr);
        return 2;
    }
    try {
        train(argv[1], epochs);
    } catch (const pinfeed::Error &error) {
        std::fprintf(stderr, "train_cnn: %s\n", error.what());
        return 1;
    }
    return 0;
}
