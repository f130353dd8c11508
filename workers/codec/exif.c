#include "workers/codec/exif.h"

#include "workers/codec/format.h"

enum { NAME_SIZE = 6, ENTRY_SIZE = 12, TAG_ORIENTATION = 0x112, TYPE_SHORT = 3, TYPE_LONG = 4 };

/* EXIF is laid out as a TIFF file, in either byte order. */
typedef struct tiff {
    pf_bytes bytes;
    bool little_endian;
} tiff;

/* 0 past the end. */
static uint32_t number_at(const tiff *file, size_t at, size_t size)
{
    if (pf_add(at, size) > file->bytes.size)
        return 0;
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | file->bytes.data[at + (file->little_endian ? size - 1 - i : i)];
    return number;
}

static int orientation_in(const tiff *file, size_t entry)
{
    uint32_t type = number_at(file, entry + 2, 2);
    if (type != TYPE_SHORT && type != TYPE_LONG)
        return 1;
    uint32_t value = number_at(file, entry + 8, type == TYPE_SHORT ? 2 : 4);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

bool pf_exif_is_named(pf_bytes bytes)
{
    return pf_bytes_match(bytes, 0, "Exif\0\0", NAME_SIZE);
}

int pf_exif_orientation(pf_bytes exif)
{
    while (pf_exif_is_named(exif))
        exif = pf_bytes_from(exif, NAME_SIZE);
    tiff file = {exif, .little_endian = pf_bytes_match(exif, 0, "II*\0", 4)};
    if (!file.little_endian && !pf_bytes_match(exif, 0, "MM\0*", 4))
        return 1;

    size_t directory = number_at(&file, 4, 4);
    size_t entry = directory + 2;
    for (uint32_t left = number_at(&file, directory, 2); left > 0 && entry < exif.size; left--) {
        if (number_at(&file, entry, 2) == TAG_ORIENTATION)
            return orientation_in(&file, entry);
        entry += ENTRY_SIZE;
    }
    return 1;
}
