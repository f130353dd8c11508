#include "tests/support/progressive.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "tests/support/baseline.h"
#include "workers/codec/progressive/script.h"

static jpeg_scan_info info_of(test_scan scan)
{
    jpeg_scan_info info = {.Ss = scan.first,
                           .Se = scan.last,
                           .Ah = scan.refines ? scan.low_bit + 1 : 0,
                           .Al = scan.low_bit};
    for (int i = 0; i < PF_MOST_COMPONENTS; i++) {
        if (scan.components >> i & 1)
            info.component_index[info.comps_in_scan++] = i;
    }
    return info;
}

test_blob test_rescan(test_blob file, const test_script *script)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct in = {.err = jpeg_std_error(&errors)};
    struct jpeg_compress_struct out = {.err = &errors};
    jpeg_create_decompress(&in);
    jpeg_mem_src(&in, file.data, file.size);
    jpeg_read_header(&in, TRUE);
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(&in);

    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_scan_info infos[PF_COUNT(script->scans)];
    jpeg_create_compress(&out);
    jpeg_mem_dest(&out, &data, &size);
    jpeg_copy_critical_parameters(&in, &out);
    jpeg_simple_progression(&out);
    for (int i = 0; i < script->count; i++)
        infos[i] = info_of(script->scans[i]);
    if (script->count > 0) {
        out.scan_info = infos;
        out.num_scans = script->count;
    }
    out.restart_interval = script->restart_interval;
    out.restart_in_rows = script->restart_rows;
    jpeg_write_coefficients(&out, coefficients);
    jpeg_finish_compress(&out);
    jpeg_destroy_compress(&out);
    jpeg_destroy_decompress(&in);

    test_blob rescanned = test_blob_copy(data, size);
    free(data);
    free(file.data);
    return rescanned;
}

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

enum { UNSEEN = 99 };

/* Draws a scan that gives the next bits of a component's coefficient `k`, and perhaps of its
 * neighbours or of other components. */
static test_scan draw_scan(pf_random *random, int low_bits[][64], int count, int component, int k)
{
    int *own = low_bits[component];
    test_scan scan = {1 << component, k, k, .refines = own[k] != UNSEEN};
    scan.low_bit = scan.refines ? own[k] - 1 : below(random, below(random, 8) ? 3 : 7);
    for (int i = 0; k == 0 && i < count; i++)
        scan.components |= (low_bits[i][0] == own[0] && below(random, 3) > 0) << i;
    while (scan.first > 1 && own[scan.first - 1] == own[k] && below(random, 100) > 0)
        scan.first--;
    while (k > 0 && scan.last < 63 && own[scan.last + 1] == own[k] && below(random, 100) > 0)
        scan.last++;
    for (int i = 0; i < count; i++) {
        for (int j = scan.first; scan.components >> i & 1 && j <= scan.last; j++)
            low_bits[i][j] = scan.low_bit;
    }
    return scan;
}

/* It goes on until nothing would be smoothed, which may leave high frequencies incomplete. False if
 * that takes too many scans. */
static bool draw_scans(pf_random *random, int count, test_script *script)
{
    int low_bits[PF_MOST_COMPONENTS][64];
    for (int i = 0; i < count * 64; i++)
        low_bits[i / 64][i % 64] = UNSEEN;
    int wanted = below(random, 4) ? 64 : 10;
    for (script->count = 0; script->count < PF_MOST_SCANS;) {
        int open[PF_MOST_COMPONENTS * 64], open_count = 0;
        for (int i = 0; i < count * 64; i++) {
            if (i % 64 < wanted && low_bits[i / 64][i % 64] > 0)
                open[open_count++] = i;
        }
        if (open_count == 0)
            return true;
        int chosen = open[below(random, open_count)];
        int k = low_bits[chosen / 64][0] == UNSEEN ? 0 : chosen % 64;
        script->scans[script->count++] = draw_scan(random, low_bits, count, chosen / 64, k);
    }
    return false;
}

test_blob test_draw_progressive(uint64_t seed, int most_side)
{
    pf_random random = {pf_mix(seed)};
    test_jpeg_kind kind = test_draw_ordinary(&random, most_side);
    test_script script = {.restart_interval = kind.restart_interval};
    if (below(&random, 8) == 0)
        script.restart_rows = 1 + below(&random, 3);
    for (bool drawn = below(&random, 4) == 0; !drawn;)
        drawn = draw_scans(&random, kind.colours == TEST_GREY ? 1 : 3, &script);
    return test_rescan(test_make_jpeg(kind, seed), &script);
}
