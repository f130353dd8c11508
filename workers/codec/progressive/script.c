#include "workers/codec/progressive/script.h"

#include <string.h>

#include "workers/kernels/jpeg_unstuff.h"

enum {
    UNSEEN = -1,
    HIGHEST_LOW_BIT = 13,
    SMOOTHED_COEFFICIENTS = 10, /* libjpeg-turbo guesses at these, unless they are complete */

    MOST_CODES = PF_MOST_SCANS + PF_MOST_COMPONENTS - 1, /* a component's DC needs just one */
    SLACK = 512, /* zeros after the last scan, for a block that starts at its very end */
};

_Static_assert(SLACK >= 64 * 4 + 16 && (int)SLACK >= (int)PF_UNSTUFF_OVERRUN, "room to overrun");

typedef struct reader {
    pf_script *script;
    pf_segments seen;
    int8_t low_bits[PF_MOST_COMPONENTS][64]; /* of each coefficient so far, or UNSEEN */
    pf_code *next_code;
    uint8_t *data;
    uint32_t *restarts, *restarts_end; /* the first is where the next scan is to go */
} reader;

static bool read_frame(pf_bytes file, pf_segments *seen, pf_frame *frame)
{
    return pf_segments_start(seen, file) && seen->progressive &&
           pf_frame_read_geometry(seen, frame);
}

bool pf_script_read_frame(pf_bytes file, pf_frame *frame)
{
    pf_segments seen;
    return read_frame(file, &seen, frame);
}

/* An interval has at least a block, and with its marker at least three bytes. */
static size_t most_restarts(const pf_frame *frame)
{
    size_t blocks = (size_t)frame->mcu_count * frame->mcu_blocks;
    return PF_MIN(PF_MOST_SCANS * blocks, frame->scan.size / 3) + 1;
}

size_t pf_script_scratch(const pf_frame *frame)
{
    return pf_arena_cost(MOST_CODES * sizeof(pf_code)) + pf_arena_cost(frame->scan.size + SLACK) +
           pf_arena_cost(most_restarts(frame) * sizeof(uint32_t));
}

/* A scan's header is a count, a name and two slots for each component, and then these. */
static bool read_range(const uint8_t *range, pf_pass *pass)
{
    int high_bit = range[2] >> 4;
    pass->first = range[0];
    pass->last = range[1];
    pass->low_bit = range[2] & 15;
    pass->refines = high_bit != 0;
    if (pass->low_bit > HIGHEST_LOW_BIT || (pass->refines && high_bit != pass->low_bit + 1))
        return false;
    if (pass->first == 0)
        return pass->last == 0;
    return pass->first <= pass->last && pass->last < 64 && pass->component_count == 1;
}

/* The frame's header gives each component three bytes: name, sampling and quant slot. */
static const uint8_t *in_frame(const reader *self, int component)
{
    return self->seen.frame.data + 6 + 3 * component;
}

/* Notes the bits that the scan gives. False if they are not the next ones. */
static bool follows_on(int8_t low_bits[64], const pf_pass *pass)
{
    if (pass->first > 0 && low_bits[0] == UNSEEN)
        return false;
    for (int k = pass->first; k <= pass->last; k++) {
        if (low_bits[k] != (pass->refines ? pass->low_bit + 1 : UNSEEN))
            return false;
        low_bits[k] = (int8_t)pass->low_bit;
    }
    return true;
}

static const pf_code *build_code(reader *self, const pf_pass *pass, int slots)
{
    pf_code_use use = {.is_dc = true, .longest_value = PF_LONGEST_DC_VALUE};
    if (pass->first > 0) {
        int fitting = PF_MIN(PF_LONGEST_AC_VALUE, 15 - pass->low_bit);
        use = (pf_code_use){.longest_value = pass->refines ? 1 : fitting, .has_runs = true};
    }
    int slot = use.is_dc ? slots >> 4 : slots & 15;
    const uint8_t *spec = slot < PF_TABLE_SLOTS ? self->seen.codes[!use.is_dc][slot] : NULL;
    return spec && pf_code_build(self->next_code, spec, use) ? self->next_code++ : NULL;
}

