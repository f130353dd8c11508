/* pinfeed: stream training data to a GPU through a ring of pinned host buffers.
 * SPDX-License-Identifier: MIT
 *
 * Conventions
 *  - Where a struct starts with `size`, set that to its sizeof: in a result that the library is to
 *    fill too, and in each element of an array.
 *  - Zero in any other option means the default. PINFEED_OFF says "none" where a comment names it.
 *  - In a later release, those structs and the ones that the library hands out by pointer may grow
 *    at their end, and enums may gain values. Every negative status is an error.
 *  - A call that takes `err` fills it on failure. It may be NULL.
 *  - Options are copied, with their strings and lists: they need not outlive the call.
 *  - The library never exits, prints or installs a signal handler.
 */
#ifndef PINFEED_H
#define PINFEED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define PINFEED_API __attribute__((visibility("default")))
#define PINFEED_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define PINFEED_API
#define PINFEED_PRINTF(format_at)
#endif

#define PINFEED_VERSION_MAJOR 0
#define PINFEED_VERSION_MINOR 2
#define PINFEED_VERSION_PATCH 0

#define PINFEED_OFF (-1)
#define PINFEED_MAX_DIMS 8
#define PINFEED_MAX_DEVICES 16
#define PINFEED_MAX_CHANNELS 64 /* since 0.2 */

/* The version of the library that is running, such as "0.2.0". */
PINFEED_API const char *pinfeed_version(void);

/* ---- Errors ------------------------------------------------------------------------------- */

typedef enum pinfeed_status {
    PINFEED_OK = 0,
    PINFEED_END = 1,       /* the epoch is over; the next call starts the next one */
    PINFEED_TIMEOUT = 2,   /* nothing is lost: call again */
    PINFEED_CANCELLED = 3, /* likewise */

    PINFEED_ERROR_USAGE = -1,  /* a bad option, recipe or order of calls */
    PINFEED_ERROR_DATA = -2,   /* a file's contents are wrong */
    PINFEED_ERROR_IO = -3,     /* a file cannot be opened, read or written */
    PINFEED_ERROR_MEMORY = -4, /* a budget is too small, or the system refused memory or threads */
    PINFEED_ERROR_DEVICE = -5, /* CUDA is missing, or it or the pool broke: close the loader */
    PINFEED_ERROR_CALLBACK = -6, /* the caller's own function failed */
    PINFEED_ERROR_TOO_MANY = -7  /* too many bad samples: the epoch does not go on */
} pinfeed_status;

/* The caller holds it, so it never grows. */
typedef struct pinfeed_error {
    pinfeed_status status;
    int system_error;   /* the errno behind it, or 0 */
    int64_t index;      /* the sample at fault, or -1 */
    char message[1008]; /* one line of valid UTF-8; other bytes and controls appear as \xNN */
} pinfeed_error;

/* ---- Tensors ------------------------------------------------------------------------------ */

typedef enum pinfeed_dtype {
    PINFEED_DTYPE_DEFAULT = 0,
    PINFEED_U8,
    PINFEED_I8,
    PINFEED_U16,
    PINFEED_I16,
    PINFEED_U32,
    PINFEED_I32,
    PINFEED_U64,
    PINFEED_I64,
    PINFEED_F16,
    PINFEED_BF16,
    PINFEED_F32,
    PINFEED_F64,
    PINFEED_BOOL
} pinfeed_dtype;

/* Bytes per element and the short name ("u8", "bf16"); 0 and NULL for what is not a type. */
PINFEED_API size_t pinfeed_dtype_size(pinfeed_dtype dtype);
PINFEED_API const char *pinfeed_dtype_name(pinfeed_dtype dtype);

typedef enum pinfeed_layout { PINFEED_NCHW = 0, PINFEED_NHWC = 1 } pinfeed_layout;

/* What the loader does with a field. Since 0.2. */
typedef enum pinfeed_kind {
    PINFEED_KIND_AUTO = 0,   /* what the source, or the name `mask`, says that it is */
    PINFEED_KIND_ARRAY = 1,  /* it comes as it is, whatever a recipe does to the image */
    PINFEED_KIND_IMAGE = 2,  /* it goes through a recipe */
    PINFEED_KIND_MASK = 3,   /* it moves with an image, by nearest sampling */
    PINFEED_KIND_PAIR = 4,   /* a second image, which moves with the first */
    PINFEED_KIND_BOXES = 5,  /* rows of x0, y0, x1, y1, which move with an image */
    PINFEED_KIND_POINTS = 6, /* rows that start with x, y, likewise */
    PINFEED_KIND_TEXT = 7    /* UTF-8, in host memory; the field NAME_length counts its bytes */
} pinfeed_kind;

/* One field of a batch: dense, row-major, aligned to 256 bytes. Axis 0 counts the samples. */
typedef struct pinfeed_tensor {
    const char *name;
    void *data;       /* on `device` */
    const void *host; /* the same values in host memory; NULL for an image that the GPU makes */
    int device;       /* the CUDA ordinal that `data` lives on, or -1 for host memory */
    pinfeed_dtype dtype;
    int ndim;
    int64_t shape[PINFEED_MAX_DIMS];
    int64_t strides[PINFEED_MAX_DIMS]; /* in elements */
    size_t offset;                     /* of `data` from the batch's `base` */
    size_t bytes;
    pinfeed_kind kind; /* since 0.2 */
} pinfeed_tensor;

/* ---- Geometry ------------------------------------------------------------------------------ */

/* What a recipe did to one image. Coordinates are those of the upright source image. */
typedef struct pinfeed_geometry {
    int32_t source_width, source_height;
    /* The box that the output shows: for RandomResizedCrop, its draw. With padding it reaches
     * outside the image, and a crop after a resize makes it fractional. */
    double x, y, width, height;
    bool flip_horizontal, flip_vertical; /* applied to that box */
    /* A rotation, an affine map or a policy's shear or shift moved the pixels as well. The box and
     * the flips then tell only what the other steps drew, and do not locate the output's pixels. */
    bool warped;
    /* The source's (x, y) is at (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]) in the output,
     * measured from the corner of the first pixel. Warps are included. After RandomPerspective,
     * which no such matrix describes, it is NaN. Since 0.2. */
    double matrix[6];
    /* The part of the output that shows the image, as x0, y0, x1, y1: clamp moved boxes to it.
     * After a turn it is only that part's bounds. Since 0.2. */
    double visible[4];
} pinfeed_geometry;

