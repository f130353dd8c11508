#include "tests/fuzz/state.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pinfeed_loader *loader = open_state_loader(PINFEED_TAIL_PAD);
    for (int number = 0; number < 16; number++) {
        pinfeed_state state;
        pinfeed_get_state(loader, &state);
        fuzz_write_seed(argv[1], number, test_blob_copy(state.bytes, sizeof state.bytes));
        pinfeed_batch *batch;
        pinfeed_next(loader, NULL, &batch, NULL);
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    return 0;
}
