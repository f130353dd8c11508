#include "workers/store/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/support/files.h"

static void read_many_and_one_that_shrinks(pf_io io)
{
    pf_reader reader;
    if (!pf_reader_init(&reader, io, NULL))
        cr_skip_test("io_uring is not available");
    static uint8_t buffers[PF_MAX_READS][PF_MAX_READS];
    static const char text[PF_MAX_READS + 1] = "Files of every length up to this";
    static pf_location locations[PF_MAX_READS];
    pf_read reads[PF_MAX_READS];
    for (int i = 0; i < PF_MAX_READS; i++) {
        test_write(test_path("%d", i), text, (size_t)i);
        cr_assert(pf_location_set(&locations[i], AT_FDCWD, NULL, test_path("%d", i)));
        pf_reader_open(&reader, &reads[i], &locations[i]);
    }
    for (int i = 0; i < PF_MAX_READS; i++)
        pf_reader_finish(&reader, &reads[i]);
    cr_assert_eq(truncate(test_path("20"), 5), 0);
    for (int i = 0; i < PF_MAX_READS; i++)
        pf_reader_read(&reader, &reads[i], buffers[i]);

    pinfeed_error err = {0};
    for (int i = PF_MAX_READS - 1; i >= 0; i--) {
        pf_reader_finish(&reader, &reads[i]);
        if (i == 20)
            cr_expect_not(pf_read_check(&reads[i], &err));
        else
            cr_expect(reads[i].state == PF_READ_DONE && reads[i].size == (size_t)i &&
                      memcmp(buffers[i], text, (size_t)i) == 0);
        pf_read_close(&reads[i]);
    }
    expect_error(&err, PINFEED_ERROR_IO, "shrank from 20 to 5 bytes");
    pf_reader_destroy(&reader);
}

Test(reader, with_pread, .timeout = 120)
{
    read_many_and_one_that_shrinks(PF_IO_PREAD);
}

Test(reader, with_io_uring, .timeout = 120)
{
    read_many_and_one_that_shrinks(PF_IO_URING);
}
