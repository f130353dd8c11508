#include "state_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "../options.h"

#define STATE_MAGIC "PFSTATE" /* every version starts so */

static bool is_state(FILE *file, const void *user)
{
    (void)user;
    pinfeed_state state;
    return fread(&state, sizeof state, 1, file) == 1 && fgetc(file) == EOF &&
           memcmp(state.bytes, STATE_MAGIC, sizeof STATE_MAGIC) == 0;
}

const result_kind state_kind = {"a saved state", "--save-state", .recognise = is_state};

static bool read_state(const char *path, pinfeed_state *state)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) { /* a pipe could wait for ever */
        complain("cannot read %s: it is not a regular file; name one that --save-state wrote",
                 path);
        return false;
    }
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(state->bytes, 1, sizeof state->bytes, file) : 0;
    bool whole = size == sizeof state->bytes && fgetc(file) == EOF;
    bool readable = file && !ferror(file);
    if (!readable)
        complain("cannot read %s: %s", path, strerror(errno));
    else if (!whole)
        complain("%s: %s; a state has %zu bytes", path,
                 size < sizeof state->bytes ? "cut short, or not a state" : "too long",
                 sizeof state->bytes);
    if (file)
        fclose(file);
    return readable && whole;
}

bool resume_from(const char *path, pinfeed_loader *loader)
{
    pinfeed_state state;
    pinfeed_error err;
    if (!read_state(path, &state))
        return false;
    if (pinfeed_set_state(loader, &state, &err) == PINFEED_OK)
        return true;
    complain("%s: %s", path, err.message);
    name_flags(err.message);
    return false;
}

bool write_state(const pending_file *file, pinfeed_loader *loader)
{
    pinfeed_state state;
    pinfeed_get_state(loader, &state);
    fwrite(state.bytes, sizeof state.bytes, 1, file->file);
    return pending_file_finish(file) && may_replace(file->path, &state_kind);
}
