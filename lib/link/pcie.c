#include "lib/link/pcie.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "workers/base/size.h"

/* From generation 1: billions of transfers a second, and the share of their bits that is data. */
static const struct {
    int transfers; /* rounded down, as 2.5 reads as an integer */
    double lane_bits_per_second;
} generations[] = {
    {2, 2.5e9 * 8 / 10},    {5, 5e9 * 8 / 10},      {8, 8e9 * 128 / 130},
    {16, 16e9 * 128 / 130}, {32, 32e9 * 128 / 130}, {64, 64e9 * 242 / 256},
};

/* The number that a file such as "16.0 GT/s PCIe" starts with. */
static int read_number(const char *card, const char *name)
{
    char path[PATH_MAX + 32];
    char text[32];
    snprintf(path, sizeof path, "%s/%s", card, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long number = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return number > 0 && number <= 64 ? (int)number : 0; /* an unknown width is 255 */
}

static int read_generation(const char *card, const char *name)
{
    int transfers = read_number(card, name);
    for (size_t i = 0; i < PF_COUNT(generations); i++) {
        if (generations[i].transfers == transfers)
            return (int)i + 1;
    }
    return 0;
}

void pf_pcie_read(const char *folder, const char *bus_id, pinfeed_gpu_info *info)
{
    /* The driver writes capitals, and may write a longer domain than Linux does. */
    char *rest;
    unsigned long domain = strtoul(bus_id, &rest, 16);
    char card[PATH_MAX];
    size_t at = (size_t)snprintf(card, sizeof card - 1, "%s/%04lx", folder, domain);
    for (; *rest && at < sizeof card - 1; rest++)
        card[at++] = *rest >= 'A' && *rest <= 'F' ? *rest - 'A' + 'a' : *rest;
    card[PF_MIN(at, sizeof card - 1)] = '\0';

    info->pcie_generation = read_generation(card, "current_link_speed");
    info->pcie_width = read_number(card, "current_link_width");
    info->max_pcie_generation = read_generation(card, "max_link_speed");
    info->max_pcie_width = read_number(card, "max_link_width");
    info->pcie_bytes_per_second =
        info->pcie_generation
            ? generations[info->pcie_generation - 1].lane_bits_per_second * info->pcie_width / 8
            : 0;
}
