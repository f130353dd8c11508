/* ---- Arrays: rows or sliding windows, from memory or from files --------------------------- */

/* Numbers on a grid. An array never changes once made, and any number of sources may share it. */
typedef struct pinfeed_array pinfeed_array;

/* An array in a file: .npy, .npz, IDX, CIFAR binary, CSV or TSV, plain or gzipped. "FILE:NAME"
 * picks an array of an .npz, a column of a table, or CIFAR's `x`, `y` or `coarse`. Compressed
 * files, text and arrays of up to 256 MiB are loaded now; larger arrays are read as they are
 * needed. */
PINFEED_API pinfeed_array *pinfeed_array_open(const char *path, pinfeed_error *err);

/* An array in the caller's memory, which is not copied: it must stay valid and unchanged until
 * every source and loader on it is closed. `strides` are in bytes and of any sign; NULL is
 * row-major. */
PINFEED_API pinfeed_array *pinfeed_array_wrap(const void *data, pinfeed_dtype dtype, int ndim,
                                              const int64_t *shape, const int64_t *strides,
                                              pinfeed_error *err);

/* Gives up the caller's reference. Sources keep their own. */
PINFEED_API void pinfeed_array_close(pinfeed_array *array);

typedef struct pinfeed_array_info {
    pinfeed_dtype dtype; /* as stored */
    int ndim;
    int64_t shape[PINFEED_MAX_DIMS];
} pinfeed_array_info;

/* The result lives as long as the array. */
PINFEED_API const pinfeed_array_info *pinfeed_describe_array(const pinfeed_array *array);

typedef enum pinfeed_scaling_method {
    PINFEED_Z_SCORE = 0, /* the offset is the mean, and the spread the standard deviation */
    PINFEED_MAX_ABS = 1  /* the offset is 0, and the spread the largest magnitude */
} pinfeed_scaling_method;

/* A value becomes (value - offset) / spread. With `spread` NULL, the source fits both to its own
 * range in one pass, ignoring NaN and infinities; a spread of 0 becomes 1. */
typedef struct pinfeed_scaling {
    size_t size;
    pinfeed_scaling_method method;
    unsigned axes; /* bit n: each position along axis n has its own statistics; default: one pair */
    int64_t count; /* of saved statistics: the product of those axes' lengths */
    const double *offset,
        *spread; /* saved statistics, row-major over those axes; offset may be NULL */
} pinfeed_scaling;

typedef enum pinfeed_role {
    PINFEED_INPUT = 0,  /* with windows, the steps before the target */
    PINFEED_TARGET = 1, /* with windows, the target step */
    PINFEED_LABEL = 2   /* a target that is a class number, delivered as i64 */
} pinfeed_role;

typedef struct pinfeed_array_field {
    size_t size;
    const char *name;
    pinfeed_array *array;
    pinfeed_role role;
    int axis;            /* the one that counts samples, or steps of time; -1 is the last */
    pinfeed_dtype dtype; /* default: the array's, but f32 for f64 and for scaled integers */
    bool replace_nan;    /* by `nan_value`, after scaling */
    double nan_value;
    const pinfeed_scaling *scaling; /* default: values are cast, not scaled */
} pinfeed_array_field;

/* With a window P and a horizon h, the sample for target step t has the steps from t-h+1-P up to,
 * not including, t-h+1 of each input, and step t of each target. Fields keep their axis order. */
typedef struct pinfeed_array_options {
    size_t size;
    int64_t window;       /* default: no windows, so a sample is one step of every field */
    int64_t horizon;      /* default 1; PINFEED_OFF makes the window's last step the target */
    int64_t target_steps; /* targets keep their time axis, at this length; default: they lose it */
    int64_t stride;       /* steps from one sample to the next; default 1 */
    /* The range: all target steps lie from `begin` up to, not including, `end` (default: the last
     * step is in). A window may reach back before it. */
    int64_t begin, end;
} pinfeed_array_options;

/* A source of `count` fields, whose arrays agree on the number of steps. A first field of unscaled
 * u8 images ([N,H,W], [N,H,W,C] or [N,C,H,W], C being 1 or 3) takes recipes. `options` may be NULL.
 */
PINFEED_API pinfeed_source *pinfeed_source_arrays(const pinfeed_array_field *fields, int count,
                                                  const pinfeed_array_options *options,
                                                  pinfeed_error *err);

/* A field's statistics, to undo its scaling or to give to another source's field as they are. NULL
 * if there is no scaled field of that name. The result lives as long as the source. */
PINFEED_API const pinfeed_scaling *pinfeed_source_scaling(const pinfeed_source *source,
                                                          const char *field);