/* ---- Sources: what the samples are -------------------------------------------------------- */

/* A source never changes once made. Any thread, and any number of loaders, may use it. */
typedef struct pinfeed_source pinfeed_source;

/* Whether a row of names heads a table. Since 0.2. */
typedef enum pinfeed_header {
    PINFEED_HEADER_AUTO = 0, /* its cells tell; where they leave a doubt, opening fails */
    PINFEED_HEADER_YES = 1,
    PINFEED_HEADER_NO = 2
} pinfeed_header;

/* The order in which a table's rows become steps. Since 0.2. */
typedef enum pinfeed_row_order {
    PINFEED_ROW_ORDER_AUTO = 0, /* the file's, but windows over falling dates are refused */
    PINFEED_ROW_ORDER_FILE = 1,
    PINFEED_ROW_ORDER_DATE = 2 /* by rising dates */
} pinfeed_row_order;

/* An option that is for another kind of source is an error. */
typedef struct pinfeed_source_options {
    size_t size;

    /* Folders, manifests and tars */
    const char *index_file; /* a file from pinfeed_index_write: its listing and seek tables */
    /* Take the class list from this file, a name a line, or this folder. By default a validation or
     * test split is numbered as the training split beside it. "own" takes any source as it is. */
    const char *classes;
    int max_depth; /* in a folder only: of subfolders within a class, or PINFEED_OFF; default 64 */
    bool allow_empty_classes; /* an empty class folder keeps its number instead of failing */

    /* Manifests. Naming a column also says that a table is a manifest, and not an array. */
    const char *root;          /* what its paths are relative to; default: its own folder */
    const char *path_column;   /* by name, or by number from 1; default: the usual names */
    const char *label_columns; /* likewise, "@folder" or "none"; several numeric ones as "a,b" or
                                  "2-5". The type may follow: ":names", ":i64" or ":f32" */
    const char *mask_column;   /* as path_column, or "none" */

    /* Segmentation masks: the field `mask` */
    const char *masks;       /* a folder with a mask for each image, of the same path and stem */
    const char *mask_suffix; /* what a mask's stem has after its image's, such as "_mask", or in
                                place of a last word that all the images share */
    const char *mask_map;    /* values or colours to classes, as "0=0, 255=1" or "#800000=1" */

    /* Array files */
    const char *labels;  /* a file with one label or target for each sample: the field `y` */
    const char *targets; /* for windows: a file with time on its first axis, the field `y` */
    int time_axis;       /* for windows: the axis of `x` that counts time; -1 is the last */
    int64_t window;      /* cut windows of this many steps; default: samples are the first axis */
    int64_t horizon;     /* steps from a window's last to its target, or PINFEED_OFF; default 1 */

    /* Cap on the bytes that opening takes: give it the loader's `memory`. By default there is none,
     * but a file may inflate only to 8 GiB or 32 times its size, whichever is more. Since 0.2. */
    int64_t memory;

    /* Tars, whose members are named by what follows their key. Since 0.2. */
    const char *image_member; /* which of a key's images to load, as "input.jpg"; or "each" */
    const char *label_member; /* or "none", or "@folder"; default "cls", "class" or "cls2" */

    /* Tables, of numbers or of images: what is stated is not worked out. Since 0.2. */
    const char *encoding;  /* as iconv names it, also of a class list; default UTF-8 */
    const char *delimiter; /* one character, "tab", or "space" for any run of blanks */
    const char *decimal;   /* "." or "," */
    const char *missing;   /* more texts that stand for no value, such as "." or "ND,-999" */
    const char *where;     /* only these rows: "split=train", or "split=train,val" */
    int64_t skip_rows;     /* lines to pass over at the top */
    pinfeed_header header;
    pinfeed_row_order row_order; /* for tables of numbers */

    /* Which files of a folder or a tar are samples: a list such as "jpg,png", or "imagefolder" for
     * those that torchvision lists. The default is every format that can be read. Since 0.2. */
    const char *extensions;

    /* More fields for each image. Since 0.2. */
    const char *const *fields; /* each "NAME=COLUMN[:TYPE]": a column, a member or a sidecar */
    const char *const *pairs;  /* each "NAME=DIR": a second image, of the same path and stem */
    int field_count, pair_count;
    const char *boxes; /* a COCO file, a table, or a folder of YOLO or Pascal VOC files */

    /* Remote files. Since 0.2. */
    const char *disk_cache;  /* a folder that keeps what has been fetched; default none */
    int64_t disk_cache_size; /* the most bytes that it may hold */
} pinfeed_source_options;

/* The images under `path`, one folder for each class, in the order and with the labels of
 * torchvision's ImageFolder. The fields are `image` and `label`. If the images are all in `path`
 * itself, there are no classes and no `label`. `options` may be NULL. */
PINFEED_API pinfeed_source *
pinfeed_source_folder(const char *path, const pinfeed_source_options *options, pinfeed_error *err);

/* Whatever `path` turns out to be: a folder of images, a manifest, tar shards (with a pattern such
 * as "train-{000..146}.tar"), or array files (fields `x` and `y`). `options` may be NULL. */
PINFEED_API pinfeed_source *
pinfeed_source_open(const char *path, const pinfeed_source_options *options, pinfeed_error *err);

/* Since 0.2. */
typedef struct pinfeed_image_list {
    size_t size;
    int64_t count;
    const char *const *paths;       /* a relative one starts at the current folder */
    const int64_t *labels;          /* optional: the class of each, or -1 for none */
    int64_t class_count;            /* default: one more than the largest label */
    const char *const *class_names; /* optional, with class_count */
    /* Optional: whole image files in the caller's memory, which is not copied, and must stay as it
     * is until every source and loader on it is closed. Where data[i] is not NULL, paths[i] is
     * only the image's name, and may be NULL. So may `paths`. */
    const void *const *data;
    const int64_t *sizes;
} pinfeed_image_list;

