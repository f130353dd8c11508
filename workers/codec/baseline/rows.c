#include "workers/codec/baseline/rows.h"

#include <limits.h>

enum {
    NO_ROW = INT_MAX,
    FURTHEST_START = PF_SCAN_SLACK / 4 * 8, /* of a burst, in bits past the scan's end */
};

_Static_assert(FURTHEST_START + PF_LANE_BLOCKS * PF_LONGEST_BLOCK + 64 <= PF_SCAN_SLACK * 8,
               "a burst must end within the slack");

/* A lane's progress along its row. */
typedef struct row_task {
    int row;
    int first, end;   /* the MCUs to draw */
    int mcu;          /* where the burst started */
    int burst;        /* its MCUs */
    int next_restart; /* an MCU */
    int dc[PF_MOST_COMPONENTS];
} row_task;

typedef struct row_work {
    const pf_frame *frame;
    const pf_scan *scan;
    const pf_seek_point *starts;
    pf_lanes *lanes;
    pf_canvas *canvas;
    row_task tasks[PF_LANE_COUNT];
    int burst_mcus;
    int next_row, end_row;
} row_work;

static int first_unfinished_row(const row_work *rows)
{
    int row = rows->next_row;
    for (int i = 0; i < PF_LANE_COUNT; i++)
        row = PF_MIN(row, rows->tasks[i].row);
    return row;
}

/* Sizes the next burst, and gives its blocks. */
static int plan_burst(const row_work *rows, row_task *task)
{
    int stop = PF_MIN(task->end, task->next_restart);
    task->burst = PF_MIN(stop - task->mcu, rows->burst_mcus);
    return task->burst * rows->frame->mcu_blocks;
}

static void clear_blocks(pf_lane *lane, int first, int count)
{
    memset(lane->coefficients + first * 64, 0, (size_t)count * 64 * sizeof(int16_t));
}

static void start_at(const row_work *rows, row_task *task, pf_lane *lane,
                     const pf_seek_point *point)
{
    int interval = rows->frame->interval;
    task->mcu = point->mcu;
    task->next_restart = (point->mcu / interval + 1) * interval;
    memcpy(task->dc, point->dc, sizeof task->dc);
    int blocks = plan_burst(rows, task);
    pf_lane_start(lane, point->position, blocks);
    clear_blocks(lane, 0, blocks + PF_OVERRUN_BLOCKS);
}

/* What the lane decoded past its goal is the start of its next burst. */
static void carry_on(const row_work *rows, row_task *task, pf_lane *lane)
{
    ptrdiff_t taken = lane->goal + 1;
    int blocks = plan_burst(rows, task);
    memmove(lane->coefficients, lane->coefficients + taken,
            PF_OVERRUN_BLOCKS * 64 * sizeof(int16_t));
    clear_blocks(lane, PF_OVERRUN_BLOCKS, blocks);
    lane->last -= taken;
    lane->flaws >>= taken / 64;
    lane->goal = blocks * 64 - 1;
}

static void take_row(row_work *rows, row_task *task, pf_lane *lane)
{
    pf_rect mcus = rows->canvas->mcus;
    if (rows->next_row == rows->end_row ||
        rows->next_row - first_unfinished_row(rows) >= PF_CANVAS_OPEN_ROWS) {
        pf_lane_idle(lane);
        return;
    }
    task->row = rows->next_row++;
    task->first = task->row * rows->frame->mcu_columns + mcus.x;
    task->end = task->first + mcus.width;
    start_at(rows, task, lane, &rows->starts[task->row - mcus.y]);
}

/* A block's DC is coded as the change from the component's previous block. */
static void add_up_dc(const pf_frame *frame, row_task *task, int16_t *block)
{
    int luma_blocks = frame->luma_across * frame->luma_down;
    bool color = frame->component_count == 3;
    int luma = task->dc[0], cb = task->dc[1], cr = task->dc[2];
    for (int mcu = 0; mcu < task->burst; mcu++) {
        for (int i = 0; i < luma_blocks; i++, block += 64)
            luma = block[0] = (int16_t)(block[0] + luma);
        if (color) {
            cb = block[0] = (int16_t)(block[0] + cb);
            cr = block[64] = (int16_t)(block[64] + cr);
            block += 128;
        }
    }
    task->dc[0] = luma;
    task->dc[1] = cb;
    task->dc[2] = cr;
}

static bool draw_burst(const row_work *rows, row_task *task, pf_lane *lane)
{
    int blocks = rows->frame->mcu_blocks;
    if (pf_any_flawed(lane->flaws, 0, task->burst * blocks))
        return false;
    add_up_dc(rows->frame, task, lane->coefficients);

    int from = PF_MAX(task->mcu, task->first);
    const int16_t *coefficients = lane->coefficients;
    int skipped = from - task->mcu;
    task->mcu += task->burst;
    return from >= task->mcu ||
           pf_canvas_draw(rows->canvas, coefficients + skipped * blocks * 64,
                          rows->canvas->mcus.x + from - task->first, task->row, task->mcu - from);
}

/* Takes the results of a burst that has ended, and starts another. */
static bool attend(row_work *rows, row_task *task, pf_lane *lane)
{
    if (task->row == NO_ROW) {
        take_row(rows, task, lane);
    } else if (!draw_burst(rows, task, lane)) {
        return false;
    } else if (task->mcu == task->end) {
        task->row = NO_ROW;
        pf_canvas_finish_above(rows->canvas, first_unfinished_row(rows));
        take_row(rows, task, lane);
    } else if (task->mcu == task->next_restart) {
        uint32_t position = rows->scan->restarts[task->mcu / rows->frame->interval];
        start_at(rows, task, lane, &(pf_seek_point){task->mcu, position});
    } else {
        carry_on(rows, task, lane);
    }
    /* Only a forged point leads far past the end. */
    return lane->position <= rows->scan->end + FURTHEST_START;
}

bool pf_rows_decode(const pf_scan *scan, const pf_seek_point *starts, pf_lanes *lanes,
                    pf_canvas *canvas)
{
    row_work rows = {canvas->frame,
                     scan,
                     starts,
                     lanes,
                     canvas,
                     .burst_mcus = PF_BURST_BLOCKS / canvas->frame->mcu_blocks,
                     .next_row = canvas->mcus.y,
                     .end_row = canvas->mcus.y + canvas->mcus.height};
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        rows.tasks[i].row = NO_ROW;
        pf_lane_start(&lanes->lane[i], 0, 0);
    }
    for (;;) {
        for (int i = 0; i < PF_LANE_COUNT; i++) {
            if (pf_lane_has_ended(&lanes->lane[i]) &&
                !attend(&rows, &rows.tasks[i], &lanes->lane[i]))
                return false;
        }
        if (first_unfinished_row(&rows) == rows.end_row)
            return true;
        lanes->run(lanes);
    }
}
