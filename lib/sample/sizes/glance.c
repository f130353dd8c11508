#include "lib/sample/sizes/glance.h"

#include "workers/base/size.h"
#include "workers/codec/format.h"
#include "workers/codec/jpeg/markers.h"

/* The second holds a camera's EXIF, thumbnail and all, with as much again to spare. */
enum { SHORT_READ = 16 << 10, LONG_READ = 128 << 10 };

typedef struct peephole {
    pf_file file;
    uint64_t start, size; /* of the image in that */
    uint8_t buffer[LONG_READ + PF_PADDING];
} peephole;

/* Empty on failure. */
static pf_bytes read_part(peephole *self, uint64_t offset, size_t most)
{
    size_t size = (size_t)PF_MIN(self->size - offset, most);
    memset(self->buffer + size, 0, PF_PADDING);
    bool ok = pf_file_read(&self->file, self->start + offset, self->buffer, size, NULL);
    return (pf_bytes){self->buffer, ok ? size : 0};
}

static bool glance_at_jpeg(peephole *self, pf_bytes head, pf_header *header)
{
    pf_jpeg_outline outline;
    if (!pf_jpeg_read_outline(head, &outline, NULL) &&
        !pf_jpeg_read_outline(read_part(self, 0, LONG_READ), &outline, NULL))
        return false;
    *header = (pf_header){
        .width = outline.width, .height = outline.height, .orientation = outline.orientation};
    return true;
}

static bool mentions(pf_bytes part, const char *chunk_type)
{
    return memmem(part.data, part.size, chunk_type, 4) != NULL;
}

/* EXIF may stand before the image data or after it. The few files that have any are read whole. */
static bool glance_at_png(peephole *self, pf_bytes head, pf_header *header)
{
    enum { TYPE_AT = 12, WIDTH_AT = 16, HEIGHT_AT = 20 };
    if (self->size <= LONG_READ || !pf_bytes_match(head, TYPE_AT, "IHDR", 4) ||
        !mentions(head, "IDAT") || mentions(head, "eXIf"))
        return false;
    *header = (pf_header){.width = (int)pf_big_endian32(head.data + WIDTH_AT),
                          .height = (int)pf_big_endian32(head.data + HEIGHT_AT),
                          .orientation = 1};
    pf_bytes tail = read_part(self, self->size - LONG_READ, LONG_READ);
    return header->width > 0 && header->height > 0 && tail.size > 0 && !mentions(tail, "eXIf");
}

bool pf_glance(const pf_location *location, pf_header *header)
{
    const pf_file_extent *extent = &location->extent;
    peephole self; /* too large to be cleared for nothing */
    self.file = (pf_file){0};
    if (!pf_file_open(&self.file, location->store, location->path, NULL))
        return false;
    self.start = extent->offset;
    self.size = extent->edition ? extent->length : self.file.stat.size;
    bool is_same = !extent->edition || extent->edition == self.file.stat.edition;
    pf_bytes head = is_same ? read_part(&self, 0, SHORT_READ) : (pf_bytes){0};
    bool found = pf_jpeg_codec.recognises(head)
                     ? glance_at_jpeg(&self, head, header)
                     : pf_png_codec.recognises(head) && glance_at_png(&self, head, header);
    pf_file_close(&self.file);
    return found;
}
