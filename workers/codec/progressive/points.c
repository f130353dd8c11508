#include "workers/codec/progressive/points.h"

enum {
    TABLE_VERSION = 2,
    DC_MIDDLE = 1 << (PF_SEEK_DC_BITS - 1),
    LONGEST_RUN = (1 << 15) - 1,
    MOST_POINTS_PER_ROW = 16,
};

static int bit_width(uint32_t value)
{
    return 32 - __builtin_clz(value | 1);
}

/* A point's fields are a position, and then a run or DC values, as its scan needs. */
static int position_bits(const pf_pass *pass)
{
    return bit_width(pass->bits.end - pass->bits.restarts[0]);
}

/* Where every line has a point, a run need reach no further than the end of its own. */
static int longest_run(const pf_grid *grid, const pf_pass *pass)
{
    return grid->rows == 1 ? pass->columns : LONGEST_RUN;
}

static int run_bits(const pf_grid *grid, const pf_pass *pass)
{
    return pass->first > 0 ? bit_width((uint32_t)longest_run(grid, pass)) : 0;
}

static int dc_count(const pf_pass *pass)
{
    return pass->first == 0 && !pass->refines ? pass->component_count : 0;
}

static int point_bits(const pf_grid *grid, const pf_pass *pass)
{
    return position_bits(pass) + run_bits(grid, pass) + dc_count(pass) * PF_SEEK_DC_BITS;
}

static size_t mcus_across(const pf_grid *grid)
{
    return (size_t)pf_div_up(grid->script->frame.mcu_columns, grid->columns);
}

static int mcu_bits(const pf_grid *grid)
{
    return grid->offsets[grid->script->pass_count];
}

static pf_grid lay_out(const pf_script *script, int columns, int rows)
{
    pf_grid grid = {script, columns, rows};
    for (int i = 0; i < script->pass_count; i++) {
        const pf_pass *pass = &script->passes[i];
        int lines = rows == 1 ? pass->down : 1;
        grid.offsets[i + 1] = grid.offsets[i] + lines * point_bits(&grid, pass);
    }
    size_t mcus = mcus_across(&grid) * (size_t)pf_div_up(pf_frame_mcu_rows(&script->frame), rows);
    grid.size = PF_SEAL_SIZE + (mcus * (size_t)mcu_bits(&grid) + 7) / 8;
    return grid;
}

/* How many MCUs' points, like those of `grid`, a table of `budget` bytes holds. */
static int64_t affordable(pf_grid grid, size_t budget)
{
    return budget ? (int64_t)(budget - PF_SEAL_SIZE) * 8 / mcu_bits(&grid) : 0;
}

pf_grid pf_grid_plan(const pf_script *script, pf_bytes file)
{
    int columns = script->frame.mcu_columns, rows = pf_frame_mcu_rows(&script->frame);
    size_t budget = pf_seal_budget(file);
    int64_t per_row = affordable(lay_out(script, columns, 1), budget) / rows;
    if (per_row > 0)
        return lay_out(script, (int)pf_div_up(columns, PF_MIN(per_row, MOST_POINTS_PER_ROW)), 1);
    int64_t in_all = affordable(lay_out(script, columns, 2), budget);
    if (in_all > 0)
        return lay_out(script, columns, (int)PF_MAX(pf_div_up(rows, in_all), 2));
    return (pf_grid){0};
}

bool pf_grid_read(pf_bytes table, const pf_script *script, pf_bytes file, pf_grid *grid)
{
    if (!pf_seal_holds(table, TABLE_VERSION, file))
        return false;
    int columns = (int)(pf_seal_spacing(table) & 0xffff);
    int rows = (int)(pf_seal_spacing(table) >> 16);
    if (columns == 0 || rows == 0 || (rows > 1 && columns != script->frame.mcu_columns))
        return false;
    *grid = lay_out(script, columns, rows);
    return grid->size == table.size;
}

void pf_grid_seal(const pf_grid *grid, uint8_t *table, pf_bytes file)
{
    pf_seal_write(table, grid->size, TABLE_VERSION, (uint32_t)(grid->rows << 16 | grid->columns),
                  file);
}

/* A point's first bit in the table. */
static size_t locate(const pf_grid *grid, const pf_pass *pass, int line, int column)
{
    size_t mcu = (size_t)(line / (grid->rows * pass->down)) * mcus_across(grid) +
                 (size_t)(column / (grid->columns * pass->across));
    int within =
        grid->offsets[pass - grid->script->passes] + line % pass->down * point_bits(grid, pass);
    return PF_SEAL_SIZE * 8 + mcu * (size_t)mcu_bits(grid) + (size_t)within;
}

static uint32_t get_field(const uint8_t *table, size_t *at, int bits)
{
    uint64_t word;
    memcpy(&word, table + *at / 8, sizeof word);
    word = le64toh(word) >> *at % 8;
    *at += (size_t)bits;
    return (uint32_t)(word % (UINT64_C(1) << bits));
}

static void put_field(uint8_t *table, size_t *at, int bits, uint32_t value)
{
    uint64_t word;
    memcpy(&word, table + *at / 8, sizeof word);
    word |= htole64((uint64_t)value << *at % 8);
    memcpy(table + *at / 8, &word, sizeof word);
    *at += (size_t)bits;
}

pf_point pf_grid_get(const pf_grid *grid, const uint8_t *table, const pf_pass *pass, int line,
                     int column)
{
    size_t at = locate(grid, pass, line, column);
    pf_point point = {pass->bits.restarts[0] + get_field(table, &at, position_bits(pass))};
    point.position = PF_MIN(point.position, pass->bits.end); /* in case it is forged */
    point.run = (int)get_field(table, &at, run_bits(grid, pass));
    for (int i = 0; i < dc_count(pass); i++)
        point.dc[i] = (int)get_field(table, &at, PF_SEEK_DC_BITS) - DC_MIDDLE;
    return point;
}

void pf_grid_put(const pf_grid *grid, uint8_t *table, const pf_pass *pass, int line, int column,
                 const pf_point *point)
{
    size_t at = locate(grid, pass, line, column);
    put_field(table, &at, position_bits(pass), point->position - pass->bits.restarts[0]);
    put_field(table, &at, run_bits(grid, pass),
              (uint32_t)PF_MIN(point->run, longest_run(grid, pass)));
    for (int i = 0; i < dc_count(pass); i++)
        put_field(table, &at, PF_SEEK_DC_BITS, (uint32_t)(point->dc[i] + DC_MIDDLE));
}
