/* What the tests of pinfeed_torch.hpp share: a source whose rows count upwards, and assertions. */
#pragma once

#include <cstdio>
#include <cstdlib>

#include <pinfeed_torch.hpp>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::abort()))

#define EXPECT_THROW(expression, words) EXPECT(says([&] { (void)(expression); }, words))

template <typename Work> bool says(Work work, const char *words)
{
    try {
        work();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "thrown: %s\n", error.what());
        return std::strstr(error.what(), words);
    }
    return false;
}

enum { COUNT = 40, WIDTH = 3, BATCH = 4 };

inline const torch::Tensor &all_numbers()
{
    static const torch::Tensor all = torch::arange(COUNT * WIDTH, torch::kInt).view({COUNT, WIDTH});
    return all;
}

inline pinfeed::Source numbers()
{
    const torch::Tensor &all = all_numbers();
    pinfeed_array *array =
        pinfeed_array_wrap(all.data_ptr(), PINFEED_I32, 2, all.sizes().data(), nullptr, nullptr);
    pinfeed_array_field field = {.size = sizeof field, .name = "x", .array = array};
    pinfeed::Source source = pinfeed::make_source(pinfeed_source_arrays, &field, 1, nullptr);
    pinfeed_array_close(array);
    return source;
}
