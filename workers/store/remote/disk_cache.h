/* Ranges of objects that have been fetched before, in a folder that processes may share.
 *
 * Each is a file that carries its own checksum. One that is half written, by a process that is
 * still at it or was killed, is simply not found. Any trouble after opening only makes a miss. */
#pragma once

#include "workers/store/remote/request.h"

typedef struct pf_disk_cache pf_disk_cache;

/* `most` is the cap in bytes, or 0 for half of the room that there is. Closing accepts NULL. */
pf_disk_cache *pf_disk_cache_open(const char *folder, int64_t most, pinfeed_error *err);
void pf_disk_cache_close(pf_disk_cache *cache);

/* These use the cache of the address's session, and miss if it has none. Any thread may call them.
 * Nothing is kept of an edition that is not a lasting one. */
bool pf_cache_get(const pf_address *address, uint64_t edition, pf_piece piece);
void pf_cache_put(const pf_address *address, uint64_t edition, pf_piece piece);

/* The start of an object in whichever edition was seen last, from malloc, or NULL. The server must
 * confirm that version before it is used. */
uint8_t *pf_cache_get_head(const pf_address *address, pf_version *version, size_t *size);
void pf_cache_put_head(const pf_address *address, const pf_version *version, const uint8_t *head,
                       size_t size);
