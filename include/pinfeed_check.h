/* ---- Checking a folder of images ---------------------------------------------------------- */

/* What pinfeed_check found in one file. */
typedef struct pinfeed_file_report {
    int64_t index;
    int64_t label;         /* -1 in a flat folder */
    pinfeed_status status; /* PINFEED_OK, or the error that a loader would meet */
    const char *cause;     /* of that error, without the path; otherwise NULL */
    uint64_t bytes;
    uint32_t checksum; /* CRC-32 of the whole file. Files that share one may still differ. */

    /* The rest is zero unless the file was decoded. These two strings are constants. */
    const char *format;     /* by content: "JPEG", "PNG", "BMP", "PNM", "WebP" or "TIFF" */
    const char *color_type; /* as stored, such as "rgb", "cmyk", "grey+alpha" or "palette" */
    int depth;              /* bits in a stored sample */
    int width, height;      /* upright */
    int orientation;        /* EXIF's 1 to 8; 1 is as stored */
    bool damaged;           /* it decodes in spite of faults, so some pixels may be wrong */
    bool misnamed;          /* its extension is another format's */
    uint64_t sums[3], sums_of_squares[3]; /* of its red, green and blue, from 0 to 255 */
} pinfeed_file_report;

typedef struct pinfeed_check_options {
    size_t size;
    /* Called on the calling thread for each file in order, with a report that lasts until it
     * returns. Returning false stops with PINFEED_CANCELLED. */
    bool (*on_file)(void *user, const pinfeed_file_report *report);
    void *user;
    bool checksums_only; /* decode nothing, so that only a file that cannot be read is bad */
    int threads;         /* these four are as in pinfeed_config */
    int max_scans;
    int64_t max_pixels;
    int64_t max_file_bytes;
} pinfeed_check_options;

/* Reads and decodes every file of a folder source, in parallel, in memory that does not grow with
 * their number. A bad file is reported, and does not fail the call. */
PINFEED_API pinfeed_status pinfeed_check(const pinfeed_source *source,
                                         const pinfeed_check_options *options, pinfeed_error *err);