/* The image files that the caller lists, in that order. The fields are `image`, and `label` if
 * there are labels. No file is opened until it is loaded. Since 0.2. */
PINFEED_API pinfeed_source *pinfeed_source_images(const pinfeed_image_list *list,
                                                  pinfeed_error *err);

/* Gives up the caller's reference. Loaders keep their own, so the order of closing is free. */
PINFEED_API void pinfeed_source_close(pinfeed_source *source);

/* The bytes that it keeps in memory. Since 0.2. */
PINFEED_API int64_t pinfeed_source_memory(const pinfeed_source *source);

PINFEED_API int64_t pinfeed_source_count(const pinfeed_source *source);
PINFEED_API int64_t pinfeed_source_class_count(const pinfeed_source *source);

/* NULL if there is no such class. The string lives as long as the source. */
PINFEED_API const char *pinfeed_source_class_name(const pinfeed_source *source, int64_t label);

/* The same for a field of class names or of tags, whose numbers are its own. Since 0.2. */
PINFEED_API const char *pinfeed_source_field_class(const pinfeed_source *source, const char *field,
                                                   int64_t number);

/* Writes sample `index`'s path as snprintf would, and returns its full length: 0 if it has none. */
PINFEED_API size_t pinfeed_source_sample_path(const pinfeed_source *source, int64_t index,
                                              char *buffer, size_t size);

/* Copies sample `index`'s file as it is stored, even from a tar, into a buffer of `*size` bytes,
 * and sets `*size` to the file's. With `buffer` NULL it only sets that. */
PINFEED_API pinfeed_status pinfeed_source_read_file(const pinfeed_source *source, int64_t index,
                                                    void *buffer, size_t *size, pinfeed_error *err);

/* Sample `index`'s class, or -1 if it has none or only a callback knows it. */
PINFEED_API int64_t pinfeed_source_sample_label(const pinfeed_source *source, int64_t index);

/* What the annotations call a class and a sample's image, such as COCO's `category_id` and
 * `image_id`; -1 if they give no number, or if concatenated sources differ in any class or id.
 * Since 0.2. */
PINFEED_API int64_t pinfeed_source_class_id(const pinfeed_source *source, int64_t label);
PINFEED_API int64_t pinfeed_source_sample_id(const pinfeed_source *source, int64_t index);

/* Things that the user should hear of, numbered from 0; NULL after the last. */
PINFEED_API const char *pinfeed_source_warning(const pinfeed_source *source, int number);

/* ---- Index files: for a fast start --------------------------------------------------------- */

typedef struct pinfeed_index_options {
    size_t size;
    int threads; /* default: the cores that this process may use */
    /* Called now and then on the calling thread. Returning false stops with PINFEED_CANCELLED. */
    bool (*progress)(void *user, int64_t done, int64_t total);
    void *user;
} pinfeed_index_options;

typedef struct pinfeed_index_summary {
    size_t size;
    int64_t files;
    int64_t tables; /* files that got a seek table */
    uint64_t file_bytes, table_bytes, index_bytes;
} pinfeed_index_summary;

/* Reads every image file of a source, and saves their seek tables to `path`, whole or not at all,
 * with the listing if it is a folder or tars. `options` and `summary` may be NULL. */
PINFEED_API pinfeed_status pinfeed_index_write(const pinfeed_source *source, const char *path,
                                               const pinfeed_index_options *options,
                                               pinfeed_index_summary *summary, pinfeed_error *err);

/* ---- Composing sources: each result numbers its samples from 0, and keeps its parts open --- */

/* The samples at `indices`, in that order. They may repeat. */
PINFEED_API pinfeed_source *pinfeed_source_subset(pinfeed_source *source, const int64_t *indices,
                                                  int64_t count, pinfeed_error *err);

/* Since 0.2. */
typedef enum pinfeed_split_by {
    PINFEED_SPLIT_BY_AUTO = 0,  /* windows by time, and all the rows of one file together */
    PINFEED_SPLIT_BY_SAMPLE = 1 /* each sample on its own, whatever it shares with others */
} pinfeed_split_by;

typedef struct pinfeed_split_options {
    size_t size;
    double begin, end; /* from 0 to 1; an end of 0 means 1, and not an empty share */
    bool stratify;     /* take that share of each class */
    uint64_t seed;

    /* Since 0.2. */
    pinfeed_split_by by;
    /* The share that trains, to which a source's fitted scaling is fitted anew. The default is this
     * share if it is over half, or the first half. Any other share of such a source must say. */
    double training_begin, training_end;
} pinfeed_split_options;

/* A share of the samples, chosen by the seed and kept in the source's order. With one seed, ranges
 * that do not overlap share no sample and no file: 0 to 0.8 trains, and 0.8 to 1 validates. A share
 * of windows is a stretch of time. */
PINFEED_API pinfeed_source *pinfeed_source_split(pinfeed_source *source,
                                                 const pinfeed_split_options *options,
                                                 pinfeed_error *err);

/* One source after another. They must have the same fields. Named classes are merged by name. */
PINFEED_API pinfeed_source *pinfeed_source_concat(pinfeed_source *const *sources, int count,
                                                  pinfeed_error *err);

/* ---- Arrays: rows or sliding windows, from memory or from files --------------------------- */

/* Numbers on a grid. An array never changes once made, and any number of sources may share it. */
typedef struct pinfeed_array pinfeed_array;

/* An array in a file: .npy, .npz, IDX, CIFAR binary, CSV or TSV, plain or gzipped. "FILE:NAME"
 * picks an array of an .npz, a column of a table, or CIFAR's `x`, `y` or `coarse`. Compressed
 * files, text and arrays of up to 256 MiB are loaded now; larger arrays are read as they are
 * needed. */
PINFEED_API pinfeed_array *pinfeed_array_open(const char *path, pinfeed_error *err);

/* The same, within the `memory` of `options`, which may be NULL. An array that can be read as it is
 * needed is then loaded only if it takes at most a quarter of that. Since 0.2. */
