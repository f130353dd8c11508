#include "lib/loader/state.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/config/settings.h"
#include "lib/source/composed.h"
#include "lib/source/corrections.h"
#include "workers/base/digest.h"

#define MAGIC UINT64_C(0x0045544154534650) /* "PFSTATE" */

enum { FORMAT_VERSION = 1 };

/* A state is 32 little-endian words. Every version keeps the first two and the last. */
enum {
    MAGIC_AT,
    VERSION_AT,
    IDENTITY_AT,
    COUNT_AT,
    SEED_AT,
    SHUFFLE_AT,
    SAMPLING_AT,
    LENGTH_AT,
    EPOCH_AT,
    POSITION_AT,
    GLOBAL_BATCH_AT,
    INTO_BATCH_AT,
    BUCKET_BATCH_SIZE_AT,
    BUCKET_BATCHES_AT,
    BUCKET_WORLD_AT,
    BUCKET_ROW_AT,
    CLASSES_AT,
    CHECKSUM_AT = 31
};

_Static_assert(sizeof(pinfeed_state) == (CHECKSUM_AT + 1) * sizeof(uint64_t), "32 words");

static uint64_t get_word(const pinfeed_state *state, size_t at)
{
    uint64_t word;
    memcpy(&word, state->bytes + at * sizeof word, sizeof word);
    return le64toh(word);
}

static void put_word(pinfeed_state *state, size_t at, uint64_t value)
{
    uint64_t word = htole64(value);
    memcpy(state->bytes + at * sizeof word, &word, sizeof word);
}

static uint64_t checksum(const pinfeed_state *state)
{
    return libdeflate_crc32(0, state->bytes, CHECKSUM_AT * sizeof(uint64_t));
}

/* The parts' identities cover their own labels, but not what those become when classes merge. */
static uint64_t digest_merged_classes(const pinfeed_source *source)
{
    if (pf_sole_leaf(source))
        return 0;
    uint64_t digest = 0;
    const char *name;
    for (int64_t label = 0; (name = pinfeed_source_class_name(source, label)); label++)
        digest = pf_digest_text(digest, name);
    return digest;
}

pf_lineage pf_lineage_of(const pinfeed_source *source, const pf_sampler *sampler)
{
    return (pf_lineage){
        .identity = source->identity,
        .count = (uint64_t)source->count,
        .seed = sampler->seed,
        .shuffle = sampler->shuffle && !sampler->listed,
        .sampling = sampler->listed ? sampler->list_digest : sampler->digest,
        .length = (uint64_t)(sampler->listed ? sampler->listed : sampler->length),
        .classes = digest_merged_classes(source),
        .corrections = source->corrections,
        .has_buckets = sampler->buckets != NULL,
    };
}

uint64_t pf_lineage_digest(const pf_lineage *lineage)
{
    const uint64_t words[] = {lineage->identity, lineage->count,    lineage->seed,
                              lineage->shuffle,  lineage->sampling, lineage->length};
    uint64_t digest = 0;
    for (size_t i = 0; i < PF_COUNT(words); i++)
        digest = pf_digest_number(digest, words[i]);
    return digest;
}

void pf_state_seal(pinfeed_state *state)
{
    put_word(state, CHECKSUM_AT, checksum(state));
}

void pf_state_write(pinfeed_state *state, const pf_lineage *lineage, pf_progress progress)
{
    const uint64_t words[CHECKSUM_AT] = {
        [MAGIC_AT] = MAGIC,
        [VERSION_AT] = FORMAT_VERSION,
        [IDENTITY_AT] = lineage->identity,
        [COUNT_AT] = lineage->count,
        [SEED_AT] = lineage->seed,
        [SHUFFLE_AT] = lineage->shuffle,
        [SAMPLING_AT] = lineage->sampling,
        [LENGTH_AT] = lineage->length,
        [EPOCH_AT] = (uint64_t)progress.epoch,
        [POSITION_AT] = (uint64_t)progress.position,
        [GLOBAL_BATCH_AT] = (uint64_t)progress.global_batch,
        [INTO_BATCH_AT] = (uint64_t)progress.into_batch,
        [BUCKET_BATCH_SIZE_AT] = (uint64_t)progress.buckets.batch_size,
        [BUCKET_BATCHES_AT] = (uint64_t)progress.buckets.batches,
        [BUCKET_WORLD_AT] = (uint64_t)progress.buckets.world,
        [BUCKET_ROW_AT] = (uint64_t)progress.buckets.row,
        [CLASSES_AT] = lineage->classes,
    };
    for (size_t at = 0; at < PF_COUNT(words); at++)
        put_word(state, at, words[at]);
    pf_state_seal(state);
}

