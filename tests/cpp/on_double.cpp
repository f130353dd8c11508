/* pinfeed_torch.hpp on the driver double, which aborts at any read that is not ordered with a copy.
 * The libtorch is one for the CPU, so the three things that the header asks of CUDA are supplied.
 */
#include <torch/library.h>

#include "numbers.hpp"

extern "C" {
#include "../double/double.h"
}

static void *current_stream;

c10::cuda::CUDAStream c10::cuda::getCurrentCUDAStream(DeviceIndex device)
{
    return CUDAStream(CUDAStream::UNCHECKED, Stream(Stream::DEFAULT, Device(kCUDA, device)));
}

cudaStream_t c10::cuda::CUDAStream::stream() const
{
    EXPECT(device_index() == 1);
    return static_cast<cudaStream_t>(current_stream);
}

/* Into host memory, where the values arrive by the time of double_finish. */
static at::Tensor clone_on_stream(const at::Tensor &view, std::optional<at::MemoryFormat>)
{
    EXPECT(view.device() == at::Device(at::kCUDA, 1));
    at::Tensor copy = at::empty(view.sizes(), view.scalar_type());
    double_step(current_stream, copy.data_ptr(), view.data_ptr(), view.nbytes(), 100000);
    return copy;
}

TORCH_LIBRARY_IMPL(aten, CUDA, library)
{
    library.impl("clone", clone_on_stream);
}

/* The stream changes with each batch, and has changed again by the time that a view is dropped. */
static void read_an_epoch(pinfeed::Tensors tensors)
{
    void *streams[] = {double_stream(false), double_stream(false), double_stream(false)};
    std::vector<torch::Tensor> seen, indices;
    pinfeed::TorchLoader loader(numbers(), {.batch_size = BATCH, .device = "cuda:1"}, tensors);
    current_stream = streams[0];
    for (const pinfeed::Batch &batch : loader) {
        seen.push_back(tensors == pinfeed::Tensors::views ? batch["x"].clone() : batch["x"]);
        if (tensors == pinfeed::Tensors::copies)
            indices.push_back(batch["index"]); /* their copies have yet to land */
        current_stream = streams[seen.size() % std::size(streams)];
    }
    double_finish();
    EXPECT(torch::equal(torch::cat(seen), all_numbers()));
}

int main()
{
    c10::InferenceMode no_autograd;
    double_settings two_gpus = {.devices = 2};
    double_reset(&two_gpus);
    double_set_device(1);
    read_an_epoch(pinfeed::Tensors::copies);
    read_an_epoch(pinfeed::Tensors::views);
    EXPECT_THROW(pinfeed::TorchLoader(numbers(), {.device = "cuda:0,1"}), "a loader for each GPU");
}
