/* pinfeed_torch.hpp with host batches. */
#include <ranges>

#include "numbers.hpp"

static_assert(std::ranges::input_range<pinfeed::TorchLoader>);

static void copies_outlive_the_ring_and_the_loader()
{
    std::vector<torch::Tensor> kept;
    {
        pinfeed::TorchLoader loader(numbers(), {.batch_size = BATCH, .slots = 2});
        for (const pinfeed::Batch &batch : loader)
            kept.push_back(batch["x"]);
    }
    EXPECT(torch::equal(torch::cat(kept), all_numbers()));
}

static void a_view_holds_its_slot()
{
    torch::Tensor first;
    {
        pinfeed::TorchLoader loader(numbers(), {.batch_size = BATCH, .slots = 2},
                                    pinfeed::Tensors::views);
        for (const pinfeed::Batch &batch : loader)
            first = first.defined() ? first : batch["x"][1];

        std::vector<pinfeed::Batch> all;
        EXPECT_THROW(std::copy(loader.begin(), loader.end(), std::back_inserter(all)), "release");
    }
    EXPECT(torch::equal(first, all_numbers()[1]));
}

static void each_loop_is_an_epoch()
{
    pinfeed::TorchLoader loader(numbers(), {.batch_size = BATCH});
    EXPECT(loader.begin()->info.epoch == 0);
    pinfeed_state after_one;
    pinfeed_get_state(loader.get(), &after_one);
    EXPECT(std::ranges::distance(loader) == COUNT / BATCH);

    auto batch = loader.begin();
    for (int i = 1; i < COUNT / BATCH; i++)
        ++batch; /* to the last, but not past it */
    EXPECT(batch->info.epoch == 2 && loader.begin()->info.epoch == 3);

    EXPECT(pinfeed_set_state(loader.get(), &after_one, nullptr) == PINFEED_OK);
    batch = loader.begin();
    EXPECT(batch->info.epoch == 0 && batch->info.number == 1);
}

static void every_type_keeps_its_values()
{
    torch::Tensor wanted = all_numbers().narrow(0, 0, 1).to(torch::kDouble);
    for (int type = PINFEED_U8; type <= PINFEED_F64; type++) {
        pinfeed::TorchLoader loader(numbers(), {.batch_size = 1, .dtype = pinfeed_dtype(type)});
        torch::Tensor row = (*loader.begin())["x"];
        std::string name = pinfeed_dtype_name(pinfeed_dtype(type));
        EXPECT(torch::equal(row.to(torch::kDouble), wanted) && row.is_signed() == (name[0] != 'u'));
    }
}

static void errors_name_their_cause()
{
    EXPECT_THROW(pinfeed::make_source(pinfeed_source_open, "no-such-folder", nullptr),
                 "no-such-folder");
    EXPECT_THROW(pinfeed::TorchLoader(numbers(), {.batch_size = -5}), "batch_size");
    pinfeed::TorchLoader loader(numbers(), {});
    EXPECT_THROW((*loader.begin())["image"], "it has x index");
}

int main()
{
    copies_outlive_the_ring_and_the_loader();
    a_view_holds_its_slot();
    each_loop_is_an_epoch();
    every_type_keeps_its_values();
    errors_name_their_cause();
}