PINFEED_API pinfeed_array *pinfeed_array_open_with(const char *path,
                                                   const pinfeed_source_options *options,
                                                   pinfeed_error *err);

/* An array in the caller's memory, which is not copied: it must stay valid and unchanged until
 * every source and loader on it is closed. `byte_strides` may have any sign; NULL is
 * row-major. */
PINFEED_API pinfeed_array *pinfeed_array_wrap(const void *data, pinfeed_dtype dtype, int ndim,
                                              const int64_t *shape, const int64_t *byte_strides,
                                              pinfeed_error *err);

/* Gives up the caller's reference. Sources keep their own. */
PINFEED_API void pinfeed_array_close(pinfeed_array *array);

/* A value for each of a source's samples, from one of `array`, `texts` and `pair`. Since 0.2. */
typedef struct pinfeed_column {
    size_t size;
    const char *name;         /* or "NAME=FROM", so that coordinates are noticed by FROM too */
    const char *type;         /* as in the option `fields`, such as "text", "tags" or "points" */
    pinfeed_array *array;     /* its first axis counts the samples */
    const char *const *texts; /* UTF-8, read as a manifest's cells are; NULL is no value */
    pinfeed_source *pair;     /* image files, which follow the source's */
    int64_t class_count;
    const char *const *class_names; /* optional, with class_count: to number names or tags by */
} pinfeed_column;

/* The same samples with one more field. It keeps its parts open. Since 0.2. */
PINFEED_API pinfeed_source *pinfeed_source_join(pinfeed_source *source,
                                                const pinfeed_column *column, pinfeed_error *err);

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

/* A value becomes (value - offset) / spread. With `spread` NULL, the source fits both in one pass,
 * ignoring NaN and infinities; a spread of 0 becomes 1. See `fit_begin` for the steps. */
typedef struct pinfeed_scaling {
    size_t size;
    pinfeed_scaling_method method;
    unsigned axes; /* bit n: each position along axis n has its own statistics; default: one pair */
    int64_t count; /* of saved statistics: the product of those axes' lengths */
    const double *offset; /* saved statistics, row-major over those axes; may be NULL for zeros */
    const double *spread;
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
    /* The range: all target steps lie from `begin` up to, not including, `end` (0: through the last
     * step). A window may reach back before it. */
    int64_t begin, end;
    /* The steps that scaling is fitted to, likewise. The default is the range, if that starts with
     * the first sample; a later range, as for validation, must say. Since 0.2. */
    int64_t fit_begin, fit_end;
} pinfeed_array_options;

/* A source of `count` fields, whose arrays agree on the number of steps. A first field of unscaled
 * images ([N,H,W], [N,H,W,C] or [N,C,H,W], C being at most 64) takes recipes.
 * `options` may be NULL. */
PINFEED_API pinfeed_source *pinfeed_source_arrays(const pinfeed_array_field *fields, int count,
                                                  const pinfeed_array_options *options,
                                                  pinfeed_error *err);

/* A field's statistics, to undo its scaling or to give to another source's field as they are. NULL
 * if there is no scaled field of that name. The result lives as long as the source. */
PINFEED_API const pinfeed_scaling *pinfeed_source_scaling(const pinfeed_source *source,
                                                          const char *field);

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

    /* With `images`, `fill` points these at a whole image file: in `buffer`, or in memory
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
    /* Optional: called once, by whichever close or release leaves the source with no user. */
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
PINFEED_PRINTF(2)
PINFEED_API bool pinfeed_sample_fail(pinfeed_sample *sample, const char *format, ...);

/* ---- Loaders: batches from a source ------------------------------------------------------- */

/* One thread at a time may use a loader; any thread may release a batch, and until pinfeed_close
 * begins, cancel or get statistics. A loader does not work in a child of fork(). */
typedef struct pinfeed_loader pinfeed_loader;
typedef struct pinfeed_batch pinfeed_batch;
typedef struct pinfeed_pool pinfeed_pool;

/* A cudaStream_t or CUstream. NULL is the legacy default stream: code that is compiled for
 * per-thread default streams passes cudaStreamPerThread. Ignored if the device is "cpu". */
typedef void *pinfeed_stream;

/* What becomes of a sample that cannot be read or decoded, or whose callback fails. */
typedef enum pinfeed_on_error {
    PINFEED_FAIL = 0,   /* its error takes its batch's place */
    PINFEED_SKIP = 1,   /* its batch is shorter; a batch with nothing left is not delivered */
    PINFEED_REPLACE = 2 /* another sample, chosen by the seed and the position, stands in */
} pinfeed_on_error;

/* What becomes of an epoch's last samples, when they do not divide among the ranks. */
typedef enum pinfeed_tail {
    PINFEED_TAIL_PAD = 0,  /* samples from the start of the order fill the gaps, and are marked */
    PINFEED_TAIL_DROP = 1, /* they are left out */
    PINFEED_TAIL_EXACT = 2 /* each comes once, so some ranks may have a batch less */
} pinfeed_tail;

/* The image that a caller's transform changes in place, valid until it returns. */
typedef struct pinfeed_canvas {
    uint8_t *pixels; /* dense rows of interleaved channels */
    int width, height, channels;
    int argument_count;
    const double *arguments; /* as in the recipe */
    uint64_t key;            /* random bits for this step of this sample */
} pinfeed_canvas;

/* A step that a recipe can name, before ToTensor. `apply` runs on the workers, several at once. It
 * returns false to fail the sample with PINFEED_ERROR_CALLBACK. Masks do not pass through it. */
typedef struct pinfeed_custom_transform {
    size_t size;
    const char *name;
    bool (*apply)(void *user, const pinfeed_canvas *canvas);
    void *user;
} pinfeed_custom_transform;

#define PINFEED_MAX_OUTPUTS 64

/* One field of the batches. Outputs of the same image are its views: each has draws of its own, and
 * the file is read once. What is left out is as the config says. Since 0.2. */
