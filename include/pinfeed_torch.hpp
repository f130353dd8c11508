/* pinfeed for libtorch: a loader as a range of batches of torch::Tensor. Since 0.2.
 * SPDX-License-Identifier: MIT
 *
 *     auto photos = pinfeed::make_source(pinfeed_source_open, "photos", nullptr);
 *     pinfeed::TorchLoader loader(photos, {.batch_size = 256, .transform = "...", .device =
 * "cuda"}); for (const pinfeed::Batch &batch : loader) train_step(batch["image"], batch["label"]);
 *
 * It is all in this header, on top of pinfeed.h, so the library itself does not depend on libtorch.
 * Errors are thrown as pinfeed::Error, and warnings go to torch's handler.
 */
#ifndef PINFEED_TORCH_HPP
#define PINFEED_TORCH_HPP

#include <cstring>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <pinfeed.h>
#include <torch/types.h>

/* Only a libtorch that was built for CUDA has the first of these. */
#if __has_include(<c10/cuda/impl/cuda_cmake_macros.h>) && __has_include(<cuda_runtime_api.h>)
#include <c10/cuda/CUDAStream.h>
#define PINFEED_TORCH_CUDA 1
#endif

namespace pinfeed
{

struct Error : std::runtime_error {
    explicit Error(const pinfeed_error &cause)
        : std::runtime_error(cause.message), status(cause.status), index(cause.index)
    {
    }

    pinfeed_status status;
    int64_t index; /* the sample at fault, or -1 */
};

using Source = std::shared_ptr<pinfeed_source>;

/* Calls any function of pinfeed.h that makes a source, with all of its arguments but `err`. */
template <typename Function, typename... Arguments>
Source make_source(Function make, Arguments &&...arguments)
{
    pinfeed_error err;
    pinfeed_source *made = make(std::forward<Arguments>(arguments)..., &err);
    if (!made)
        throw Error(err);
    Source source(made, pinfeed_source_close);
    for (int i = 0; const char *warning = pinfeed_source_warning(made, i); i++)
        TORCH_WARN("pinfeed: ", warning);
    return source;
}

/* Its tensors stay valid for as long as they are kept, even after the loader is gone. */
struct Batch {
    std::vector<std::pair<std::string, torch::Tensor>> fields;
    pinfeed_batch_info info{}; /* without `base` */

    const torch::Tensor &operator[](const std::string &name) const
    {
        std::string names;
        for (const auto &field : fields) {
            if (field.first == name)
                return field.second;
            names += " " + field.first;
        }
        throw std::out_of_range("the batch has no field " + name + "; it has" + names);
    }
};

enum class Tensors {
    /* Torch's own, copied on its current stream. Keep any number, and use them as any others. */
    copies,
    /* Views of the loader's slot, which is held until the last of them is dropped. On a GPU it is
     * then released on the stream that was current when the batch was taken, so make that stream
     * wait for any other that reads them. */
    views,
};

class TorchLoader
{
  public:
    /* The config's `size` need not be set. It may name one GPU at most. */
    TorchLoader(const Source &source, pinfeed_config config, Tensors tensors = Tensors::copies)
        : tensors_(tensors)
    {
        pinfeed_error err;
        config.size = sizeof config;
        loader_.reset(pinfeed_open(source.get(), &config, &err));
        if (!loader_)
            throw Error(err);
        for (int i = 0; const char *warning = pinfeed_warning(get(), i); i++)
            TORCH_WARN("pinfeed: ", warning);
        if (config.manual_copy || pinfeed_describe(get())->part_count > 1)
            throw std::invalid_argument("a TorchLoader copies to one GPU itself; leave out "
                                        "manual_copy, and open a loader for each GPU");
    }

    /* For the rest of pinfeed.h, such as pinfeed_get_state. */
    pinfeed_loader *get() const
    {
        return loader_.get();
    }

    class iterator
    {
      public:
        using iterator_category = std::input_iterator_tag;
        using difference_type = std::ptrdiff_t;
        using value_type = Batch;
        using pointer = const Batch *;
        using reference = const Batch &;

        iterator() = default; /* the end */

        reference operator*() const
        {
            return batch_;
        }

        pointer operator->() const
        {
            return &batch_;
        }

