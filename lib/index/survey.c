#include "lib/index/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/source/source.h"

/* A file that needs more, for itself or to be decoded, gets no table. */
#define LARGEST_BUFFER (256 * PF_MIB)

/* Buffers are kept between files unless they are this large. */
#define KEPT_BUFFER (16 * PF_MIB)

static bool reserve(pf_pages *pages, size_t size, pinfeed_error *err)
{
    if (size <= pages->size && pages->size <= KEPT_BUFFER)
        return true;
    pf_pages_unmap(pages);
    return pf_pages_map(pages, size, err);
}

/* Opens the file and starts the disk on it. `*fd` is -1 if it is not one to read. */
static bool open_file(const pinfeed_source *source, int64_t index, int *fd, pf_index_entry *entry,
                      pinfeed_error *err)
{
    char path[2 * PATH_MAX];
    struct stat status;
    *entry = (pf_index_entry){0};
    *fd = -1;
    if (pinfeed_source_path(source, index, path, sizeof path) >= sizeof path)
        return true;
    int opened = openat(source->root, path + source->root_length,
                        O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (opened < 0)
        return (errno != EMFILE && errno != ENFILE && errno != ENOMEM) ||
               pf_fail_errno(err, errno, "%s", path);

    if (fstat(opened, &status) == 0 && S_ISREG(status.st_mode))
        entry->bytes = (uint64_t)status.st_size;
    if (entry->bytes == 0 || entry->bytes > LARGEST_BUFFER) {
        close(opened);
        return true;
    }
    posix_fadvise(opened, 0, 0, POSIX_FADV_WILLNEED);
    *fd = opened;
    return true;
}

static bool read_whole(int fd, uint8_t *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, buffer + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)PF_MAX(got, 0);
    }
    return true;
}

/* Reads file `number` of the group. The job has `record` set if the file may get a table. */
static bool prepare_job(pf_survey *survey, int number, int fd, pf_decode_job *job,
                        pinfeed_error *err)
{
    pf_index_entry *entry = &survey->entries[number];
    pf_pages *file = &survey->files[number];
    if (!reserve(file, entry->bytes + PF_PADDING, err))
        return false;
    job->file = (pf_bytes){file->base, entry->bytes};
    pf_probe_options options = {0};
    if (!read_whole(fd, file->base, entry->bytes) ||
        !pf_probe(job->file, &options, &job->header, job->err))
        return true;
    entry->width = job->header.width;
    entry->height = job->header.height;
    if (!job->header.seekable)
        return true;

    job->record = true;
    size_t needed = pf_decode_scratch(job);
    job->record = needed <= LARGEST_BUFFER;
    if (job->record && !reserve(&survey->scratch[number], needed, err))
        return false;
    job->scratch = (pf_arena){survey->scratch[number].base, survey->scratch[number].size};
    return true;
}

bool pf_survey_files(pf_survey *survey, const pinfeed_source *source, int64_t first, int count,
                     pinfeed_error *err)
{
    int fds[PF_DECODE_GROUP];
    int opened = 0;
    bool ok = true;
    for (; ok && opened < count; opened++)
        ok = open_file(source, first + opened, &fds[opened], &survey->entries[opened], err);

    pinfeed_error ignored;
    pf_decode_job jobs[PF_DECODE_GROUP];
    pf_decode_job *wanted[PF_DECODE_GROUP];
    int wanted_count = 0;
    for (int i = 0; i < opened; i++) {
        if (fds[i] < 0)
            continue;
        jobs[i] = (pf_decode_job){.shrink = 1, .channels = 3, .err = &ignored};
        ok = ok && prepare_job(survey, i, fds[i], &jobs[i], err);
        close(fds[i]);
        if (jobs[i].record)
            wanted[wanted_count++] = &jobs[i];
    }
    if (!ok || wanted_count == 0)
        return ok;

    pf_decode(wanted, wanted_count, pf_simd_best());
    for (int i = 0; i < wanted_count; i++) {
        const pf_decode_job *job = wanted[i];
        if (job->ok && !job->damaged) {
            survey->entries[job - jobs].table = job->new_table.data;
            survey->entries[job - jobs].table_size = job->new_table.size;
        }
    }
    return true;
}

void pf_survey_free(pf_survey *survey)
{
    for (int i = 0; i < PF_DECODE_GROUP; i++) {
        pf_pages_unmap(&survey->files[i]);
        pf_pages_unmap(&survey->scratch[i]);
    }
}