typedef struct pinfeed_output {
    size_t size;
    const char *name;
    const char *field; /* of the source; default: `name`, or for PINFEED_KIND_IMAGE the first */
    pinfeed_kind kind;
    pinfeed_dtype dtype;
    const char *transform; /* of an image */
    const char *follows;   /* of a mask: the name of its image's output; default: the first */
} pinfeed_output;

typedef struct pinfeed_config {
    size_t size;

    /* Which samples come when */
    int64_t batch_size;  /* of each rank; default 64 */
    int64_t micro_batch; /* deliver each batch in pieces of at most this many samples */
    uint64_t seed;
    int64_t epoch; /* the first one */
    bool shuffle;
    bool drop_last;
    bool balance;          /* draw with replacement, so that every class is as likely */
    const double *weights; /* draw with replacement, by these: one for each sample */
    int64_t epoch_samples; /* draws in an epoch, with those two; default: the source's count */
    int64_t shuffle_block; /* shuffle runs of this many samples, for storage that seeks slowly */

    /* Which of them are this process's: positions rank, rank + world, ... of each epoch. With
     * buckets, whole batches are dealt. */
    int rank;
    int world; /* default 1 */
    pinfeed_tail tail;

    /* What they look like */
    bool exact;            /* never shrink a JPEG while decoding it */
    bool ignore_exif;      /* leave photos as stored instead of turning them upright */
    pinfeed_dtype dtype;   /* of the first field; images are u8 unless the recipe makes floats */
    pinfeed_layout layout; /* of images */
    int channels;          /* of images, up to 64; default 3, or what an array of images has */
    int max_recipe_bytes;  /* of `transform`; default 65,536 */
    const char *transform; /* a recipe, spelled as torchvision prints it */
    const pinfeed_custom_transform *custom_transforms;
    int custom_transform_count;
    pinfeed_dtype mask_dtype; /* u8, i32 or i64 (the default) */
    const int64_t *mask_fill; /* points at the value where a mask is padded or turned; NULL: 255 */
    bool upright_masks; /* they were drawn on photos as EXIF turns them, so are not turned again */

    /* Which ones are bad, and what then */
    int64_t max_pixels;     /* of an image, by its header; default 2^28 */
    int64_t max_file_bytes; /* default 1 GiB */
    int max_scans;          /* of a JPEG; default 500, and fewer for a huge one */
    pinfeed_on_error on_error;
    /* The share of an epoch that may be skipped or replaced, or PINFEED_OFF for none. The default
     * is a tenth, or if that is more, the smaller of 100 samples and half of them. */
    double max_bad_share;
    /* Told of each bad sample in order, by pinfeed_next on its caller's thread. It must not call
     * the loader. */
    void (*on_bad_sample)(void *user, const pinfeed_error *why);
    void *user;

    /* Where they go */
    const char *device; /* "cpu" (default), "cuda" (the current GPU), "cuda:1" or "cuda:0,2". With
                           "auto" for "cuda", it is "cpu" and a warning if CUDA cannot be had. */
    bool manual_copy;   /* deliver pinned host memory, and leave the copy to the caller */
    bool host_convert;  /* normalise and cast images on the host even for a GPU */

    /* What it may take */
    int threads;           /* default: the cores that it may use, on the GPU's NUMA node */
    int slots;             /* batches in the ring; default 4, more if tiny, fewer if huge */
    int device_slots;      /* batches on each GPU; default 2 */
    pinfeed_pool *pool;    /* share threads and slots with other loaders */
    int64_t memory;        /* cap on all host bytes, pinned included; default none */
    int64_t device_memory; /* cap on the bytes on each GPU; default none */
    int64_t seek_cache;    /* bytes for JPEG seek tables, or PINFEED_OFF; default up to 1 GiB */
    int64_t cache;         /* bytes for decoded images; default none */
    const char *simd;      /* "scalar", "avx2", "avx512" or "neon"; default: the best here */
    const char *io;        /* "uring" or "pread"; default: uring where the system allows it */

    /* Since 0.2. */
    bool stored_masks; /* they were drawn on photos as stored, so are turned with them */
    int output_count;
    const pinfeed_output *outputs; /* in place of the usual output of each field that they name */
    const char *decode; /* where JPEGs are decoded: "host" (default), "device", or "auto" for the
                           device only when the caller would wait. The bytes are the same. */
    /* Repeated augmentation: each sample of a random order comes this many times in a row, with
     * draws of its own. An epoch is no longer, so it has only some of the samples. Default 1. */
    int64_t repeats;
    int64_t max_order; /* the most indices that pinfeed_set_order may be given; default none */
    int64_t max_boxes; /* rows of boxes in a sample; default: the most that the source has */
    /* Batches of one aspect ratio each, for the step Bucket(): sizes as "HxW,HxW", or the side of
     * a square whose area they are to have. */
    const char *buckets;
    const char *range; /* the stored values that become 0 and 1, as "0:4095" */
    bool geometry;     /* adds the field `geometry`: each sample's matrix, and its source's size */
    bool reserved[7];
} pinfeed_config;

typedef struct pinfeed_launch {
    size_t size;
    const char *launcher; /* a constant, such as "torchrun"; NULL if the process runs alone */
    int rank, world;
    int local_rank, local_world; /* on this machine */
    int threads;                 /* this rank's share of the machine's cores */
    int device;                  /* this rank's GPU, or -1 if the config asks for none */
} pinfeed_launch;

/* Reads the environment of torchrun, MPI or Slurm. It sets the config's rank and world, its threads
 * if they are 0, and turns a device of "cuda" or "auto" into this rank's. WORLD_SIZE without RANK
 * is an error, unless the config's world is 1. `launch` may be NULL. */
PINFEED_API pinfeed_status pinfeed_read_launcher(pinfeed_config *config, pinfeed_launch *launch,
                                                 pinfeed_error *err);

/* Takes the memory that pinfeed_plan reports and starts filling the ring. `config` may be NULL. */
PINFEED_API pinfeed_loader *pinfeed_open(pinfeed_source *source, const pinfeed_config *config,
                                         pinfeed_error *err);

/* Works at any point of an epoch. It waits for the samples that are being worked on. Batches that
 * the caller holds stay valid; the last one's release then frees what is left, and may wait. */
