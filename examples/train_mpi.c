/* Trains train.c's classifier on several MPI ranks, and survives being killed.
 *
 *     mpirun -n 4 train_mpi FOLDER CHECKPOINT [EPOCHS]
 *
 * FOLDER has a subfolder of images for each class, and a fifth of each is held out. If CHECKPOINT
 * exists, training goes on from it, on any number of ranks. On as many as before, it ends with the
 * weights of a run that never stopped.
 *
 *     mpicc -O2 train_mpi.c $(pkg-config --cflags --libs pinfeed) -lm
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <mpi.h>
#include <pinfeed.h>

#include "perceptron.h"

enum { BATCH_SIZE = 4, CHECKPOINT_EVERY = 10 };

typedef struct trainer {
    int rank;
    const char *checkpoint;
    pinfeed_loader *train, *test;
    model *net, *step;
    size_t bytes; /* of each of those */
} trainer;

/* Stops every rank: the others would wait for this one for ever. */
static _Noreturn void fail(const char *subject, const char *message)
{
    fprintf(stderr, "train_mpi: %s: %s\n", subject, message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* ---- The data ---- */

static void check_agreement(const pinfeed_loader_info *info)
{
    int rank, world;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    if (info->rank != rank || info->world != world)
        fail("ranks", "MPI's are not the environment's; use the mpirun of the MPI that built this");
    uint64_t first = info->fingerprint;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (first != info->fingerprint)
        fail("ranks", "they do not all see the same data");
}

static pinfeed_loader *open_loader(pinfeed_source *photos, bool training, pinfeed_pool *pool)
{
    pinfeed_split_options share = {
        .size = sizeof share,
        .begin = training ? 0 : 0.8,
        .end = training ? 0.8 : 1,
        .stratify = true,
    };
    pinfeed_config config = {
        .size = sizeof config,
        .batch_size = BATCH_SIZE,
        .shuffle = training,
        .tail = training ? PINFEED_TAIL_PAD : PINFEED_TAIL_EXACT,
        .transform = training ? TRAIN_RECIPE : TEST_RECIPE,
        .pool = pool,
    };
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_split(photos, &share, &err);
    if (!source || pinfeed_read_launcher(&config, NULL, &err) != PINFEED_OK)
        fail("data", err.message);
    pinfeed_loader *loader = pinfeed_open(source, &config, &err);
    if (!loader)
        fail("data", err.message);
    pinfeed_source_close(source);
    check_agreement(pinfeed_describe(loader));
    return loader;
}

/* NULL at the end of the epoch. */
static pinfeed_batch *next_batch(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    if (pinfeed_next(loader, NULL, &batch, &err) < 0)
        fail("data", err.message);
    return batch;
}

/* ---- Checkpoints: the loader's state, then the model ---- */

/* Every rank has the same state and weights, so one saves them. The rename makes it atomic. */
static void save(const trainer *self)
{
    if (self->rank != 0)
        return;
    pinfeed_state state;
    pinfeed_get_state(self->train, &state);
    char next[4096];
    if (snprintf(next, sizeof next, "%s.new", self->checkpoint) >= (int)sizeof next)
        fail(self->checkpoint, "the name is too long");
    FILE *file = fopen(next, "wb");
    if (!file || fwrite(&state, sizeof state, 1, file) != 1 ||
        fwrite(self->net, self->bytes, 1, file) != 1 || fflush(file) != 0 ||
        fsync(fileno(file)) != 0 || fclose(file) != 0 || rename(next, self->checkpoint) != 0)
        fail(next, strerror(errno));
}

/* False if there is none yet. */
static bool load(const trainer *self, pinfeed_state *state)
{
    FILE *file = fopen(self->checkpoint, "rb");
    if (!file && errno == ENOENT)
        return false;
    if (!file)
        fail(self->checkpoint, strerror(errno));
    if (fread(state, sizeof *state, 1, file) != 1 || fread(self->net, self->bytes, 1, file) != 1 ||
        fgetc(file) != EOF || self->net->class_count != self->step->class_count)
        fail(self->checkpoint, "this is not a checkpoint of a model for these classes");
    fclose(file);
    return true;
}

static void resume(const trainer *self)
{
    pinfeed_state state;
    if (self->rank == 0 && !load(self, &state))
        pinfeed_get_state(self->train, &state);
    MPI_Bcast(&state, sizeof state, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Bcast(self->net, (int)self->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    pinfeed_error err;
    if (pinfeed_set_state(self->train, &state, &err) != PINFEED_OK)
        fail(self->checkpoint, err.message);
}

/* ---- The loop ---- */

static void add_floats(float *to, const float *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] += from[i];
}

/* Adds all ranks' steps to the model, and clears this one's. */
static void take_step(const trainer *self)
{
    model *net = self->net, *step = self->step;
    char *floats = (char *)step + offsetof(model, weights);
    size_t bytes = self->bytes - offsetof(model, weights);
    MPI_Allreduce(MPI_IN_PLACE, floats, (int)(bytes / sizeof(float)), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    for (int i = 0; i < INPUTS; i++)
        add_floats(net->weights[i], step->weights[i], HIDDEN);
    add_floats(net->biases, step->biases, HIDDEN);
    for (int64_t c = 0; c < net->class_count; c++) {
        add_floats(net->outputs[c].weights, step->outputs[c].weights, HIDDEN);
        net->outputs[c].bias += step->outputs[c].bias;
    }
    memset(floats, 0, bytes);
}

/* Padding gives every rank as many batches, so that none is left waiting in take_step. */
static void train_epoch(const trainer *self, float rate)
{
    for (pinfeed_batch *batch; (batch = next_batch(self->train));) {
        pinfeed_batch_info info = *pinfeed_describe_batch(batch);
        const float *images = pinfeed_field(batch, "image")->data;
        const int64_t *labels = pinfeed_field(batch, "label")->data;
        for (int64_t row = 0; row < info.count - info.padded; row++) {
            predict(self->net, images + row * INPUTS);
            learn(self->net, self->step, images + row * INPUTS, labels[row], rate);
        }
        pinfeed_release(batch, NULL);
        take_step(self);
        if ((info.number + 1) % CHECKPOINT_EVERY == 0)
            save(self);
    }
    save(self);
}

/* Each image counts once. Ranks may differ in their batches, so they meet only at the end. */
static void test_epoch(const trainer *self, int64_t epoch)
{
    struct {
        double correct, seen;
    } sums = {0};
    for (pinfeed_batch *batch; (batch = next_batch(self->test));) {
        const float *images = pinfeed_field(batch, "image")->data;
        const int64_t *labels = pinfeed_field(batch, "label")->data;
        for (int64_t row = 0; row < pinfeed_describe_batch(batch)->count; row++, sums.seen++)
            sums.correct += predict(self->net, images + row * INPUTS) == labels[row];
        pinfeed_release(batch, NULL);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (self->rank == 0)
        printf("epoch %2lld   held-out images %.0f   held-out accuracy %5.1f%%\n",
               (long long)epoch + 1, sums.seen, 100 * sums.correct / sums.seen);
    fflush(stdout);
}

static trainer open_trainer(const char *folder, const char *checkpoint)
{
    pinfeed_error err;
    pinfeed_source *photos = pinfeed_source_folder(folder, NULL, &err);
    pinfeed_pool *pool = photos ? pinfeed_pool_create(&err) : NULL;
    if (!pool)
        fail("data", err.message);
    int64_t class_count = pinfeed_source_class_count(photos);
    if (class_count == 0)
        fail(folder, "the images have no labels; put each class in a subfolder of its own");

    trainer self = {.checkpoint = checkpoint, .bytes = model_bytes(class_count)};
    self.train = open_loader(photos, true, pool);
    self.test = open_loader(photos, false, pool);
    self.rank = pinfeed_describe(self.train)->rank;
    pinfeed_pool_close(pool);
    pinfeed_source_close(photos);

    self.net = model_create(class_count);
    self.step = calloc(1, self.bytes);
    if (!self.net || !self.step)
        fail("model", "out of memory");
    self.step->class_count = class_count;
    return self;
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    long epochs = argc == 4 ? strtol(argv[3], &rest, 10) : 10;
    if (argc < 3 || argc > 4 || argv[1][0] == '-' || epochs < 1 || (rest && *rest)) {
        fputs("Usage: mpirun -n RANKS train_mpi FOLDER CHECKPOINT [EPOCHS]\n", stderr);
        return 2;
    }
    int provided; /* the loader has threads, but they never call MPI */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);

    trainer self = open_trainer(argv[1], argv[2]);
    resume(&self);
    for (int64_t epoch = pinfeed_get_epoch(self.train); epoch < epochs; epoch++) {
        train_epoch(&self, 0.004F * (float)(epochs - epoch) / (float)epochs);
        test_epoch(&self, epoch);
    }

    free(self.net);
    free(self.step);
    pinfeed_close(self.train);
    pinfeed_close(self.test);
    MPI_Finalize();
    return 0;
}
