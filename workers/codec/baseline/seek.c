#include "workers/codec/baseline/seek.h"

#include <endian.h>
#include <string.h>

enum {
    TABLE_VERSION = 1,
    POSITION_BITS = 31,
    DC_RANGE = 1 << PF_SEEK_DC_BITS,

    MOST_POINTS_PER_ROW = 32,
    WIDEST_SPACING = 4096, /* bounds the work that a table can ask for */
};

/* 0 if the spacing is not allowed. */
static size_t table_size(const pf_frame *frame, uint32_t spacing)
{
    if (spacing == 0)
        return frame->interval <= WIDEST_SPACING ? PF_SEAL_SIZE : 0;
    if (spacing > WIDEST_SPACING)
        return 0;
    return PF_SEAL_SIZE + (size_t)(frame->mcu_count - 1) / spacing * PF_SEEK_POINT_SIZE;
}

pf_seek_plan pf_seek_plan_for(pf_bytes file, const pf_frame *frame)
{
    size_t budget = pf_seal_budget(file);
    if (budget == 0)
        return (pf_seek_plan){0};
    int64_t points = (int64_t)(budget - PF_SEAL_SIZE) / PF_SEEK_POINT_SIZE;
    int spacing = (int)pf_div_up(frame->mcu_count, points + 1);
    spacing = PF_MAX(spacing, frame->mcu_columns / MOST_POINTS_PER_ROW);
    if (spacing >= frame->interval) /* the restarts are as good */
        spacing = 0;
    size_t size = table_size(frame, (uint32_t)spacing);
    return (pf_seek_plan){size ? spacing : 0, size};
}

static size_t point_offset(int spacing, int mcu)
{
    return PF_SEAL_SIZE + (size_t)(mcu / spacing - 1) * PF_SEEK_POINT_SIZE;
}

void pf_seek_put(uint8_t *table, int spacing, const pf_seek_point *point)
{
    uint64_t packed = point->position;
    for (int i = 0; i < PF_MOST_COMPONENTS; i++)
        packed |= (uint64_t)(point->dc[i] + DC_RANGE / 2) << (POSITION_BITS + i * PF_SEEK_DC_BITS);
    packed = htole64(packed);
    memcpy(table + point_offset(spacing, point->mcu), &packed, sizeof packed);
}

static pf_seek_point get_point(const uint8_t *table, int spacing, int mcu)
{
    uint64_t packed;
    memcpy(&packed, table + point_offset(spacing, mcu), sizeof packed);
    packed = le64toh(packed);
    pf_seek_point point = {mcu, (uint32_t)(packed % (UINT64_C(1) << POSITION_BITS))};
    packed >>= POSITION_BITS;
    for (int i = 0; i < PF_MOST_COMPONENTS; i++, packed >>= PF_SEEK_DC_BITS)
        point.dc[i] = (int)(packed % DC_RANGE) - DC_RANGE / 2;
    return point;
}

void pf_seek_seal(uint8_t *table, pf_seek_plan plan, pf_bytes file)
{
    pf_seal_write(table, plan.size, TABLE_VERSION, (uint32_t)plan.spacing, file);
}

bool pf_seek_serves(pf_bytes table, pf_bytes file, const pf_frame *frame)
{
    return pf_seal_holds(table, TABLE_VERSION, file) &&
           table.size == table_size(frame, pf_seal_spacing(table));
}

static int spacing_of(pf_bytes table)
{
    return table.size ? (int)pf_seal_spacing(table) : 0;
}

pf_seek_point pf_seek_find(pf_bytes table, const pf_frame *frame, const pf_scan *scan, int mcu)
{
    int spacing = spacing_of(table);
    int restart = mcu / frame->interval;
    if (spacing > 0 && mcu - mcu % spacing > restart * frame->interval)
        return get_point(table.data, spacing, mcu - mcu % spacing);
    return (pf_seek_point){restart * frame->interval, scan->restarts[restart]};
}

pf_seek_point pf_seek_after(pf_bytes table, const pf_frame *frame, const pf_scan *scan, int mcu)
{
    int spacing = spacing_of(table);
    int restart = mcu / frame->interval + 1;
    int next_restart = PF_MIN(restart * frame->interval, frame->mcu_count);
    int next_point = spacing > 0 ? (mcu / spacing + 1) * spacing : next_restart;
    if (next_point < next_restart)
        return get_point(table.data, spacing, next_point);
    return (pf_seek_point){next_restart, scan->restarts[restart]};
}
