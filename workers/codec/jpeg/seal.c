#include "workers/codec/jpeg/seal.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum {
    PERCENT_OF_FILE = 3,
    KEEPER_ALLOWANCE = 32, /* of those bytes, for the bookkeeping of a cache or an index */
};

/* A seal is four 32-bit fields. The checksum is of the file and then of all that follows it. */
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

size_t pf_seal_budget(pf_bytes file)
{
    size_t share = file.size * PERCENT_OF_FILE / 100;
    if (share < KEEPER_ALLOWANCE + PF_SEAL_SIZE || file.size > UINT32_MAX)
        return 0;
    return share - KEEPER_ALLOWANCE;
}

void pf_seal_write(uint8_t *table, size_t size, uint32_t version, uint32_t spacing, pf_bytes file)
{
    write_field(table, VERSION_AT, version);
    write_field(table, FILE_SIZE_AT, (uint32_t)file.size);
    write_field(table, SPACING_AT, spacing);
    write_field(table, CHECKSUM_AT, checksum((pf_bytes){table, size}, file));
}

bool pf_seal_holds(pf_bytes table, uint32_t version, pf_bytes file)
{
    return table.size >= PF_SEAL_SIZE && read_field(table.data, VERSION_AT) == version &&
           read_field(table.data, FILE_SIZE_AT) == file.size &&
           read_field(table.data, CHECKSUM_AT) == checksum(table, file);
}

uint32_t pf_seal_spacing(pf_bytes table)
{
    return read_field(table.data, SPACING_AT);
}
