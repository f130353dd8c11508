#include "lib/index/surveyor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "lib/source/source.h"
#include "workers/base/size.h"
#include "workers/io/reader.h"

/* A larger buffer waits for its turn, and is not kept for the next file. */
#define HUGE_BUFFER (128 * PF_MIB)
#define MOST_READ_AHEAD (16 * PF_MIB)

/* Room for the root and for what is opened relative to it, so a path that is cut cannot open. */
typedef struct sample_path {
    char text[2 * PATH_MAX + 2];
} sample_path;

static const char *find_path(const pinfeed_source *source, int64_t index, sample_path *path)
{
    pinfeed_source_sample_path(source, index, path->text, sizeof path->text);
    return path->text + source->root_length;
}

static bool reserve(pf_surveyor *self, pf_pages *pages, size_t size, pinfeed_error *err)
{
    if (size <= pages->size)
        return true;
    pf_pages_unmap(pages);
    if (size > HUGE_BUFFER && !self->has_turn) {
        pthread_mutex_lock(self->turn);
        self->has_turn = true;
    }
    return pf_pages_map(pages, size, err);
}

void pf_surveyor_expect(const pf_surveyor *self, int64_t index)
{
    sample_path path;
    int fd = openat(self->source->root, find_path(self->source, index, &path),
                    O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0) {
        posix_fadvise(fd, 0, MOST_READ_AHEAD, POSIX_FADV_WILLNEED);
        close(fd);
    }
}

static bool read_open_file(pf_surveyor *self, pf_reader *reader, pf_read *read, pinfeed_error *err)
{
    self->bytes = read->size;
    if (!pf_check_file_size(read->size, self->max_file_bytes, &self->problem))
        return true;
    if (!reserve(self, &self->file_buffer, pf_add(read->size, PF_PADDING), err))
        return false;
    pf_reader_read(reader, read, self->file_buffer.base);
    pf_reader_finish(reader, read);
    if (pf_read_check(read, &self->problem))
        self->file = (pf_bytes){self->file_buffer.base, read->size};
    return true;
}

bool pf_surveyor_read(pf_surveyor *self, int64_t index, pinfeed_error *err)
{
    self->bytes = 0;
    self->file = (pf_bytes){0};
    self->problem.status = PINFEED_OK;
    self->problem.system_error = 0;

    sample_path path;
    pf_reader reader = {0};
    pf_read read;
    pf_reader_open(&reader, &read, self->source->root, find_path(self->source, index, &path));
    bool ok = !pf_read_check(&read, &self->problem) || read_open_file(self, &reader, &read, err);
    pf_read_close(&read);

    int cause = self->problem.system_error;
    if (cause == EMFILE || cause == ENFILE || cause == ENOMEM)
        return pf_fail_errno(err, cause, "cannot read the images; try fewer threads");
    return ok;
}

bool pf_surveyor_decode(pf_surveyor *self, pf_decode_job *job, pinfeed_error *err)
{
    if (!reserve(self, &self->scratch, pf_decode_scratch(job), err))
        return false;
    job->scratch = (pf_arena){self->scratch.base, self->scratch.size};
    pf_decode(job, pf_simd_best());
    return true;
}

void pf_surveyor_put_down(pf_surveyor *self)
{
    if (!self->has_turn)
        return;
    pf_surveyor_free(self);
    self->has_turn = false;
    pthread_mutex_unlock(self->turn);
}

void pf_surveyor_free(pf_surveyor *self)
{
    pf_pages_unmap(&self->file_buffer);
    pf_pages_unmap(&self->scratch);
}
