/* pinfeed_check: a pass that decodes each file whole. */
#include <libdeflate.h>
#include <math.h>

#include "lib/config/sized.h"
#include "lib/sample/outputs/pair.h"
#include "lib/scan/channel_sums.h"
#include "lib/scan/pass.h"
#include "lib/source/annotations/objects.h"
#include "lib/source/fields/leaf.h"
#include "lib/source/mask/masks.h"
#include "workers/codec/extensions.h"
#include "workers/codec/mask/fit.h"
#include "workers/store/reader.h"
#include "workers/transform/depth.h"

typedef struct check {
    const pinfeed_source *source;
    pinfeed_check_options options;
    pf_range range; /* zeros if none is stated */
} check;

typedef struct finding {
    pinfeed_file_report report;
    pf_format format;
    pinfeed_error problem;
    pf_objects objects;
    double sums[PF_MAX_CHANNELS], sums_of_squares[PF_MAX_CHANNELS];
} finding;

static int delivered_channels(int wanted, const pf_header *header)
{
    if (wanted)
        return wanted;
    return header->multiband ? PF_MIN(header->channels, PF_MAX_CHANNELS) : 3;
}

/* Grey is not copied to three channels only to be summed three times. */
static int decoded_channels(int wanted, const pf_header *header)
{
    int channels = delivered_channels(wanted, header);
    return channels == 3 && header->channels == 1 ? 1 : channels;
}

/* The stored values that a loader makes 0 and 1 of. */
static pf_range unit_range(const check *self, const pf_header *header)
{
    if (self->range.low < self->range.high)
        return self->range;
    return (pf_range){0, header->white ? header->white : 1};
}

static void describe_values(const check *self, const pf_decode_job *job, finding *found)
{
    const pf_header *header = &job->header;
    pinfeed_file_report *report = &found->report;
    pf_channel_sums sums[PF_MAX_CHANNELS];
    pf_sum_channels(job->pixels, header->white, sums);

    int colours = PF_MIN(job->channels, header->channels); /* alpha comes after them */
    report->least = INFINITY;
    report->most = -INFINITY;
    for (int c = 0; c < colours; c++) {
        report->least = fmin(report->least, sums[c].least);
        report->most = fmax(report->most, sums[c].most);
    }
    for (int c = 0; c < 3; c++) {
        report->sums[c] = sums[c % colours].level_sum;
        report->sums_of_squares[c] = sums[c % colours].level_sum_of_squares;
    }

    pf_range range = unit_range(self, header);
    double low = range.low, span = range.high - low;
    double pixels = (double)header->width * header->height;
    report->channels = delivered_channels(self->options.channels, header);
    report->channel_sums = found->sums;
    report->channel_sums_of_squares = found->sums_of_squares;
    for (int c = 0; c < report->channels; c++) {
        const pf_channel_sums *stored = &sums[c % job->channels];
        found->sums[c] = (stored->sum - pixels * low) / span;
        found->sums_of_squares[c] =
            (stored->sum_of_squares - low * (2 * stored->sum - pixels * low)) / (span * span);
    }
}

static void describe(const pf_decode_job *job, finding *found)
{
    const pf_header *header = &job->header;
    pinfeed_file_report *report = &found->report;
    found->format = header->format;
    report->format = pf_format_name(header->format);
    report->color_type = header->colour;
    report->depth = header->depth;
    report->width = header->width;
    report->height = header->height;
    report->orientation = header->orientation;
    report->damaged = job->damaged;
    report->dtype = header->stored;
    report->bands = header->channels;
}

/* Any problem but a lack of memory is the sample's, and the pass goes on. */
static bool blame(const pinfeed_error *problem, finding *found, pinfeed_error *err)
{
    bool sample_is_bad = problem->status != PINFEED_ERROR_MEMORY;
    *(sample_is_bad ? &found->problem : err) = *problem;
    found->report =
        (pinfeed_file_report){.bytes = found->report.bytes, .checksum = found->report.checksum};
    return sample_is_bad;
}

static bool examine_mask(const check *self, pf_examiner *examiner, int field, finding *found,
                         pinfeed_error *err)
{
    pinfeed_file_report *report = &found->report;
    pf_masked_image image = {report->width, report->height, report->orientation,
                             self->options.upright_masks, self->options.stored_masks};
    pf_mask_job job;
    if (!pf_examiner_read(examiner, field, examiner->index, err))
        return false;
    if (pf_examiner_decode_mask(examiner, &image, &job)) {
        report->damaged |= job.plane.damaged;
        return true;
    }
    pf_blame_mask(self->source, field, examiner->index, &examiner->problem);
    return blame(&examiner->problem, found, err);
}

/* The file in hand. If it is bad, the job is not `ok`. `channels` may be 0, for its own. */
static bool decode_whole(pf_examiner *examiner, int channels, pf_decode_job *job,
                         pinfeed_error *err)
{
    *job = (pf_decode_job){
        .file = examiner->file, .shrink = 1, .deep = true, .err = &examiner->problem};
    if (!pf_examiner_probe(examiner, &job->header))
        return true;
    job->region = (pf_rect){0, 0, job->header.width, job->header.height};
    job->channels = decoded_channels(channels, &job->header);
    return pf_examiner_decode(examiner, job, err);
}