PINFEED_API void pinfeed_close(pinfeed_loader *loader);

/* Waits for the next batch. On a GPU it makes `stream` wait for the copy, and does not wait for it
 * on the host. By default a bad sample's error takes its batch's place, and the caller may go on
 * to the next batch. `*batch` is NULL unless the result is PINFEED_OK. */
PINFEED_API pinfeed_status pinfeed_next(pinfeed_loader *loader, pinfeed_stream stream,
                                        pinfeed_batch **batch, pinfeed_error *err);

/* pinfeed_next for several GPUs: `streams` and `parts` have an element for each device, in the
 * order of the config's list. Each part is a batch to be released; it may have no samples. NULL for
 * `streams` means each device's default stream. */
PINFEED_API pinfeed_status pinfeed_next_parts(pinfeed_loader *loader, const pinfeed_stream *streams,
                                              pinfeed_batch **parts, pinfeed_error *err);

/* Gives the batch back once all the work that reads it has been enqueued on `stream`, which with
 * manual_copy is the stream of the caller's copy. It does not wait for that work. Fails with
 * PINFEED_ERROR_USAGE, and leaves the batch held, if `stream` is being captured into a graph or is
 * another GPU's. The message of a PINFEED_ERROR_DEVICE comes with the next pinfeed_next. */
PINFEED_API pinfeed_status pinfeed_release(pinfeed_batch *batch, pinfeed_stream stream);

/* Makes `to` wait for all that is enqueued on `from`, so that a batch which was taken on one stream
 * can be read or released on another. It refuses the streams that pinfeed_release does. One thread
 * at a time may hand over or release a batch. */
PINFEED_API pinfeed_status pinfeed_hand_over(pinfeed_batch *batch, pinfeed_stream from,
                                             pinfeed_stream to, pinfeed_error *err);

/* Makes the next batch the first of `epoch`: to skip, to repeat, or to leave an epoch early. */
PINFEED_API pinfeed_status pinfeed_set_epoch(pinfeed_loader *loader, int64_t epoch,
                                             pinfeed_error *err);

/* As pinfeed_set_epoch, and from there on an epoch is the samples at `indices`, in that order. They
 * are copied, may repeat, and are dealt to the ranks like any order. NULL brings back the config's
 * order. It waits for the samples that are being worked on, and updates the two lengths that
 * pinfeed_describe gives. To resume, give the same list before pinfeed_set_state. Since 0.2. */
PINFEED_API pinfeed_status pinfeed_set_order(pinfeed_loader *loader, int64_t epoch,
                                             const int64_t *indices, int64_t count,
                                             pinfeed_error *err);

/* The epoch that the next batch or PINFEED_END belongs to: where a resumed loop starts. */
PINFEED_API int64_t pinfeed_get_epoch(pinfeed_loader *loader);

/* Where a run has got to, over all its ranks. It is the same on every platform, and never grows:
 * store its bytes. */
typedef struct pinfeed_state {
    unsigned char bytes[256];
} pinfeed_state;

/* Counts what pinfeed_next has delivered or skipped. Ranks that are in step have the same state. */
PINFEED_API void pinfeed_get_state(pinfeed_loader *loader, pinfeed_state *state);

/* Goes on from there, with any batch size, threads and ranks; but with buckets, the batch size must
 * stay within an epoch. A state that is damaged, or of other data or another order, is refused with
 * PINFEED_ERROR_DATA and what differs. */
PINFEED_API pinfeed_status pinfeed_set_state(pinfeed_loader *loader, const pinfeed_state *state,
                                             pinfeed_error *err);

/* How long pinfeed_next may wait: 0 to poll, or PINFEED_OFF, the default, for no limit. */
PINFEED_API void pinfeed_set_timeout(pinfeed_loader *loader, int64_t milliseconds);

/* Makes the pinfeed_next that is waiting, or else the next one, return PINFEED_CANCELLED. It takes
 * a lock, so it is not for signal handlers. */
PINFEED_API void pinfeed_cancel(pinfeed_loader *loader);

typedef struct pinfeed_loader_info {
    int64_t samples_per_epoch; /* of this rank, in a whole epoch, padding included */
    int64_t batches_per_epoch; /* whole batches, however many micro-batches each comes in */
    int64_t batch_size;
    size_t batch_bytes; /* the most that a batch's `bytes` can be */
    int field_count;
    int part_count;   /* batches that pinfeed_next_parts gives: 1 unless there are several GPUs */
    int device_count; /* 0 on the host */
    int devices[PINFEED_MAX_DEVICES];
    int threads; /* the pool's, when this loader was opened */
    const char *simd;
    const char *io;
    bool simulated; /* the GPU is the test suite's double: its timings mean nothing */
    int rank, world;
    uint64_t fingerprint; /* of the data, its masks and scaling, the order and the recipe: all ranks
                             should agree on it */
    /* To undo a recipe's scaling: channel c's level v, from 0 to 255, comes as v * scale + bias. */
    double image_scale[3], image_bias[3];
    /* The same for any number of channels, and stored values of any depth. Since 0.2. */
    double band_scale[PINFEED_MAX_CHANNELS], band_bias[PINFEED_MAX_CHANNELS];
    pinfeed_dtype stored_dtype; /* of the first image: u8, u16, or f32 for any other. Since 0.2. */
} pinfeed_loader_info;

/* What the loader settled on. These results live as long as the loader. */
PINFEED_API const pinfeed_loader_info *pinfeed_describe(const pinfeed_loader *loader);

/* A field's type, shape and offset in a full batch, with no data; NULL after the last. */
PINFEED_API const pinfeed_tensor *pinfeed_describe_field_at(const pinfeed_loader *loader,
                                                            int number);

/* Since 0.2. */
typedef struct pinfeed_bucket {
    int height, width;
    int64_t samples; /* of the source, that it has; may be 0 */
} pinfeed_bucket;

/* The config's buckets, numbered from 0; NULL after the last. Since 0.2. */
PINFEED_API const pinfeed_bucket *pinfeed_describe_bucket(const pinfeed_loader *loader, int number);

