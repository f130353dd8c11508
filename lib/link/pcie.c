#include "lib/link/pcie.h"

#include <stdlib.h>

#include "workers/base/numa.h"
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
static int read_number(const char *sys, const char *bus_id, const char *name)
{
    char text[32];
    pf_card_read(sys, bus_id, name, text, sizeof text);
    long number = strtol(text, NULL, 10);
    return number > 0 && number <= 64 ? (int)number : 0; /* an unknown width is 255 */
}

static int read_generation(const char *sys, const char *bus_id, const char *name)
{
    int transfers = read_number(sys, bus_id, name);
    for (size_t i = 0; i < PF_COUNT(generations); i++) {
        if (generations[i].transfers == transfers)
            return (int)i + 1;
    }
    return 0;
}

void pf_pcie_read(const char *sys, const char *bus_id, pinfeed_gpu_info *info)
{
    info->pcie_generation = read_generation(sys, bus_id, "current_link_speed");
    info->pcie_width = read_number(sys, bus_id, "current_link_width");
    info->max_pcie_generation = read_generation(sys, bus_id, "max_link_speed");
    info->max_pcie_width = read_number(sys, bus_id, "max_link_width");
    info->pcie_bytes_per_second =
        info->pcie_generation
            ? generations[info->pcie_generation - 1].lane_bits_per_second * info->pcie_width / 8
            : 0;
}
