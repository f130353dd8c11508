/* The one rule of every command that writes: it replaces only an empty file or what it recognises
 * as its own earlier result, and never a file of its dataset. These functions complain when they
 * say no. */
#pragma once

#include "../settings.h"

typedef struct result_kind {
    const char *noun;   /* with its article */
    const char *option; /* that says where it goes */
    bool is_image;      /* so that a dataset could have it as a sample */
    bool (*recognise)(FILE *file, const void *user);
    const void *user;
} result_kind;

/* Ask this before the run, so that a bad path costs no time, and again after it. */
bool may_replace(const char *path, const result_kind *kind);

/* Whether `path` is no part of `source`, which was opened with `settings`, and would not become
 * one. */
bool spares_dataset(const char *path, const result_kind *kind, const loader_settings *settings,
                    const pinfeed_source *source);
