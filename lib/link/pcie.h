/* What Linux knows of a card's PCIe link. */
#pragma once

#include "pinfeed.h"

/* Fills the PCIe members of `info` from the card's files in `folder` (as /sys/bus/pci/devices).
 * What is not there, as in many virtual machines, is 0. */
void pf_pcie_read(const char *folder, const char *bus_id, pinfeed_gpu_info *info);
