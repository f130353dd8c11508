/* The extensions of image files, in any case of their letters. The content picks the decoder, so
 * these only decide which files count. */
#pragma once

#include "workers/codec/codec.h"

/* A set of them, with a bit for each. */
typedef uint64_t pf_extensions;

/* The value of the option `extensions` for torchvision's, which are also release 0.1.0's. */
#define PF_IMAGEFOLDER "imagefolder"

typedef enum pf_extension_kind {
    PF_OF_IMAGEFOLDER = 1 << 0,
    PF_OF_OTHER_IMAGES = 1 << 1, /* that this build reads */
    PF_OF_ARRAYS = 1 << 2,       /* which may also be what goes with an image */
    PF_OF_UNREADABLE = 1 << 3,   /* images that would be lost without a word */
} pf_extension_kind;

enum { PF_EXTENSION_SIZE = sizeof ".jpeg" };

/* All of these kinds. */
pf_extensions pf_extensions_of(unsigned kinds);

/* The name's own; empty if it is none of an image's. */
pf_extensions pf_extension_of(const char *name);

/* Whether it is of an image file that this build reads. Arrays do not count. */
bool pf_name_is_image(const char *name);

/* The format that a name promises; PF_FORMAT_COUNT if none. */
pf_format pf_format_of_name(const char *name);

/* Those of pf_name_is_image in lower case, and then in upper case. NULL after the last. */
const char *pf_extension_at(size_t number);

/* Which files a source takes as samples. */
typedef struct pf_file_filter {
    pf_extensions listed;
    pf_extensions refused; /* such a file makes the source fail to open */
} pf_file_filter;

/* From the option `extensions`, which may be NULL. */
bool pf_file_filter_read(const char *option, pf_file_filter *filter, pinfeed_error *err);

/* Sets the error for a file that is refused, without its name, and returns false. */
bool pf_refuse_extension(const char *name, pinfeed_error *err);

/* What an index keeps of a folder's or a shard's stamp, since its files depend on the filter too.
 */
uint64_t pf_file_filter_stamp(pf_file_filter filter, uint64_t stamp);

typedef struct pf_extensions_text {
    char text[400];
} pf_extensions_text;

/* ".jpg .jpeg", for messages. */
pf_extensions_text pf_extensions_text_of(pf_extensions set);