static bool examine_pair(const check *self, pf_examiner *examiner, int field,
                         const pf_header *image, finding *found, pinfeed_error *err)
{
    pf_decode_job job;
    if (!pf_examiner_read(examiner, field, examiner->index, err) ||
        !decode_whole(examiner, 0, &job, err))
        return false;
    if (job.ok && pf_pair_scale(image, &job.header, &examiner->problem)) {
        found->report.damaged |= job.damaged;
        return true;
    }
    char path[PATH_MAX];
    pf_source_path(self->source, field, examiner->index, path, sizeof path);
    pf_error_prefix(&examiner->problem, "its pair %s", path);
    return blame(&examiner->problem, found, err);
}

static bool examine(const void *user, pf_examiner *examiner, void *place, pinfeed_error *err)
{
    const check *self = user;
    finding *found = place;
    found->report.bytes = examiner->bytes;
    if (examiner->problem.status != PINFEED_OK) {
        found->problem = examiner->problem;
        return true;
    }
    pf_bytes file = examiner->file;
    found->report.checksum = libdeflate_crc32(0, file.data, file.size);
    if (self->options.checksums_only)
        return true;

    pf_decode_job job;
    if (!decode_whole(examiner, self->options.channels, &job, err))
        return false;
    if (!job.ok)
        return blame(&examiner->problem, found, err);
    describe(&job, found);
    describe_values(self, &job, found);
    int boxes = pf_source_find(self->source, PF_FIELD_OBJECTS);
    if (boxes >= 0 && !pf_objects_find(&found->objects, self->source, boxes, examiner->index,
                                       &job.header, &examiner->problem))
        return blame(&examiner->problem, found, err);
    found->report.boxes = found->objects.count;
    found->report.boxes_without_area = found->objects.without_area;
    bool ok = true;
    for (int field = 0; ok && !found->problem.status && field < self->source->field_count;
         field++) {
        pf_field_kind kind = self->source->fields[field].kind;
        if (kind == PF_FIELD_MASK)
            ok = examine_mask(self, examiner, field, found, err);
        else if (kind == PF_FIELD_PAIR)
            ok = examine_pair(self, examiner, field, &job.header, found, err);
        else if (!pf_npy_check(self->source, field, examiner->index, &examiner->problem))
            ok = blame(&examiner->problem, found, err);
    }
    return ok;
}

static bool take(void *user, int64_t index, void *place, pinfeed_error *err)
{
    const check *self = user;
    finding *found = place;
    pinfeed_file_report *report = &found->report;
    report->index = index;
    report->label = pinfeed_source_sample_label(self->source, index);
    report->status = found->problem.status;
    report->cause = report->status == PINFEED_OK ? NULL : found->problem.message;
    char name[PATH_MAX];
    pf_source_name(self->source, index, name, sizeof name);
    report->misnamed = report->format && pf_format_of_name(name) != found->format;
    char entries[2 * PATH_MAX];
    if (report->boxes_without_area > 0) {
        pf_objects_list_without_area(&found->objects, entries, sizeof entries);
        report->without_area = entries;
    }
    return self->options.on_file(self->options.user, report) ||
           pf_fail(err, PINFEED_CANCELLED, "cancelled");
}

static bool check_arguments(const check *self, pinfeed_error *err)
{
    const pinfeed_check_options *options = &self->options;
    if (!self->source || !pf_source_has_files(self->source))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "only image files can be checked: a folder, a manifest or tars");
    if (options->upright_masks && options->stored_masks)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "upright_masks cannot go with stored_masks, its opposite; set only one");
    if (!options->on_file)
        return pf_fail(err, PINFEED_ERROR_USAGE, "on_file is NULL; it is what gets the results");
    if (options->max_pixels < 0 || options->max_file_bytes < 0 || options->max_scans < 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "max_pixels, max_file_bytes and max_scans cannot be negative");
    if (options->channels < 0 || options->channels > PF_MAX_CHANNELS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "channels is %d; it must be from 1 to %d",
                       options->channels, PF_MAX_CHANNELS);
    return pf_pass_check_threads(options->threads, err);
}

pinfeed_status pinfeed_check(const pinfeed_source *source, const pinfeed_check_options *options,
                             pinfeed_error *err)
{
    pinfeed_error unheard;
    if (!err)
        err = &unheard;
    check self = {source};
    if (!pf_sized_read(&self.options, sizeof self.options, options, "pinfeed_check_options", err) ||
        !check_arguments(&self, err) || !pf_read_stated_range(self.options.range, &self.range, err))
        return err->status;

    int64_t max_file_bytes = self.options.max_file_bytes;
    pf_pass pass = {
        .source = source,
        .threads = self.options.threads,
        .max_file_bytes = max_file_bytes ? max_file_bytes : PF_DEFAULT_MAX_FILE_BYTES,
        .limits = {.max_pixels = self.options.max_pixels, .max_scans = self.options.max_scans},
        .finding_size = sizeof(finding),
        .examine = examine,
        .take = take,
        .user = &self,
    };
    return pf_pass_run(&pass, err) ? PINFEED_OK : err->status;
}