static bool check_frame(const pinfeed_state *state, pinfeed_error *err)
{
    if (get_word(state, MAGIC_AT) != MAGIC)
        return pf_fail(err, PINFEED_ERROR_DATA, "this is not a state that pinfeed saved");
    if (get_word(state, CHECKSUM_AT) != checksum(state))
        return pf_fail(err, PINFEED_ERROR_DATA, "the state is damaged: its checksum is wrong");
    if (get_word(state, VERSION_AT) != FORMAT_VERSION)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the state has format %" PRIu64 ", and this pinfeed reads format %d; use "
                       "the release that saved it, or a later one",
                       get_word(state, VERSION_AT), FORMAT_VERSION);
    return true;
}

typedef struct differences {
    char text[768];
} differences;

PINFEED_PRINTF(2) static void note(differences *list, const char *format, ...)
{
    char one[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(one, sizeof one, format, arguments);
    va_end(arguments);
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? "; " : "", one);
}

static void note_corrections(differences *list, unsigned corrections)
{
    const char *lead = "if pinfeed 0.1.0 saved it,";
    for (unsigned bit = 1; corrections >= bit; bit <<= 1) {
        if (corrections & bit) {
            note(list, "%s %s", lead, pf_correction_undone_by((pf_correction)bit));
            lead = "and";
        }
    }
}

static const char *other_sampling(const pinfeed_state *state, const pf_lineage *ours)
{
    if (get_word(state, BUCKET_BATCHES_AT))
        return ours->has_buckets ? "other buckets, or images of other shapes" : "buckets";
    return ours->has_buckets ? "no buckets"
                             : "other weights, balance or shuffle_block, other repeats, or another "
                               "list for its order";
}

static bool check_lineage(const pinfeed_state *state, const pf_lineage *ours, pinfeed_error *err)
{
    uint64_t count = get_word(state, COUNT_AT);
    uint64_t seed = get_word(state, SEED_AT);
    uint64_t length = get_word(state, LENGTH_AT);
    uint64_t classes = get_word(state, CLASSES_AT);
    differences list = {""};
    if (count != ours->count)
        note(&list, "its data had %" PRIu64 " samples, not %" PRIu64, count, ours->count);
    else if (get_word(state, IDENTITY_AT) != ours->identity)
        note(&list, "its data had as many samples, but other ones, labels or fields");
    else if (classes && ours->classes && classes != ours->classes)
        note(&list, "its concatenated sources had other classes");
    if (seed != ours->seed)
        note(&list, "its seed was %" PRIu64 ", not %" PRIu64, seed, ours->seed);
    if (get_word(state, SAMPLING_AT) != ours->sampling)
        note(&list, "it had %s", other_sampling(state, ours));
    else if (get_word(state, SHUFFLE_AT) != ours->shuffle)
        note(&list, "it had shuffle %s", ours->shuffle ? "off" : "on");
    if (length != ours->length && count == ours->count)
        note(&list, "its epoch_samples was %" PRIu64 ", not %" PRIu64, length, ours->length);
    if (count != ours->count || get_word(state, IDENTITY_AT) != ours->identity)
        note_corrections(&list, ours->corrections);
    if (!list.text[0])
        return true;
    return pf_fail(err, PINFEED_ERROR_DATA, "the state is from another run: %s", list.text);
}

bool pf_state_read(const pinfeed_state *state, const pf_lineage *ours, pf_progress *progress,
                   pinfeed_error *err)
{
    if (!check_frame(state, err) || !check_lineage(state, ours, err))
        return false;
    uint64_t epoch = get_word(state, EPOCH_AT);
    uint64_t position = get_word(state, POSITION_AT);
    uint64_t global_batch = get_word(state, GLOBAL_BATCH_AT);
    uint64_t into_batch = get_word(state, INTO_BATCH_AT);
    pf_bucket_progress buckets = {
        (int64_t)get_word(state, BUCKET_BATCH_SIZE_AT), (int64_t)get_word(state, BUCKET_BATCHES_AT),
        (int64_t)get_word(state, BUCKET_WORLD_AT), (int64_t)get_word(state, BUCKET_ROW_AT)};
    if ((ours->has_buckets && buckets.row < 0) || epoch > PF_LAST_EPOCH ||
        position > ours->length || global_batch > INT64_MAX || into_batch > position ||
        (into_batch && into_batch >= global_batch))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the state is damaged: its epoch or position is out of range");
    *progress = (pf_progress){(int64_t)epoch, (int64_t)position, (int64_t)global_batch,
                              (int64_t)into_batch, buckets};
    return true;
}