/* As pinfeed_describe_field_at, which gives the largest bucket's, for any bucket. Since 0.2. */
PINFEED_API const pinfeed_tensor *pinfeed_describe_bucket_field(const pinfeed_loader *loader,
                                                                int bucket, int number);

/* Fallbacks that the user should hear of, numbered from 0; NULL after the last. */
PINFEED_API const char *pinfeed_warning(const pinfeed_loader *loader, int number);

/* ---- Batches: all that these return is valid until the batch is released ------------------- */

/* NULL if there is no such field. The source's fields come first, then any that MixUp or CutMix
 * adds. The last is always `index`, the samples' numbers in the source (i64). */
PINFEED_API const pinfeed_tensor *pinfeed_field(const pinfeed_batch *batch, const char *name);
PINFEED_API const pinfeed_tensor *pinfeed_field_at(const pinfeed_batch *batch, int number);

/* Copies the `bytes` of the batch's field of that number to `to`, in any host memory. It waits for
 * the GPU if only that has the field, so it is for looking at batches, not for training. One thread
 * at a time may use a batch in this way. Since 0.2. */
PINFEED_API pinfeed_status pinfeed_fetch(pinfeed_batch *batch, int number, void *to,
                                         pinfeed_error *err);

typedef struct pinfeed_batch_info {
    int64_t count; /* samples here */
    int64_t epoch;
    int64_t number;      /* of the whole batch in its epoch, from 0 */
    int64_t whole_count; /* over all its parts and micro-batches; with those, skipped samples too */
    int64_t micro_number; /* this one's place in the whole batch, from 0 */
    bool last;            /* no more micro-batches of this batch follow */
    void *base;           /* the fields lie within `bytes` of here, so one copy moves them all */
    size_t bytes;
    int64_t padded; /* of `count`, the last so many only fill the tail, and repeat other samples */
    int bucket;     /* its number, or 0 without buckets; since 0.2 */
} pinfeed_batch_info;

PINFEED_API const pinfeed_batch_info *pinfeed_describe_batch(const pinfeed_batch *batch);

typedef struct pinfeed_sample_info {
    size_t size;
    int64_t position;                 /* in the epoch's order, over all ranks */
    int64_t index;                    /* in the source */
    const pinfeed_geometry *geometry; /* NULL unless the first field went through a recipe */
    bool padded;                      /* it only fills the tail: leave it out of scores */
    int64_t replaces;                 /* the bad sample that this one stands in for, or -1 */
} pinfeed_sample_info;

/* Fills `info` for the batch's sample `row`; false if there is no such row. */
PINFEED_API bool pinfeed_describe_sample(const pinfeed_batch *batch, int64_t row,
                                         pinfeed_sample_info *info);

/* ---- Memory ------------------------------------------------------------------------------- */

/* Loaders on one pool share its threads, host slots and device slots, and together take the largest
 * one's memory. They must name the same devices. The pool prefetches for the loader that asked
 * last, so switching costs one batch's latency. Any thread may use a pool. */
PINFEED_API pinfeed_pool *pinfeed_pool_create(pinfeed_error *err);

/* Gives up the caller's reference. Loaders keep their own. */
PINFEED_API void pinfeed_pool_close(pinfeed_pool *pool);

typedef enum pinfeed_memory_kind {
    PINFEED_MEMORY_HOST = 0,
    PINFEED_MEMORY_PINNED = 1,
    PINFEED_MEMORY_DEVICE = 2
} pinfeed_memory_kind;

/* It is an array's element, so it never grows. */
typedef struct pinfeed_plan_item {
    const char *name; /* a constant, such as "ring" */
    pinfeed_memory_kind kind;
    bool on_demand; /* a cap: memory is taken only as it is needed */
    uint64_t bytes;
} pinfeed_plan_item;

/* Not counted: the CUDA context, the model, and the program's own code and data. */
typedef struct pinfeed_memory_plan {
    size_t size;
    uint64_t host_bytes; /* pinned included */
    uint64_t pinned_bytes;
    uint64_t device_bytes; /* over all devices, which take equal shares */
    double dataset_bytes;  /* what every sample, as delivered, would take if resident */
    int device_count, threads, slots, device_slots;
    int item_count;
    pinfeed_plan_item items[24];
} pinfeed_memory_plan;

/* The most memory that pinfeed_open with these arguments would take, on a pool of its own. It takes
 * none of that, and needs no GPU. It fails as pinfeed_open would if a budget is too small. It
 * assumes that a GPU can run the library's kernels; if not, the ring may hold floats instead. */
PINFEED_API pinfeed_status pinfeed_plan(const pinfeed_source *source, const pinfeed_config *config,
                                        pinfeed_memory_plan *plan, pinfeed_error *err);

/* ---- Statistics: totals since the loader was opened --------------------------------------- */

typedef struct pinfeed_stats {
    size_t size;
    int64_t samples, batches;          /* delivered; each micro-batch counts */
    int64_t failed, skipped, replaced; /* bad samples, by what became of them */
    double elapsed_seconds;
    double wait_seconds; /* the caller, inside pinfeed_next */

    /* Busy time, summed over the threads, or for copying over the devices. Reading includes waiting
     * for the disk; an array or callback source's work counts as reading. */
    double read_seconds, decode_seconds, transform_seconds, copy_seconds;
    double scratch_wait_seconds; /* threads, for their turn at the memory for large images */

    int slots;
    int slots_ready;       /* now */
    double ring_fill;      /* the mean share of slots that were ready when a batch was asked for */
    bool device_converts;  /* images cross as u8; if not, pinfeed_warning may say why */
    uint64_t bytes_read;   /* from image files */
    uint64_t bytes_copied; /* across the bus */
    uint64_t bytes_delivered;

    uint64_t host_bytes, peak_host_bytes; /* pinned included; a shared pool counts whole */
    uint64_t pinned_bytes, device_bytes;
    uint64_t device_used_bytes, device_free_bytes; /* by anyone, over the loader's devices */

    int64_t images_decoded;
    int64_t seek_hits;  /* of those, the ones that had a seek table */
    int64_t cache_hits; /* images that came from the decoded cache instead */
    uint64_t seek_cache_bytes, cache_bytes;

    int64_t device_decoded; /* the GPU's share of images_decoded; since 0.2 */
} pinfeed_stats;

