#include "workers/codec/baseline/seek.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum {
    TABLE_VERSION = 1,
    POSITION_BITS = 31,
    DC_RANGE = 1 << PF_SEEK_DC_BITS,

    PERCENT_OF_FILE = 3,
    KEEPER_ALLOWANCE = 32, /* of those bytes, for the bookkeeping of a cache or an index */
    MOST_POINTS_PER_ROW = 32,
    WIDEST_SPACING = 4096, /* bounds the work that a table can ask for */
};

/* The header is four 32-bit fields. The checksum is of the file and then of all that follows it. */
enum { CHECKSUM_AT = 0, VERSION_AT = 4, FILE_SIZE_AT = 8, SPACING_AT = 12 };

static uint32_t read_field(const uint8_t *table, int at)
{
    uint32_t field;
    memcpy(&field, table + at, sizeof field);
    return le32toh(field);
}

static void write_field(uint8_t *table, int at, uint32_t value)
{
    uint32_t field = htole32(value);
    memcpy(table + at, &field, sizeof field);
}

static uint32_t checksum(pf_bytes table, pf_bytes file)
{
    uint32_t of_file = libdeflate_crc32(0, file.data, file.size);
    return libdeflate_crc32(of_file, table.data + VERSION_AT, table.size - VERSION_AT);
}

/* 0 if the spacing is not allowed. */
static size_t table_size(const pf_frame *frame, uint32_t spacing)
{
    if (spacing == 0)
        return frame->interval <= WIDEST_SPACING ? PF_SEEK_HEADER_SIZE : 0;
    if (spacing > WIDEST_SPACING)
        return 0;
    return PF_SEEK_HEADER_SIZE + (size_t)(frame->mcu_count - 1) / spacing * PF_SEEK_POINT_SIZE;
}

pf_seek_plan pf_seek_plan_for(pf_bytes file, const pf_frame *frame)
{
    size_t budget = file.size * PERCENT_OF_FILE / 100;
    if (budget < KEEPER_ALLOWANCE + PF_SEEK_HEADER_SIZE || file.size > UINT32_MAX)
        return (pf_seek_plan){0};
    int64_t points =
        (int64_t)(budget - KEEPER_ALLOWANCE - PF_SEEK_HEADER_SIZE) / PF_SEEK_POINT_SIZE;
    int spacing = (int)pf_div_up(frame->mcu_count, points + 1);
    spacing = PF_MAX(spacing, frame->mcu_columns / MOST_POINTS_PER_ROW);
    if (spacing >= frame->interval) /* the restarts are as good */
        spacing = 0;
    size_t size = table_size(frame, (uint32_t)spacing);
    return (pf_seek_plan){size ? spacing : 0, size};
}

static size_t point_offset(int spacing, int mcu)
{
    return PF_SEEK_HEADER_SIZE + (size_t)(mcu / spacing - 1) * PF_SEEK_POINT_SIZE;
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
    write_field(table, VERSION_AT, TABLE_VERSION);
    write_field(table, FILE_SIZE_AT, (uint32_t)file.size);
    write_field(table, SPACING_AT, (uint32_t)plan.spacing);
    write_field(table, CHECKSUM_AT, checksum((pf_bytes){table, plan.size}, file));
}

bool pf_seek_serves(pf_bytes table, pf_bytes file, const pf_frame *frame)
{
    return table.size >= PF_SEEK_HEADER_SIZE &&
           read_field(table.data, VERSION_AT) == TABLE_VERSION &&
           read_field(table.data, FILE_SIZE_AT) == file.size &&
           table.size == table_size(frame, read_field(table.data, SPACING_AT)) &&
           read_field(table.data, CHECKSUM_AT) == checksum(table, file);
}

static int spacing_of(pf_bytes table)
{
    return table.size ? (int)read_field(table.data, SPACING_AT) : 0;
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
