/* Numbers as files store them, whatever the host's byte order. */
#pragma once

#include <stdint.h>

static inline unsigned pf_big_endian16(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static inline uint32_t pf_big_endian32(const uint8_t *bytes)
{
    return (uint32_t)pf_big_endian16(bytes) << 16 | pf_big_endian16(bytes + 2);
}

static inline uint64_t pf_little_endian(const uint8_t *bytes, int size)
{
    uint64_t number = 0;
    while (size-- > 0)
        number = number << 8 | bytes[size];
    return number;
}