PINFEED_API pinfeed_status pinfeed_get_stats(pinfeed_loader *loader, pinfeed_stats *stats,
                                             pinfeed_error *err);

/* ---- Checking image files ----------------------------------------------------------------- */

/* What pinfeed_check found in one file. */
typedef struct pinfeed_file_report {
    int64_t index;
    int64_t label;         /* -1 if it has no class */
    pinfeed_status status; /* PINFEED_OK, or the error that a loader would meet */
    const char *cause;     /* of that error, without the path; otherwise NULL */
    uint64_t bytes;
    uint32_t checksum; /* CRC-32 of the whole file. Files that share one may still differ. */

    /* The rest is zero unless the file was decoded. These two strings are constants. */
    const char *format;     /* by content, such as "JPEG", "PNG", "WebP", "TIFF" or "NPY" */
    const char *color_type; /* as stored, such as "rgb", "grey+alpha", "palette" or "bands" */
    int depth;              /* bits in a stored sample */
    int width, height;      /* upright */
    int orientation;        /* EXIF's 1 to 8; 1 is as stored */
    bool damaged;           /* it decodes in spite of faults, so some pixels may be wrong */
    bool misnamed;          /* its extension is another format's */
    uint64_t sums[3], sums_of_squares[3]; /* of its red, green and blue, from 0 to 255 */

    /* Since 0.2. */
    pinfeed_dtype dtype; /* of a stored value */
    int bands;           /* as stored */
    double least, most;  /* of its stored values */
    int channels;        /* that a loader would deliver, each with two sums of its floats: */
    const double *channel_sums, *channel_sums_of_squares;
    int boxes, boxes_without_area; /* that a loader would deliver, and leave out */
    const char *without_area;      /* the annotation's file and those entries, or NULL */
} pinfeed_file_report;

typedef struct pinfeed_check_options {
    size_t size;
    /* Called on the calling thread for each file in order, with a report that lasts until it
     * returns. Returning false stops with PINFEED_CANCELLED. */
    bool (*on_file)(void *user, const pinfeed_file_report *report);
    void *user;
    bool checksums_only; /* decode nothing, so that only a file that cannot be read is bad */
    bool upright_masks;  /* this and the rest are as in pinfeed_config */
    int threads;
    int max_scans;
    int64_t max_pixels;
    int64_t max_file_bytes;
    bool stored_masks; /* this and the rest: since 0.2 */
    int channels;      /* default: each file's own bands, or 3 */
    const char *range;
} pinfeed_check_options;

/* Reads and decodes every image file of a source, in parallel, in memory that does not grow with
 * their number. A bad file is reported, and does not fail the call. An image with a mask is also
 * bad or damaged if that is. */
PINFEED_API pinfeed_status pinfeed_check(const pinfeed_source *source,
                                         const pinfeed_check_options *options, pinfeed_error *err);

/* ---- Measuring the link from the host to the GPUs ----------------------------------------- */

/* One thread at a time may use a link. */
typedef struct pinfeed_link pinfeed_link;

/* `device` is spelled as in pinfeed_config; NULL or "auto" means every GPU. */
PINFEED_API pinfeed_link *pinfeed_link_open(const char *device, pinfeed_error *err);
PINFEED_API void pinfeed_link_close(pinfeed_link *link);

typedef struct pinfeed_gpu_info {
    int device; /* the CUDA ordinal */
    const char *name;
    const char *bus_id;
    uint64_t memory_bytes;
    int driver_version; /* the newest CUDA that the driver supports, as 12040 for 12.4 */
    bool simulated;     /* the driver is the tests' double, and no figure is a GPU's */

    /* The PCIe link just after some copies, and the best that the card supports; 0 if unknown. */
    int pcie_generation, pcie_width;
    int max_pcie_generation, max_pcie_width;
    double pcie_bytes_per_second; /* the link's limit, before packet headers take a fifth or so */
} pinfeed_gpu_info;

/* The link's GPUs, numbered from 0; NULL after the last. The result lives as long as the link. */
PINFEED_API const pinfeed_gpu_info *pinfeed_link_gpu(const pinfeed_link *link, int number);

typedef enum pinfeed_link_method {
    PINFEED_LINK_PAGEABLE = 0, /* as malloc gives it */
    PINFEED_LINK_PINNED,       /* allocated by the driver */
    PINFEED_LINK_REGISTERED,   /* ordinary pages, pinned afterwards */
    PINFEED_LINK_HUGE_PAGES,   /* the same on huge pages, as the ring's slots are */
    PINFEED_LINK_RING,         /* batch after batch through a loader */
    PINFEED_LINK_RING_BUSY     /* the same, with a kernel after each that takes 3/4 as long */
} pinfeed_link_method;

typedef struct pinfeed_link_trial {
    size_t size;
    pinfeed_link_method method;
    int gpu;       /* its number in the link */
    bool together; /* use all of the link's GPUs at once instead */
    int repeats;   /* timed, after a warm-up; default 9 */
    int64_t bytes; /* of one copy to one GPU; default 16 MiB */
} pinfeed_link_trial;

typedef struct pinfeed_link_result {
    size_t size;
    bool lacked_huge_pages; /* PINFEED_LINK_HUGE_PAGES: the system gave ordinary ones */
    double seconds;         /* the median for one copy, on the slowest GPU */
    /* Over all the GPUs in the trial: at that median, and in the worst and the best repeat. */
    double bytes_per_second, least_bytes_per_second, most_bytes_per_second;
} pinfeed_link_result;

/* Times the copies with the GPU's events. It fails if the bytes that arrive are not those sent. */
PINFEED_API pinfeed_status pinfeed_link_measure(pinfeed_link *link, const pinfeed_link_trial *trial,
                                                pinfeed_link_result *result, pinfeed_error *err);

#ifdef __cplusplus
}
#endif

#endif
