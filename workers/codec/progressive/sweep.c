#include "workers/codec/progressive/sweep.h"

#include "workers/codec/progressive/strips.h"

enum { MOST_STRIPS = PF_MOST_SCANS * PF_BAND_ROWS * 2 };

typedef struct sweeper {
    const pf_sweep *job;
    pf_ac_loops loops;
    pf_rect mcus; /* those to read, but for the ends of lines that lead to others */
    pf_band band;
    pf_point points[PF_MOST_SCANS]; /* where each scan left the band before */

    pf_strip *strips;
    int strip_count;
} sweeper;

size_t pf_sweep_scratch(const pf_frame *frame)
{
    return pf_band_scratch(frame) + pf_arena_cost(MOST_STRIPS * sizeof(pf_strip));
}

static int end_line(const pf_pass *pass, int end_row)
{
    return PF_MIN(end_row * pass->down, pass->lines);
}

static bool starts_at_point(const sweeper *self, const pf_pass *pass, int line)
{
    return self->job->table && pf_grid_has_line(&self->job->grid, pass, line);
}

/* Cuts a scan's lines in the band into strips, at each line that has a point. */
static void add_strips(sweeper *self, const pf_pass *pass)
{
    const pf_sweep *job = self->job;
    pf_rect mcus = self->mcus;
    int column = mcus.x * pass->across;
    int right = PF_MIN((mcus.x + mcus.width) * pass->across, pass->columns);
    int end = end_line(pass, self->band.end);
    for (int line = self->band.top * pass->down; line < end;) {
        pf_strip *strip = &self->strips[self->strip_count++];
        *strip = (pf_strip){pass, self->points[pass - job->script->passes], line, column};
        if (starts_at_point(self, pass, line))
            strip->point = pf_grid_get(&job->grid, job->table, pass, line, column);
        do
            strip->last_line = line++;
        while (line < end && !starts_at_point(self, pass, line));
        bool leads_on =
            line < end_line(pass, mcus.y + mcus.height) && !starts_at_point(self, pass, line);
        strip->last_stop = leads_on ? pass->columns : right;
    }
}

/* Records the strip's point if the new table has one there, and stops at the next. */
static void record(const pf_sweep *job, pf_strip *strip)
{
    const pf_pass *pass = strip->pass;
    if (!pf_grid_has_line(&job->grid, pass, strip->line))
        return;
    int spacing = job->grid.columns * pass->across;
    int past = strip->column % spacing;
    if (past == 0)
        pf_grid_put(&job->grid, job->new_table, pass, strip->line, strip->column, &strip->point);
    strip->stop = PF_MIN(strip->stop, strip->column - past + spacing);
}

static void set_stop(const pf_sweep *job, pf_strip *strip)
{
    const pf_pass *pass = strip->pass;
    int unit = strip->line * pass->columns + strip->column;
    int restart = strip->column + pass->interval - unit % pass->interval;
    strip->stop = strip->line == strip->last_line ? strip->last_stop : pass->columns;
    strip->stop = PF_MIN(strip->stop, restart);
    if (job->new_table)
        record(job, strip);
}

/* If an interval ends at the stop, only the padding of a byte may be left of it. */
static bool pass_restart(pf_strip *strip)
{
    const pf_pass *pass = strip->pass;
    int unit = strip->line * pass->columns + strip->stop;
    if (unit % pass->interval != 0 && unit != pass->lines * pass->columns)
        return true;
    uint32_t restart = pass->bits.restarts[pf_div_up(unit, pass->interval)];
    if (restart - strip->point.position >= 8)
        return false;
    strip->point = (pf_point){restart};
    return true;
}

/* Goes on from the stop. False if the strip ends there. */
static bool move_on(sweeper *self, pf_strip *strip)
{
    const pf_pass *pass = strip->pass;
    if (strip->line == strip->last_line && strip->stop == strip->last_stop) {
        if (strip->line + 1 == end_line(pass, self->band.end))
            self->points[pass - self->job->script->passes] = strip->point;
        return false;
    }
    strip->line += strip->stop == pass->columns;
    strip->column = strip->stop == pass->columns ? 0 : strip->stop;
    return true;
}

static bool run_strips(sweeper *self, pf_strips_decode *decode)
{
    while (self->strip_count > 0) {
        for (int i = 0; i < self->strip_count; i++)
            set_stop(self->job, &self->strips[i]);
        if (!decode(&self->band, self->strips, self->strip_count))
            return false;
        int kept = 0;
        for (int i = 0; i < self->strip_count; i++) {
            if (!pass_restart(&self->strips[i]))
                return false;
            if (move_on(self, &self->strips[i]))
                self->strips[kept++] = self->strips[i];
        }
        self->strip_count = kept;
    }
    return true;
}

/* A scan depends only on those that gave higher bits of its own coefficients. So scans of the same
 * stage can be read at once. The highest stage has those that give the first few bits, and the
 * others those that refine one bit. */
enum { FIRST_STAGE = 14 };

static int stage_of(const pf_pass *pass)
{
    return pass->refines ? pass->low_bit : FIRST_STAGE;
}

static bool decode_band(sweeper *self)
{
    const pf_script *script = self->job->script;
    const pf_pass *end = script->passes + script->pass_count;
    for (int stage = FIRST_STAGE; stage >= 0; stage--) {
        for (int is_ac = 0; is_ac < 2; is_ac++) {
            for (const pf_pass *pass = script->passes; pass < end; pass++) {
                if (stage_of(pass) == stage && (pass->first > 0) == is_ac)
                    add_strips(self, pass);
            }
            pf_strips_decode *ac = stage == FIRST_STAGE ? self->loops.first : self->loops.refine;
            if (!run_strips(self, is_ac ? ac : pf_strips_decode_dc))
                return false;
        }
    }
    return true;
}

static pf_rect mcus_to_read(const pf_sweep *job, pf_rect drawn)
{
    const pf_frame *frame = &job->script->frame;
    if (!job->table)
        return (pf_rect){0, 0, frame->mcu_columns, pf_frame_mcu_rows(frame)};
    int left = drawn.x % job->grid.columns, above = drawn.y % job->grid.rows;
    return (pf_rect){drawn.x - left, drawn.y - above, drawn.width + left, drawn.height + above};
}

bool pf_sweep_run(const pf_sweep *sweep, pf_simd simd, pf_arena scratch)
{
    const pf_script *script = sweep->script;
    pf_rect drawn = sweep->canvas ? sweep->canvas->mcus : (pf_rect){0};
    sweeper self = {sweep, pf_ac_loops_for(simd), mcus_to_read(sweep, drawn)};
    pf_band_init(&self.band, &script->frame, drawn, &scratch);
    self.strips = pf_arena_take(&scratch, MOST_STRIPS * sizeof(pf_strip));
    for (int i = 0; i < script->pass_count; i++)
        self.points[i].position = script->passes[i].bits.restarts[0];

    int end = self.mcus.y + self.mcus.height;
    for (int top = self.mcus.y; top < end; top += PF_BAND_ROWS) {
        pf_band_move(&self.band, top, PF_MIN(top + PF_BAND_ROWS, end));
        if (!decode_band(&self) || (sweep->canvas && !pf_band_draw(&self.band, sweep->canvas)))
            return false;
    }
    return true;
}