        iterator &operator++()
        {
            batch_ = {}; /* views must go first, so that their slot can be filled again */
            if (!owner_->next(batch_))
                owner_ = nullptr;
            return *this;
        }

        void operator++(int)
        {
            ++*this;
        }

        bool operator==(const iterator &other) const
        {
            return owner_ == other.owner_;
        }

        bool operator!=(const iterator &other) const
        {
            return owner_ != other.owner_;
        }

      private:
        friend TorchLoader;
        TorchLoader *owner_ = nullptr;
        Batch batch_;
    };

    /* Each loop is an epoch. After one that was left early comes the next, unless pinfeed_set_epoch
     * or pinfeed_set_state has moved the loader since. */
    iterator begin()
    {
        pinfeed_error err;
        pinfeed_state now;
        pinfeed_get_state(get(), &now);
        if (open_epoch_ >= 0 && std::memcmp(&now, &left_at_, sizeof now) == 0 &&
            pinfeed_set_epoch(get(), open_epoch_ + 1, &err) != PINFEED_OK)
            throw Error(err);
        iterator first;
        first.owner_ = this;
        return ++first;
    }

    iterator end()
    {
        return {};
    }

  private:
    static torch::ScalarType type_of(pinfeed_dtype dtype)
    {
        using T = torch::ScalarType;
        static constexpr T types[] = {T::Undefined, T::Byte,  T::Char,   T::UInt16, T::Short,
                                      T::UInt32,    T::Int,   T::UInt64, T::Long,   T::Half,
                                      T::BFloat16,  T::Float, T::Double, T::Bool};
        TORCH_CHECK(static_cast<size_t>(dtype) < std::size(types), "pinfeed: an unknown type");
        return types[dtype];
    }

    static torch::Tensor view_of(const pinfeed_tensor &field, std::shared_ptr<pinfeed_batch> holder)
    {
        torch::Device device = field.device < 0 ? torch::Device(torch::kCPU)
                                                : torch::Device(torch::kCUDA, field.device);
        auto axes = static_cast<size_t>(field.ndim);
        return at::for_blob(field.data, {field.shape, axes})
            .strides(at::IntArrayRef(field.strides, axes))
            .options(at::TensorOptions(type_of(field.dtype)).device(device))
            .target_device(device)
            .deleter([holder = std::move(holder)](void *) {})
            .make_tensor();
    }

    pinfeed_stream current_stream() const
    {
        const pinfeed_loader_info *info = pinfeed_describe(get());
        if (info->device_count == 0)
            return nullptr;
#ifdef PINFEED_TORCH_CUDA
        return c10::cuda::getCurrentCUDAStream(info->devices[0]).stream();
#else
        throw std::invalid_argument("this program was not compiled with a libtorch for CUDA and "
                                    "the CUDA Toolkit's headers; set the device to \"cpu\"");
#endif
    }

    bool next(Batch &batch)
    {
        pinfeed_error err;
        pinfeed_batch *taken;
        pinfeed_stream stream = current_stream();
        int64_t epoch = pinfeed_get_epoch(get());
        pinfeed_status status = pinfeed_next(get(), stream, &taken, &err);
        open_epoch_ = status == PINFEED_END ? -1 : epoch;
        pinfeed_get_state(get(), &left_at_);
        if (status == PINFEED_END)
            return false;
        if (status != PINFEED_OK)
            throw Error(err);

        std::shared_ptr<pinfeed_batch> holder(
            taken, [stream](pinfeed_batch *held) { pinfeed_release(held, stream); });
        batch.info = *pinfeed_describe_batch(taken);
        batch.info.base = nullptr;
        for (int i = 0; const pinfeed_tensor *field = pinfeed_field_at(taken, i); i++) {
            torch::Tensor view = view_of(*field, holder);
            batch.fields.emplace_back(field->name,
                                      tensors_ == Tensors::views ? view : view.clone());
        }
        return true;
    }

    std::unique_ptr<pinfeed_loader, void (*)(pinfeed_loader *)> loader_{nullptr, pinfeed_close};
    Tensors tensors_;
    int64_t open_epoch_ = -1; /* one that a loop has begun and not finished */
    pinfeed_state left_at_{};
};

} // namespace pinfeed

#endif
