/* pinfeed: stream training data to a GPU through a ring of pinned host buffers.
 * SPDX-License-Identifier: MIT
 *
 * Conventions
 *  - A struct that the caller fills starts with `size`, to be set to its sizeof. Zero in any other
 *    member means the default; PINFEED_OFF says "none" where the default is something else.
 *  - A struct that the library hands out by pointer may grow at its end in a later release.
 *  - A call that can fail takes `err` last, and fills it on failure. It may be NULL.
 *  - Strings and option structs are copied; they need not outlive the call.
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
#else
#define PINFEED_API
#endif

#define PINFEED_OFF (-1)
#define PINFEED_MAX_DIMS 8
#define PINFEED_MAX_DEVICES 16

/* The version of the library that is running, such as "0.1.0". */
PINFEED_API const char *pinfeed_version(void);

/* ---- Errors ------------------------------------------------------------------------------- */

typedef enum pinfeed_status {
    PINFEED_OK = 0,
    PINFEED_END = 1,       /* the epoch is over; the next call starts the next one */
    PINFEED_TIMEOUT = 2,   /* nothing is lost: call again */
    PINFEED_CANCELLED = 3, /* likewise */

    PINFEED_ERROR_USAGE = -1,   /* a bad option, recipe or order of calls */
    PINFEED_ERROR_DATA = -2,    /* a file's contents are wrong */
    PINFEED_ERROR_IO = -3,      /* a file cannot be opened, read or written */
    PINFEED_ERROR_MEMORY = -4,  /* a budget is too small, or the system refused memory or threads */
    PINFEED_ERROR_DEVICE = -5,  /* CUDA is missing or failed; the loader can only be closed */
    PINFEED_ERROR_CALLBACK = -6 /* the caller's own function failed */
} pinfeed_status;

