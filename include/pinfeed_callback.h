/* ---- Callback sources: samples that the program makes ------------------------------------- */

#define PINFEED_MAX_CALLBACK_FIELDS 64

typedef struct pinfeed_callback_field {
    size_t size;
    const char *name;
    pinfeed_dtype dtype;
    int ndim; /* of one sample: 0 for a scalar, and less than PINFEED_MAX_DIMS */
    int64_t shape[PINFEED_MAX_DIMS];
    /* shape[0] is only the most rows that a sample can have. The rest are set to `pad`, and an i64
     * field NAME_length follows this one. */
    bool padded;
    double pad;
} pinfeed_callback_field;

/* The sample that a callback is working on, valid until it returns. */
typedef struct pinfeed_sample {
    int64_t index, epoch;
    uint64_t key; /* random bits that follow from the seed, the epoch and the position in it */
    void *const *fields;    /* where each declared field goes, dense; `fill` finds them zeroed */
    const int64_t *lengths; /* of each padded field, once set */
    void *buffer;           /* `buffer_size` bytes, uninitialised, for this call to use */

    /* With `images`, `fill` points these at a whole JPEG or PNG file: in `buffer`, or in memory
     * that stays as it is until this thread's next callback, or the loader is closed. */
    const void *image;
    size_t image_size;
} pinfeed_sample;

/* `fill` and `annotate` may run on any thread, several at once, in any order, and more than once
 * for a sample. They return false to fail it with PINFEED_ERROR_CALLBACK. */
typedef struct pinfeed_callbacks {
    size_t size;
    int64_t count; /* of samples */
    const pinfeed_callback_field *fields;
    int field_count;
    bool images; /* each sample has an encoded image, which becomes a first field `image` */

    bool (*fill)(void *user, pinfeed_sample *sample);
    /* Optional, with `images`: told what the recipe did, it may change what `fill` wrote. */
    bool (*annotate)(void *user, pinfeed_sample *sample, const pinfeed_geometry *geometry);
    /* Optional: called once, when the source and its loaders are all closed. */
    void (*destroy)(void *user);
    void *user;

    size_t buffer_size; /* of each sample's `buffer`; counted in the plan; default none */
    int64_t class_count;
    const char *const *class_names; /* optional */
} pinfeed_callbacks;

/* Takes no memory for each sample. If it fails, `destroy` is not called. */
PINFEED_API pinfeed_source *pinfeed_source_callback(const pinfeed_callbacks *callbacks,
                                                    pinfeed_error *err);

/* Says how many rows a padded field has; `fill` must, before it writes them. If they do not fit,
 * the sample has failed and the result is false. */
PINFEED_API bool pinfeed_sample_set_length(pinfeed_sample *sample, int field, int64_t length);

/* Fails the sample with a message for the caller of pinfeed_next, and returns false. */
#if defined(__GNUC__)
__attribute__((format(printf, 2, 3)))
#endif
PINFEED_API bool
pinfeed_sample_fail(pinfeed_sample *sample, const char *format, ...);
