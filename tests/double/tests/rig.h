/* What the double's own tests share: a driver table, and one of everything on GPU 0. */
#pragma once

#include <criterion/criterion.h>

#include "lib/cuda/driver.h"
#include "tests/double/double.h"

enum { RIG_BYTES = 4096 };

extern pf_driver cu;

extern struct rig {
    CUdevice device;
    CUcontext context; /* current */
    CUstream stream, other_stream;
    CUevent event;
    uint8_t *pinned, *fetched;
    CUdeviceptr memory;
} rig;

/* Resets the double to collect breaches, and makes the rig. */
void rig_up(double_settings settings);
void rig_up_plainly(void);
void rig_down(void);

void *look_up(const char *name, int version);
#define LOOK_UP(name, version) ((PFN_cu##name##_v##version)look_up("cu" #name, version))

/* Makes GPU 1's context, or any other's, current on top of the rig's. */
void push_device(int ordinal);

void copy_in(CUstream stream);
void fetch(CUstream stream);

/* Records the rig's event on `stream`, and waits for it on the host. */
void finish(CUstream stream);

/* Exactly these kinds of breach have been collected since the last look. */
#define assert_breaches(expected) assert_breaches_at(expected, __LINE__)
void assert_breaches_at(unsigned expected, int line);
