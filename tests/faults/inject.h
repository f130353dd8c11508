/* Makes one chosen call of the library's fail. The program is linked with --wrap for each. */
#pragma once

#include <stdbool.h>

typedef enum fault_kind { FAULT_ALLOCATION, FAULT_READ, FAULT_SHORT_READ, FAULT_THREAD } fault_kind;

/* The `number`th call of this kind from now fails, counting from 1 over all threads. */
void fault_arm(fault_kind kind, int number);

/* Stops injecting, and tells whether the fault struck. */
bool fault_disarm(void);
