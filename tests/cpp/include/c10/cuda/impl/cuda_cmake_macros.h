/* With this file, the headers of a libtorch for the CPU pass for those of one for CUDA. */
#pragma once
