#include "lib/sample/bad_samples.h"

#include <string.h>

#include "lib/sample/keys.h"

enum { MOST_ATTEMPTS = 64 };

bool pf_is_bad_sample(const pinfeed_error *err)
{
    bool of_the_sample = err->status == PINFEED_ERROR_DATA || err->status == PINFEED_ERROR_IO ||
                         err->status == PINFEED_ERROR_CALLBACK;
    return of_the_sample && err->index >= 0 && !pf_store_blames_system(err);
}

void pf_note_bad_row(pf_slot *slot, int64_t row, const pinfeed_error *why)
{
    slot->is_bad[row] = true;
    slot->causes[row] = *why;
}

int64_t pf_replacement(const pf_run *run, const pf_sampler *sampler, int attempt)
{
    pf_random random = {pf_subkey(pf_subkey(pf_run_key(run, 0), PF_REPLACEMENT_BRANCH), attempt)};
    return attempt < MOST_ATTEMPTS ? pf_sampler_any(sampler, &random) : -1;
}

static void move_cell(uint8_t *column, size_t size, int64_t from, int64_t to)
{
    memcpy(column + (size_t)to * size, column + (size_t)from * size, size);
}

static void move_row(const pinfeed_batch *part, int64_t from, int64_t to)
{
    const pf_layout *layout = &part->slot->pipeline->layout;
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        move_cell(pf_part_column(part, output), output->wire_bytes, from, to);
        for (const pf_side_column *side = output->sides; side < output->sides + PF_SIDES; side++)
            move_cell(part->host + side->offset, side->row_bytes, from, to);
    }
}

void pf_close_gaps(pf_slot *slot)
{
    for (pinfeed_batch *part = slot->parts; part < slot->parts + slot->part_count; part++) {
        int64_t kept = 0;
        for (int64_t row = 0; row < part->count; row++) {
            if (slot->is_bad[part->first_row + row])
                continue;
            if (kept != row)
                move_row(part, row, kept);
            slot->origins[part->first_row + kept++] = part->first_row + row;
        }
        part->count = kept;
    }
}
