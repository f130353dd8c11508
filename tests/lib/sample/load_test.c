/* Files that are too large for the budget, and work that nobody wants any more. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/tiff_files.h"

TestSuite(load, .timeout = 300);

enum { SIDE = 3000 };

/* The budget that the refusal names, in MiB; 0 if an epoch goes through. */
static long memory_asked_for(pinfeed_source *source, long mib, uint64_t seed)
{
    pinfeed_loader *loader = must_open(source, CONFIG(.memory = mib << 20, .threads = 1,
                                                      .seed = seed, .transform = "RandomCrop(64)"));
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status = pinfeed_next(loader, NULL, &batch, &err);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    if (status == PINFEED_OK)
        return 0;
    static const char remedy[] = "set memory to ";
    expect_error(&err, PINFEED_ERROR_MEMORY, remedy);
    return strtol(strstr(err.message, remedy) + strlen(remedy), NULL, 10);
}

static void expect_one_refusal(void)
{
    pinfeed_source *source = must_open_folder(test_path("photos"));
    pinfeed_error err;
    cr_expect_null(pinfeed_open(source, CONFIG(.memory = 12 << 20, .batch_size = 1), &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "the least that works"); /* it has found the size */
    long asked = memory_asked_for(source, 12, 0);
    cr_assert_gt(asked, 12);
    for (uint64_t seed = 0; seed < 3; seed++)
        cr_expect_eq(memory_asked_for(source, asked, seed), 0);
    pinfeed_source_close(source);
}

Test(load, a_large_png_names_the_budget_that_works)
{
    test_blob file = test_make_png((test_png_kind){SIDE, SIDE, 2, 8, .chunk_size = 8192}, 1, NULL);
    cr_assert_gt(file.size, 12 << 20);
    test_write(test_path("photos/a.png"), file.data, file.size);
    free(file.data);
    expect_one_refusal();
}

#ifdef HAVE_LIBTIFF
Test(load, a_large_tiff_names_the_budget_that_works)
{
    TIFF *file = TIFFOpen(test_path("photos/a.tif"), "w");
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, SIDE);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, SIDE);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, 3);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_PACKBITS);
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, SIDE);
    static uint8_t row[3 * SIDE];
    for (int x = 0; x < 3 * SIDE; x++)
        row[x] = (uint8_t)x;
    for (uint32_t y = 0; y < SIDE; y++)
        cr_assert_eq(TIFFWriteScanline(file, row, y, 0), 1);
    TIFFClose(file);
    expect_one_refusal();
}
#endif

static atomic_int started;

static bool start_slowly(pinfeed_sample *sample)
{
    (void)sample;
    if (atomic_fetch_add(&started, 1) < 2)
        usleep(500 * 1000); /* long enough for closing to begin */
    return true;
}

Test(load, closing_starts_no_more_samples)
{
    pinfeed_source *source = numbered_source(1000, 3, start_slowly);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 256, .threads = 2));
    while (atomic_load(&started) < 2)
        usleep(1000);
    pinfeed_close(loader);
    cr_expect_eq(atomic_load(&started), 2);
    pinfeed_source_close(source);
}
