#include "pinfeed.h"

const char *pinfeed_version(void)
{
    return PACKAGE_VERSION;
}
