/* Defaults, and the settings of a program that knows nothing of the double:
 *
 *   PINFEED_DOUBLE_DEVICES   how many; 0 for none
 *   PINFEED_DOUBLE_MEMORY    bytes on each
 *   PINFEED_DOUBLE_LINK      bytes a second, such as 12e9
 *   PINFEED_DOUBLE_LATENCY   nanoseconds for each copy
 *   PINFEED_DOUBLE_PAGEABLE  0 forbids copies from pageable memory, which `pinfeed h2d` makes
 *   PINFEED_DOUBLE_WAIT_ALL  0 forbids waiting for a whole device, as some exports in Python do
 *   PINFEED_DOUBLE_REGISTER  0 for a system that cannot register host memory
 *   PINFEED_DOUBLE_SCHEDULE  late, eager or random
 *   PINFEED_DOUBLE_SEED      for the random schedule
 *   PINFEED_DOUBLE_PTX       the newest ISA version that loads, times 10
 *   PINFEED_DOUBLE_DECODER   0 for a decoder that gets a bit wrong
 *   PINFEED_DOUBLE_FAIL      the number of the call that fails, counted from 1,
 *   PINFEED_DOUBLE_FAIL_IN   among those of this function,
 *   PINFEED_DOUBLE_STICKY    and 1 if the context dies of it
 *   PINFEED_DOUBLE_REPORT    a file that gets "name value" lines of counts at exit
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/double/world.h"
#include "workers/base/size.h"

#define OR_DEFAULT(member, value) ((member) = (member) ? (member) : (value))

double_settings with_defaults(const double_settings *settings)
{
    double_settings full = settings ? *settings : (double_settings){0};
    OR_DEFAULT(full.devices, 1);
    OR_DEFAULT(full.memory, 16 * PF_GIB);
    OR_DEFAULT(full.link_rate, 25e9);
    OR_DEFAULT(full.link_latency, 2000);
    OR_DEFAULT(full.driver_version, 13000);
    OR_DEFAULT(full.newest_ptx, 73);
    OR_DEFAULT(full.capability, 75);
    OR_DEFAULT(full.fault.result,
               full.fault.sticky ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_UNKNOWN);
    full.devices = PF_MIN(full.devices, DOUBLE_MAX_DEVICES);
    return full;
}

static _Noreturn void reject(const char *variable)
{
    fprintf(stderr, "driver double: %s cannot be \"%s\"\n", variable, getenv(variable));
    abort();
}

static double number(const char *variable, double fallback)
{
    const char *text = getenv(variable);
    if (!text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0))
        reject(variable);
    return value;
}

static double_schedule schedule(const char *variable)
{
    static const char *const names[] = {
        [SCHEDULE_LATE] = "late", [SCHEDULE_EAGER] = "eager", [SCHEDULE_RANDOM] = "random"};
    const char *text = getenv(variable);
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        if (!text || strcmp(text, names[i]) == 0)
            return (double_schedule)i;
    }
    reject(variable);
}

double_settings settings_from_environment(void)
{
    int devices = (int)number("PINFEED_DOUBLE_DEVICES", 1);
    return (double_settings){
        .devices = devices ? devices : -1,
        .memory = (uint64_t)number("PINFEED_DOUBLE_MEMORY", 0),
        .link_rate = number("PINFEED_DOUBLE_LINK", 0),
        .link_latency = (int64_t)number("PINFEED_DOUBLE_LATENCY", 0),
        .allow_pageable = number("PINFEED_DOUBLE_PAGEABLE", 1) != 0,
        .allow_device_wait = number("PINFEED_DOUBLE_WAIT_ALL", 1) != 0,
        .register_result = number("PINFEED_DOUBLE_REGISTER", 1) != 0 ? 0 : CUDA_ERROR_NOT_SUPPORTED,
        .schedule = schedule("PINFEED_DOUBLE_SCHEDULE"),
        .seed = (uint64_t)number("PINFEED_DOUBLE_SEED", 0),
        .newest_ptx = (int)number("PINFEED_DOUBLE_PTX", 0),
        .wrong_decoder = number("PINFEED_DOUBLE_DECODER", 1) == 0,
        .fault.number = (int64_t)number("PINFEED_DOUBLE_FAIL", 0),
        .fault.name = getenv("PINFEED_DOUBLE_FAIL_IN"),
        .fault.sticky = number("PINFEED_DOUBLE_STICKY", 0) != 0,
    };
}
