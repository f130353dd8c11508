/* What Linux knows of a card's PCIe link. */
#pragma once

#include "pinfeed.h"

/* Fills the PCIe members of `info` from the card's files under `sys` (as /sys).
 * What is not there, as in many virtual machines, is 0. */
void pf_pcie_read(const char *sys, const char *bus_id, pinfeed_gpu_info *info);