/* A component keeps the quantisation table that was there at its first scan. */
static bool keep_quant(const reader *self, int component)
{
    int slot = in_frame(self, component)[2];
    const uint8_t *quant = slot < PF_TABLE_SLOTS ? self->seen.quants[slot] : NULL;
    self->script->frame.components[component] = (pf_component){.quant = quant};
    return quant;
}

/* The components must come in the frame's order. */
static bool read_components(reader *self, const uint8_t *in_scan, pf_pass *pass)
{
    int count = self->script->frame.component_count;
    int component = 0;
    for (int i = 0; i < pass->component_count; i++, component++, in_scan += 2) {
        while (component < count && in_frame(self, component)[0] != in_scan[0])
            component++;
        if (component == count || !follows_on(self->low_bits[component], pass))
            return false;
        pass->components[i] = component;
        if (pass->first == 0 && pass->refines)
            continue; /* plain bits */
        pass->codes[i] = build_code(self, pass, in_scan[1]);
        if (!pass->codes[i] || (pass->first == 0 && !keep_quant(self, component)))
            return false;
    }
    return true;
}

/* A scan of luma alone leaves out the blocks that only fill up an MCU. */
static void lay_out(const pf_frame *frame, int interval, pf_pass *pass)
{
    bool only_luma = pass->component_count == 1 && pass->components[0] == 0;
    pass->across = only_luma ? frame->luma_across : 1;
    pass->down = only_luma ? frame->luma_down : 1;
    pass->columns = only_luma ? pf_shrunk(frame->width, 8) : frame->mcu_columns;
    pass->lines = only_luma ? pf_shrunk(frame->height, 8) : pf_frame_mcu_rows(frame);
    pass->interval = interval ? interval : pass->columns * pass->lines;
}

static bool copy_bits(reader *self, pf_pass *pass, pf_simd simd)
{
    int intervals = (int)pf_div_up(pass->columns * pass->lines, pass->interval);
    if (intervals >= self->restarts_end - self->restarts ||
        !pf_scan_copy(&self->seen.rest, intervals, simd, self->data, self->restarts))
        return false;
    pass->bits = (pf_scan){self->data, self->restarts[intervals], self->restarts};
    self->restarts += intervals;
    return true;
}

static bool read_pass(reader *self, pf_pass *pass, pf_simd simd)
{
    pf_bytes header = self->seen.scan;
    if (header.size < 6 || header.size != 4 + 2 * (size_t)header.data[0])
        return false;
    *pass = (pf_pass){.component_count = header.data[0]};
    if (!read_range(header.data + header.size - 3, pass) ||
        !read_components(self, header.data + 1, pass))
        return false;
    lay_out(&self->script->frame, self->seen.interval, pass);
    return copy_bits(self, pass, simd);
}

static bool needs_no_smoothing(const reader *self)
{
    for (int i = 0; i < self->script->frame.component_count; i++) {
        for (int k = 1; k < SMOOTHED_COEFFICIENTS; k++) {
            if (self->low_bits[i][k] != 0)
                return false;
        }
    }
    return true;
}

bool pf_script_read(pf_bytes file, pf_simd simd, pf_arena *scratch, pf_script *script)
{
    reader self = {script};
    const pf_frame *frame = &script->frame;
    if (!read_frame(file, &self.seen, &script->frame))
        return false;
    memset(self.low_bits, UNSEEN, sizeof self.low_bits);
    self.next_code = pf_arena_take(scratch, MOST_CODES * sizeof(pf_code));
    self.data = pf_arena_take(scratch, frame->scan.size + SLACK);
    self.restarts = pf_arena_take(scratch, most_restarts(frame) * sizeof(uint32_t));
    self.restarts_end = self.restarts + most_restarts(frame);
    self.restarts[0] = 0;

    for (script->pass_count = 0; !self.seen.has_ended; script->pass_count++) {
        if (script->pass_count == PF_MOST_SCANS ||
            !read_pass(&self, &script->passes[script->pass_count], simd) ||
            !pf_segments_read_on(&self.seen))
            return false;
    }
    memset(self.data + self.restarts[0] / 8, 0, SLACK);
    return needs_no_smoothing(&self);
}
