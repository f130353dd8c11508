#include "lib/index/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/source/source.h"
#include "workers/codec/codec.h"

/* A larger file is not read, and gets no table. */
#define LARGEST_FILE (256 * PF_MIB)

/* Buffers are kept for the next file unless they are larger than this. */
#define KEPT_BUFFER (16 * PF_MIB)

static bool reserve(pf_pages *pages, size_t size, pinfeed_error *err)
{
    if (size <= pages->size && pages->size <= KEPT_BUFFER)
        return true;
    pf_pages_unmap(pages);
    return pf_pages_map(pages, size, err);
}

/* A descriptor, or -1 and errno. */
static int open_sample(const pinfeed_source *source, int64_t index)
{
    char path[PATH_MAX];
    if (pinfeed_source_sample_path(source, index, path, sizeof path) >= sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return openat(source->root, path + source->root_length,
                  O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static void read_ahead(const pinfeed_source *source, int64_t index)
{
    int fd = open_sample(source, index);
    if (fd >= 0) {
        posix_fadvise(fd, 0, KEPT_BUFFER, POSIX_FADV_WILLNEED);
        close(fd);
    }
}

/* Leaves `file` empty if it cannot be read. */
static bool read_file(pf_survey *survey, int fd, pf_index_entry *entry, pf_bytes *file,
                      pinfeed_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    entry->bytes = (uint64_t)status.st_size;
    if (entry->bytes > LARGEST_FILE)
        return true;
    if (!reserve(&survey->file, entry->bytes + PF_PADDING, err))
        return false;
    for (size_t done = 0; done < entry->bytes;) {
        ssize_t got = read(fd, survey->file.base + done, entry->bytes - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return true;
        done += (size_t)PF_MAX(got, 0);
    }
    *file = (pf_bytes){survey->file.base, entry->bytes};
    return true;
}

static bool examine(pf_survey *survey, int number, pf_bytes file, pinfeed_error *err)
{
    pf_index_entry *entry = &survey->entries[number];
    pinfeed_error ignored;
    pf_decode_job job = {.file = file, .shrink = 1, .channels = 3, .record = true, .err = &ignored};
    if (!pf_probe(file, &(pf_probe_options){0}, &job.header, &ignored))
        return true;
    entry->width = job.header.width;
    entry->height = job.header.height;
    if (!job.header.seekable)
        return true;

    if (!reserve(&survey->scratch, pf_decode_scratch(&job), err))
        return false;
    job.scratch = (pf_arena){survey->scratch.base, survey->scratch.size};
    pf_decode(&job, pf_simd_best());
    if (!job.ok || job.damaged || job.new_table.size == 0)
        return true;

    uint8_t *table = realloc(survey->tables[number], job.new_table.size);
    if (!table)
        return pf_fail_memory(err);
    entry->table = survey->tables[number] = memcpy(table, job.new_table.data, job.new_table.size);
    entry->table_size = job.new_table.size;
    return true;
}

static bool survey_file(pf_survey *survey, int number, const pinfeed_source *source, int64_t index,
                        pinfeed_error *err)
{
    survey->entries[number] = (pf_index_entry){0};
    int fd = open_sample(source, index);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        return pf_fail_errno(err, errno, "cannot open the images; try fewer threads");
    if (fd < 0)
        return true;
    pf_bytes file = {0};
    bool ok = read_file(survey, fd, &survey->entries[number], &file, err);
    close(fd);
    return ok && (file.size == 0 || examine(survey, number, file, err));
}

bool pf_survey_files(pf_survey *survey, const pinfeed_source *source, int64_t first, int count,
                     pinfeed_error *err)
{
    for (int i = 0; i < count; i++)
        read_ahead(source, first + i);
    for (int i = 0; i < count; i++) {
        if (!survey_file(survey, i, source, first + i, err))
            return false;
    }
    return true;
}

void pf_survey_free(pf_survey *survey)
{
    pf_pages_unmap(&survey->file);
    pf_pages_unmap(&survey->scratch);
    for (int i = 0; i < PF_SURVEY_GROUP; i++)
        free(survey->tables[i]);
}
