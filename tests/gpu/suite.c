#include "tests/gpu/suite.h"

#include <unistd.h>

pf_driver cu;

void start_on_gpu(void)
{
    pinfeed_error err;
    if (!pf_driver_load(&cu, &err))
        cr_skip_test("%s", err.message);
    alarm(120);
}
