/* What the manual's fragments of C take for granted. A fragment may declare any of these anew. */
#include <pinfeed.h>
#include <stdio.h>
#include <string.h>

extern pinfeed_error err;
extern pinfeed_source *photos, *train, *train_photos, *val_photos;
extern pinfeed_config config, train_config, val_config;
extern pinfeed_loader *loader;
extern pinfeed_batch *batch;
extern pinfeed_stream stream, copy_stream;
extern char *buffer;
extern void *table;
extern int64_t row_count;

enum { POINTS, cudaMemcpyHostToDevice };

typedef struct sentence {
    int length;
    int32_t *tokens;
} sentence;

typedef struct record {
    void *jpeg;
    size_t jpeg_size;
    float *points;
    int point_count;
} record;

/* The reader's own functions, whatever their parameters. */
int fail(), train_step(), accumulate(), update_weights(), apply_gradients(), read_row(),
    cudaMemcpyAsync();
const char *last_error();
sentence *find_sentence();
record *find_record();
