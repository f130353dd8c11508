/* Any bytes as a mask, and as a table: a mask that is accepted has only classes that fit. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/masks.h"

static const char *const tables[] = {
    "0-200=1, 255=300",
    "#010203=1, #ff0000=2, 0-99=3, *=4",
    "0=0, #808000=-1, 1-65535=7",
};

static void try_as_table(const char *text)
{
    pinfeed_error err;
    pf_mask_map *map = pf_mask_map_parse(text, &err);
    if (!map && !strstr(err.message, "mask_map"))
        fuzz_report("a refusal names the option");
    for (int i = 0; map && i < map->colour_count; i++) {
        unsigned code = pf_mask_map_code(map, map->colours[i]);
        if (code != (unsigned)(PF_MASK_LEVELS + i) || map->of_code[code] == PF_NO_CLASS)
            fuzz_report("a listed colour has a class");
    }
    pf_mask_map_free(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pf_mask_map *maps[PF_COUNT(tables) + 1]; /* the last is no table */
    for (size_t i = 0; i < PF_COUNT(tables) && !maps[i]; i++)
        maps[i] = pf_mask_map_parse(tables[i], NULL);

    test_blob input = test_blob_copy(data, size);
    try_as_table((const char *)input.data);
    uint64_t choice = fuzz_hash(data, size);
    fuzz_report(test_check_mask(input, maps[choice / 2 % PF_COUNT(maps)],
                                choice % 2 ? PINFEED_U8 : PINFEED_I64));
    free(input.data);
    return 0;
}
