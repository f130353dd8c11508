#include "lib/sample/outputs/scans.h"

#include "lib/sample/examiner.h"
#include "workers/base/clock.h"
#include "workers/transform/wire.h"

enum { FILES_MEASURED = 32 };
#define TABLE_BYTES (16 * PF_KIB) /* of a payload: its codes, and the weights of its resize */

/* Half as much again as the mean, since sizes have a long tail that so few files miss. */
size_t pf_scans_usual_bytes(const pinfeed_source *source, const pf_output *image)
{
    pf_examiner examiner = {.source = source, .max_file_bytes = 1}; /* so that none is read */
    int64_t count = PF_MIN(source->count, FILES_MEASURED);
    size_t total = 0, found = 0;
    for (int64_t i = 0; i < count; i++) {
        pf_examiner_read(&examiner, image->input->field, i * (source->count / count), NULL);
        total = pf_add(total, examiner.bytes);
        found += examiner.bytes > 0;
    }
    pf_examiner_free(&examiner);
    return pf_add(pf_mul(total / PF_MAX(found, 1), 3) / 2, TABLE_BYTES);
}

bool pf_scans_wanted(const pf_sample *sample, const pf_output *image)
{
    const pf_task *task = &sample->job->task;
    return pf_output_has_payloads(image) && !task->doubted &&
           (task->urgent || sample->pipeline->settings.decoder == PF_DEVICE_DECODES) &&
           sample->worker->ring->device_scratch >= image->payloads.least_scratch;
}

static void *side_of(const pf_sample *sample, const pf_output *image, pf_side side)
{
    const pf_job *job = sample->job;
    return pf_output_side(image, side, job->task.part->host, job->run.first_row + sample->row);
}

void pf_scans_cut_draw(pf_sample *sample, const pf_output *image)
{
    pf_tail *tail = side_of(sample, image, PF_SIDE_TAILS);
    pf_wire_row *scan = side_of(sample, image, PF_SIDE_SCANS);
    if (scan)
        *scan = (pf_wire_row){.kind = PF_ROW_ABSENT};
    if (!tail)
        return;
    pf_tail_plan plan = image->tails;
    if (!pf_scans_wanted(sample, image))
        plan.level_stages = 0;
    int stages = sample->draw.stage_count;
    pf_cut_tail(&plan, &sample->draw, tail);
    if (sample->draw.stage_count != stages)
        sample->drawn = NULL;
}

size_t pf_scans_scratch(const pf_sample *sample, const pf_output *image,
                        const pf_decoding *decoding)
{
    if (!pf_scans_wanted(sample, image) || decoding->fills_cache)
        return 0;
    size_t size = pf_wire_scratch(&decoding->job, &sample->draw);
    return size ? pf_add(size, pf_padded_cost(decoding->stored_table)) : 0;
}

static bool prepare(pf_wire_image *scan, pf_sample *sample, const pf_output *image,
                    pf_decoding *decoding, pf_arena scratch)
{
    const pf_draw *head = &sample->draw;
    pf_scans_cut_draw(sample, image);
    if (pf_wire_stages(head) != head->stage_count ||
        !pf_decoding_read_table(decoding, sample, image->input, &scratch, NULL))
        return false;
    decoding->job.scratch = scratch;
    return pf_wire_prepare(scan, &decoding->job, head, sample->pipeline->settings.simd) &&
           scan->row.scratch_size <= sample->worker->ring->device_scratch &&
           scan->row.channels == image->conversion.channels &&
           pf_wire_output_size(&scan->row) <= image->wire_bytes;
}

bool pf_scans_write(pf_sample *sample, const pf_output *image, pf_decoding decoding,
                    pf_arena scratch)
{
    int64_t start = pf_now();
    pinfeed_batch *part = sample->job->task.part;
    pf_counts *counts = &sample->job->counts;
    pf_wire_image scan;
    size_t at;
    bool fits = prepare(&scan, sample, image, &decoding, scratch) &&
                pf_part_claim_payload(part, image, scan.row.payload_size, &at);
    if (fits) {
        pf_wire_row *row = side_of(sample, image, PF_SIDE_SCANS);
        *row = pf_wire_write(&scan, part->host + image->payloads.offset, at);
        counts->images_decoded++;
        counts->device_decoded++;
        counts->seek_hits += scan.used_table;
    }
    counts->decode_time += pf_now() - start;
    return fits;
}

/* Each run of the host's rows is one copy. */
bool pf_scans_send_pixels(pf_device_part *part, const pf_output *image, pinfeed_error *err)
{
    const pf_wire_row *rows = pf_output_side(image, PF_SIDE_SCANS, part->host, 0);
    for (int64_t first = 0, end = 0; first < part->rows; first = ++end) {
        while (end < part->rows && rows[end].kind == PF_ROW_ABSENT)
            end++;
        if (!pf_device_part_copy(part, image->wire_offset + (size_t)first * image->wire_bytes,
                                 (size_t)(end - first) * image->wire_bytes, err))
            return false;
    }
    return true;
}

bool pf_scans_decode(const pf_device_part *part, const pf_output *image, pinfeed_error *err)
{
    pf_wire_batch batch = {
        .rows = pf_output_side(image, PF_SIDE_SCANS, part->memory, 0),
        .count = part->rows,
        .payloads = part->memory + image->payloads.offset,
        .payloads_size = part->payload_bytes,
        .images = part->memory + image->wire_offset,
        .stride = image->wire_bytes,
        .doubts = part->memory + image->payloads.doubts_offset,
        .scratch = part->scratch,
        .scratch_size = part->scratch_size,
    };
    return part->payload_bytes == 0 ||
           pf_device_decode(part->device, &batch,
                            pf_output_side(image, PF_SIDE_SCANS, part->host, 0), err);
}
