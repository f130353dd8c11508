#include "state_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "../text.h"

static bool read_state(const char *path, pinfeed_state *state)
{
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
    return false;
}

bool write_state(const pending_file *file, pinfeed_loader *loader)
{
    pinfeed_state state;
    pinfeed_get_state(loader, &state);
    if (fwrite(state.bytes, sizeof state.bytes, 1, file->file) == 1 && fflush(file->file) == 0 &&
        fsync(fileno(file->file)) == 0)
        return true;
    complain("cannot write %s: %s", file->path, strerror(errno));
    return false;
}