typedef struct pinfeed_error {
    pinfeed_status status;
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

/* One field of a batch: dense, row-major, aligned to 256 bytes. Axis 0 counts the samples. */
typedef struct pinfeed_tensor {
    const char *name;
    void *data;       /* on `device` */
    const void *host; /* the same values in host memory; NULL for an image converted on the GPU */
    int device;       /* the CUDA ordinal that `data` lives on, or -1 for host memory */
    pinfeed_dtype dtype;
    int ndim;
    int64_t shape[PINFEED_MAX_DIMS];
    int64_t strides[PINFEED_MAX_DIMS]; /* in elements */
    size_t offset;                     /* of `data` from the batch's `base` */
    size_t bytes;
} pinfeed_tensor;

/* ---- Sources: what the samples are -------------------------------------------------------- */

/* A source never changes once made. Any thread, and any number of loaders, may use it. */
typedef struct pinfeed_source pinfeed_source;

typedef struct pinfeed_source_options {
    size_t size;

    /* Folders */
    const char *index;        /* a file from pinfeed_index_write: its listing and seek tables */
    bool allow_empty_classes; /* an empty class folder keeps its number instead of failing */

    /* Array files */
    const char *labels;  /* a file with one label or target for each sample: the field `y` */
    const char *targets; /* for windows: a file with time on its first axis, the field `y` */
    int time_axis;       /* for windows: the axis of `x` that counts time */
    int64_t window;      /* cut windows of this many steps; default: samples are the first axis */
    int64_t horizon;     /* steps from a window's last to its target; default 1 */
} pinfeed_source_options;

/* The images under `path`, one folder for each class, in the order and with the labels of
 * torchvision's ImageFolder. The fields are `image` and `label`. `options` may be NULL. */
PINFEED_API pinfeed_source *
pinfeed_source_folder(const char *path, const pinfeed_source_options *options, pinfeed_error *err);

/* Whatever `path` turns out to be: a folder of images, or array files (fields `x` and `y`). */
PINFEED_API pinfeed_source *
pinfeed_source_open(const char *path, const pinfeed_source_options *options, pinfeed_error *err);

/* Gives up the caller's reference. Loaders keep their own, so the order of closing is free. */
PINFEED_API void pinfeed_source_close(pinfeed_source *source);

PINFEED_API int64_t pinfeed_source_count(const pinfeed_source *source);
PINFEED_API int64_t pinfeed_source_class_count(const pinfeed_source *source);

/* NULL if there is no such class. The string lives as long as the source. */
PINFEED_API const char *pinfeed_source_class_name(const pinfeed_source *source, int64_t label);

/* Writes sample `index`'s path as snprintf would, and returns its full length: 0 if it has none. */
PINFEED_API size_t pinfeed_source_path(const pinfeed_source *source, int64_t index, char *buffer,
                                       size_t size);

/* Things that the user should hear of, numbered from 0; NULL after the last. */
PINFEED_API const char *pinfeed_source_warning(const pinfeed_source *source, int number);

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

/* Reads every file of a folder source, and saves the listing and the seek tables to `path`, whole
 * or not at all. `options` and `summary` may be NULL. */
PINFEED_API pinfeed_status pinfeed_index_write(const pinfeed_source *source, const char *path,
                                               const pinfeed_index_options *options,
                                               pinfeed_index_summary *summary, pinfeed_error *err);

/* What a recipe did to one image. Coordinates are those of the upright source image. */
typedef struct pinfeed_geometry {
    int32_t source_width, source_height;
    /* The box that the output shows: for RandomResizedCrop, its draw. With padding it reaches
     * outside the image, and a crop after a resize makes it fractional. */
    double x, y, width, height;
    bool flip_horizontal, flip_vertical; /* applied to that box */
} pinfeed_geometry;

#include "pinfeed_arrays.h"
#include "pinfeed_callback.h"

/* ---- Loaders: batches from a source ------------------------------------------------------- */

/* One thread at a time may use a loader; pinfeed_release, pinfeed_cancel and pinfeed_get_stats may
 * be called from any thread at any time. A loader does not work in a child of fork(). */
typedef struct pinfeed_loader pinfeed_loader;
typedef struct pinfeed_batch pinfeed_batch;
typedef struct pinfeed_pool pinfeed_pool;

/* A cudaStream_t or CUstream. NULL is the legacy default stream: code that is compiled for
 * per-thread default streams passes cudaStreamPerThread. Ignored for host batches. */
typedef void *pinfeed_stream;

typedef struct pinfeed_config {
    size_t size;

    /* Which samples come when */
    int64_t batch_size;  /* default 64 */
    int64_t micro_batch; /* deliver each batch in pieces of at most this many samples */
    uint64_t seed;
    int64_t epoch; /* the first one */
    bool shuffle;
    bool drop_last;

    /* What they look like */
    bool exact;            /* never shrink a JPEG while decoding it */
    bool ignore_exif;      /* leave photos as stored instead of turning them upright */
    pinfeed_dtype dtype;   /* of the first field; images default to u8, or f32 after ToTensor */
    pinfeed_layout layout; /* of images */
    int channels;          /* of images: 3 or 1; default 3, or what an array of images has */
    const char *transform; /* a recipe, spelled as torchvision prints it */
    int64_t max_pixels;    /* a larger image is refused from its header; default 2^28 */

    /* Where they go */
    const char *device; /* "cpu" (default), "cuda" (the current one), "cuda:1", "cuda:0,2", or
                           "auto": "cuda" if it can be had, or else "cpu" and a warning */
    bool manual_copy;   /* deliver pinned host memory, and leave the copy to the caller */
    bool host_convert;  /* normalise and cast images on the host even for a GPU */

    /* What it may take */
    int threads;           /* default: the cores that the affinity mask and the cgroup allow */
    int slots;             /* batches in the ring; default 4, more if tiny, fewer if huge */
    int device_slots;      /* batches on each GPU; default 2 */
    pinfeed_pool *pool;    /* share threads and slots with other loaders */
    int64_t memory;        /* cap on all host bytes, pinned included */
    int64_t device_memory; /* cap on the bytes on each GPU */
    int64_t seek_cache;    /* bytes for JPEG seek tables, or PINFEED_OFF; default up to 1 GiB */
    int64_t cache;         /* bytes for decoded images; default none */
    const char *simd;      /* "scalar", "avx2", "avx512" or "neon"; default: the best here */
    const char *io;        /* "uring" or "pread"; default: uring where the system allows it */
} pinfeed_config;

/* Takes the memory that pinfeed_plan reports and starts filling the ring. `config` may be NULL. */
PINFEED_API pinfeed_loader *pinfeed_open(pinfeed_source *source, const pinfeed_config *config,
                                         pinfeed_error *err);

/* Works at any point of an epoch. Batches that the caller holds stay valid until released, and the
 * last release frees what is left. */
PINFEED_API void pinfeed_close(pinfeed_loader *loader);

/* Waits for the next batch. On a GPU it makes `stream` wait for the copy, and does not wait for it
 * on the host. If a sample is bad, the error names it and takes its batch's place; the caller may
 * go on to the next batch. `*batch` is NULL unless the result is PINFEED_OK. */
PINFEED_API pinfeed_status pinfeed_next(pinfeed_loader *loader, pinfeed_stream stream,
                                        pinfeed_batch **batch, pinfeed_error *err);

/* pinfeed_next for several GPUs: `streams` and `parts` have an element for each device, in the
 * order of the config's list. Each part is a batch to be released; it may have no samples. NULL for
 * `streams` means each device's default stream. */
PINFEED_API pinfeed_status pinfeed_next_parts(pinfeed_loader *loader, const pinfeed_stream *streams,
                                              pinfeed_batch **parts, pinfeed_error *err);

/* Gives the batch back once all the work that reads it has been enqueued on `stream`, which with
 * manual_copy is the stream of the caller's copy. It does not wait for that work. Fails with
 * PINFEED_ERROR_USAGE, and leaves the batch held, if `stream` is being captured into a graph. The
 * message of a PINFEED_ERROR_DEVICE comes with the next pinfeed_next. */
PINFEED_API pinfeed_status pinfeed_release(pinfeed_batch *batch, pinfeed_stream stream);

/* Makes the next batch the first of `epoch`: to skip, to repeat, or to leave an epoch early. */
PINFEED_API pinfeed_status pinfeed_set_epoch(pinfeed_loader *loader, int64_t epoch,
                                             pinfeed_error *err);

/* How long pinfeed_next waits before PINFEED_TIMEOUT: 0 to poll, PINFEED_OFF (at first) for ever.
 */
PINFEED_API void pinfeed_set_timeout(pinfeed_loader *loader, int64_t milliseconds);

/* Makes the pinfeed_next that is waiting, or else the next one, return PINFEED_CANCELLED. */
PINFEED_API void pinfeed_cancel(pinfeed_loader *loader);

typedef struct pinfeed_loader_info {
    int64_t samples_per_epoch;
    int64_t batches_per_epoch; /* whole batches, however many micro-batches each comes in */
    int64_t batch_size;
    size_t batch_bytes; /* the most that a batch's `bytes` can be */
    int field_count;
    int part_count;   /* batches that pinfeed_next_parts gives: 1 unless there are several GPUs */
    int device_count; /* 0 on the host */
    int devices[PINFEED_MAX_DEVICES];
    int threads;
    const char *simd;
    const char *io;
    bool simulated; /* the GPU is the test suite's double: its timings mean nothing */
} pinfeed_loader_info;

/* What the loader settled on. These results live as long as the loader. */
PINFEED_API const pinfeed_loader_info *pinfeed_describe(const pinfeed_loader *loader);

/* The type, shape and offset that a field has in a full batch, with no data; NULL after the last.
 */
PINFEED_API const pinfeed_tensor *pinfeed_describe_field(const pinfeed_loader *loader, int number);

/* Fallbacks that the user should hear of, numbered from 0; NULL after the last. */
PINFEED_API const char *pinfeed_warning(const pinfeed_loader *loader, int number);

/* ---- Batches: all that these return is valid until the batch is released ------------------- */

/* NULL if there is no such field. The source's fields come first; the last is always `index`, the
 * samples' numbers in the source (i64). */
PINFEED_API const pinfeed_tensor *pinfeed_field(const pinfeed_batch *batch, const char *name);
PINFEED_API const pinfeed_tensor *pinfeed_field_at(const pinfeed_batch *batch, int number);

typedef struct pinfeed_batch_info {
    int64_t count; /* samples here */
    int64_t epoch;
    int64_t number;      /* of the whole batch in its epoch, from 0 */
    int64_t whole_count; /* samples in the whole batch, over all its micro-batches and parts */
    int64_t micro_batch; /* this one's place in the whole batch, from 0 */
    bool last;           /* no more micro-batches of this batch follow */
    void *base;          /* the fields lie within `bytes` of here, so one copy moves them all */
    size_t bytes;
} pinfeed_batch_info;

PINFEED_API const pinfeed_batch_info *pinfeed_describe_batch(const pinfeed_batch *batch);

typedef struct pinfeed_sample_info {
    size_t size;
    int64_t position; /* in the epoch's order */
    int64_t index;    /* in the source */
    bool is_image;    /* `geometry` is filled */
    pinfeed_geometry geometry;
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
 * none of that, and needs no GPU. It fails as pinfeed_open would if a budget is too small. */
PINFEED_API pinfeed_status pinfeed_plan(const pinfeed_source *source, const pinfeed_config *config,
                                        pinfeed_memory_plan *plan, pinfeed_error *err);

/* ---- Statistics: totals since the loader was opened --------------------------------------- */

typedef struct pinfeed_stats {
    size_t size;
    int64_t samples, batches; /* delivered; each micro-batch counts */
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
} pinfeed_stats;

PINFEED_API pinfeed_status pinfeed_get_stats(pinfeed_loader *loader, pinfeed_stats *stats,
                                             pinfeed_error *err);

#include "pinfeed_link.h"

#ifdef __cplusplus
}
#endif

#endif
