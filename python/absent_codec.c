/* Takes the place of libjbig in a wheel. Distributions link libtiff to it for one rare compression
 * of black-and-white scans, and it is under the GPL. These are the names that libtiff imports: the
 * decoder fails, and libtiff passes its reason on. The rest are never reached, or need do nothing.
 */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define DOES_NOTHING(name)                                                                         \
    void name(void)                                                                                \
    {                                                                                              \
    }

int jbg_dec_in(void)
{
    return -1;
}

const char *jbg_strerror(void)
{
    return "pinfeed's wheel cannot read JBIG; use another compression, or build pinfeed from "
           "source";
}

DOES_NOTHING(jbg_dec_free)
DOES_NOTHING(jbg_dec_getimage)
DOES_NOTHING(jbg_dec_getsize)
DOES_NOTHING(jbg_dec_init)
DOES_NOTHING(jbg_enc_free)
DOES_NOTHING(jbg_enc_init)
DOES_NOTHING(jbg_enc_out)
DOES_NOTHING(jbg_newlen)
